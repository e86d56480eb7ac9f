// A plugin that leaves as much behind in the library as it can, and cleans up nothing.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include <loopsmith/loopsmith.h>
#include <loopsmith/loopsmith.hpp>
#include <loopsmith/pixel.hpp>
#include <loopsmith/text.hpp>
#ifdef __x86_64__
#include <loopsmith/assembler.hpp>
#endif

extern "C" [[gnu::visibility("hidden")]] int plugin_number();

namespace {

namespace ls = loopsmith;
namespace px = ls::pixel;

constexpr ls::Options scalar{.isa = ls::Isa::scalar};
constexpr ls::Kernel add{"add", [](int addend, ls::InOut<int> x) { x = x + addend + plugin_number(); }};

void require(bool holds) {
  if (!holds) std::abort();
}

int result_of(const ls::Function<ls::InOut<int>>& function) {
  std::array values{0};
  function(values);
  return values[0];
}

struct RequestsAtTheEnd {
  ~RequestsAtTheEnd() {  // NOLINT(bugprone-exception-escape)
    require(result_of(ls::specialize(add, -100)) == plugin_number() - 100);
    require(result_of(ls::Specializer::shared().specialize_async(add, -200)) == plugin_number() - 200);
  }
} const requests_at_the_end;

ls::Function<ls::InOut<int>> held;

void use_the_assembler([[maybe_unused]] ls::Specializer& specializer) {
#ifdef __x86_64__
  // The cache keeps a copy of the string, which only this plugin's code can destroy.
  constexpr ls::Routine number{"number", [](const std::string&, ls::Assembler& a) { a.ret(plugin_number()); },
                               [](const std::string&) { return plugin_number(); }};
  const std::string baked(100, 'x');
  require(specializer.specialize(number, baked)() == plugin_number());
  require(specializer.specialize(scalar, number, baked)() == plugin_number());
  require(specializer.specialize_async(number, baked + baked)() == plugin_number());
  require(ls::assemble<int()>("mov eax, 5\nret")() == 5);
#endif
}

void use_the_front_ends() {
  std::array<std::uint8_t, 4> pixel{};
  const auto dim = [](px::Rgba color) -> px::Rgba { return color / static_cast<float>(plugin_number()); };
  px::composite({pixel.data(), 1, 1, 4, px::formats::rgba8}, px::Color{1, 1, 1, 1}, {.stage = dim});
  require(pixel[3] == (plugin_number() == 1 ? 255 : 128));
  std::array<std::uint8_t, 16> larger{};
  px::resize({larger.data(), 2, 2, 8, px::formats::rgba8}, {pixel.data(), 1, 1, 4, px::formats::rgba8});
  require(larger.back() == pixel[3]);

  require(!ls::specialize(ls::TextKernel::parse("inout f32 x; x = exp(x);").bind()).ir().empty());
  ls_kernel* kernel = nullptr;
  require(ls_kernel_parse("?", 1, nullptr, &kernel) == LS_ERROR_TEXT);
}

}  // namespace

/// Gives x + plugin_number(). Null stands for the plugin's own shared Specializer.
extern "C" int run(ls::Specializer* given, int x) {
  ls::Specializer& specializer = given ? *given : ls::Specializer::shared();
  use_the_assembler(specializer);
  if (!given) use_the_front_ends();
  held = specializer.specialize(add, x);
  held.pin();
  for (int i = 0; i < 8; ++i) static_cast<void>(specializer.specialize_async(add, 1000 + i));
  require(result_of(specializer.specialize(scalar, add, x)) == result_of(held));
  return result_of(held);
}
