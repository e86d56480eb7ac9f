// The kernel that most tests of the service request.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include <loopsmith/loopsmith.hpp>

namespace loopsmith::testing {

using Adder = Function<Out<int>, In<int>>;

inline constexpr Kernel add{"add", [](int addend, Out<int> out, In<int> in) { out = in + addend; }};

/// Whether the function adds `addend`, in its main loop and in its tail.
[[nodiscard]] inline bool adds(const Adder& function, int addend) {
  std::array<int, 75> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i);
  function(values.data(), values.data(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != static_cast<int>(i) + addend) return false;
  }
  return true;
}

[[nodiscard]] inline bool can_generate_code() { return resolve().isa >= Isa::sse2; }

}  // namespace loopsmith::testing
