// Any bytes must be refused with an Error of one line, or give code that can be placed and listed. The code
// is never run: it is whatever the text says.
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <tuple>

#include <loopsmith/assemble.hpp>

namespace {

// One directive can ask for megabytes, which are slow to list and show nothing new.
constexpr std::size_t longest_listed = 4096;

void fallback() {}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace loopsmith;
  const std::string_view text(data, size);
  try {
    if (encode(text).bytes.size() > longest_listed) return 0;
    Specializer::shared().set_budget(1U << 20U);
    const auto function = assemble<void()>({.isa = size % 2 == 0 ? Isa::avx512 : Isa::sse2}, text, fallback);
    if (function.isa() != Isa::scalar) std::ignore = function.listing();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find_first_of("\r\n") == std::string_view::npos) return 0;
    std::fprintf(stderr, "a message of several lines: %s\n", error.what());
    std::abort();
  }
  return 0;
}
