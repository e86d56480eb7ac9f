// What the command line says about a kernel and its target.
#pragma once

#include <string>
#include <vector>

#include <loopsmith/options.hpp>
#include <loopsmith/text.hpp>

namespace loopsmith::cli {

struct Loaded {
  TextKernel text;
  DynamicKernel kernel;
  Shape shape;
};

/// Its members throw Error.
struct Request {
  std::string file;
  std::vector<std::string> settings;  ///< Each NAME=VALUE.
  std::string isa;                    ///< Empty for the command's own default.
  std::vector<std::string> without;
  bool fast = false;
  bool two_dimensional = false;

  [[nodiscard]] Options options(Isa otherwise = Isa::avx512) const;
  /// A kernel that reads rows above or below is two-dimensional without being asked.
  [[nodiscard]] Loaded load() const;
};

}  // namespace loopsmith::cli
