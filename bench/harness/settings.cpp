#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>

#include "harness.hpp"

namespace bench {
namespace {

constexpr const char* usage =
    "  --isa TIER      the tier for loopsmith and, where they can be held to it, its peers\n"
    "  --size W[xH]    elements in a row, and rows\n"
    "  --offset N      start every array N elements after a cache line\n"
    "  --filter A,B    only cases whose name contains one of these; with !A,B only the others\n"
    "  --seconds S     time for each contender of each case; 0 takes a single sample\n"
    "  --listing       print the generated code and measure nothing\n";

template <class Number>
Number parse_number(std::string_view text, Number least) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error == std::errc{} && stop == end && number >= least) return number;
  throw std::invalid_argument("'" + std::string(text) + "' is not a number in the allowed range");
}

void set_option(Settings& settings, std::string_view option, std::string_view value) {
  if (option == "--isa") {
    settings.isa = ls::parse_isa(value);
    if (ls::resolve({.isa = settings.isa}).isa != settings.isa)
      throw std::invalid_argument("the tier " + std::string(value) + " is not available here");
  } else if (option == "--size") {
    const std::size_t cross = value.find('x');
    settings.width = parse_number<std::size_t>(value.substr(0, cross), 1);
    settings.height =
        cross == std::string_view::npos ? 1 : parse_number<std::size_t>(value.substr(cross + 1), 1);
  } else if (option == "--offset") {
    settings.offset = parse_number<std::size_t>(value, 0);
  } else if (option == "--filter") {
    settings.filter = value;
  } else if (option == "--seconds") {
    settings.seconds = parse_number(value, 0.0);
  } else {
    throw std::invalid_argument("unknown option " + std::string(option) + "; try --help");
  }
}

}  // namespace

bool Settings::wants(std::string_view name) const {
  const bool inverted = filter.starts_with('!');
  for (std::string_view rest = std::string_view(filter).substr(inverted ? 1 : 0);;) {
    const std::size_t comma = rest.find(',');
    if (name.find(rest.substr(0, comma)) != std::string_view::npos) return !inverted;
    if (comma == std::string_view::npos) return inverted;
    rest.remove_prefix(comma + 1);
  }
}

int run(int argc, char** argv, Settings defaults, const std::function<void(const Settings&)>& suite) try {
  Settings settings = std::move(defaults);
  settings.isa = ls::resolve({.isa = settings.isa}).isa;
  for (int i = 1; i < argc; ++i) {
    const std::string_view option = argv[i];
    if (option == "--help") {
      std::printf("usage: %s [OPTION...]\n%s", argv[0], usage);
      return EXIT_SUCCESS;
    }
    if (option == "--listing") {
      settings.listing = true;
    } else {
      set_option(settings, option, ++i < argc ? argv[i] : "");
    }
  }
  suite(settings);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return EXIT_FAILURE;
}

}  // namespace bench
