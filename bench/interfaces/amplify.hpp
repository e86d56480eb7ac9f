// The C++ side of calls_bench.
#pragma once

#include <cstddef>
#include <cstdint>

namespace interfaces {

struct Loops {
  void (*amplify)(float gain, bool limit, std::int16_t* out, const std::int16_t* in, float bias,
                  std::size_t count);
};

}  // namespace interfaces
