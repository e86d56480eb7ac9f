// Built twice, as two plugins that have one kernel from a common header and one of their own.
#include <array>

#include <loopsmith/loopsmith.hpp>

namespace ls = loopsmith;

inline constexpr ls::Kernel twice{"twice", [](ls::InOut<int> x) { x = x * 2; }};

namespace {

constexpr ls::Kernel own{"own", [](ls::InOut<int> x) { x = x + PLUGIN_NUMBER; }};

}  // namespace

/// Gives 2 * x + PLUGIN_NUMBER. Null stands for the plugin's own shared Specializer.
extern "C" int run(ls::Specializer* given, int x) {
  ls::Specializer& specializer = given ? *given : ls::Specializer::shared();
  std::array values{x};
  specializer.specialize(twice)(values);
  specializer.specialize(own)(values);
  return values[0];
}
