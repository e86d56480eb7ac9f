// Kernels as object files, for programs that may not generate code.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/builder.hpp>
#include <loopsmith/debugging.hpp>
#include <loopsmith/function.hpp>

namespace loopsmith {

struct LOOPSMITH_API ExportedKernel {
  std::vector<std::uint8_t> object;  ///< Relocatable ELF for x86-64 or AArch64, which needs no library.
  std::string header;                ///< Declares the function for C and C++.

  /// Replaces both files, or throws Error and leaves neither half written.
  void save(const std::filesystem::path& object_path, const std::filesystem::path& header_path) const;
};

/// The kernel's machine code under the name `symbol`, with the parameters of `kernel.native()`.
/// Throws Error unless it is a kernel that has machine code, and C and C++ can declare `symbol` as a function
/// of the user's: not `int`, `size_t` or `sin`.
[[nodiscard]] LOOPSMITH_API ExportedKernel export_kernel(const FunctionBase& kernel, std::string_view symbol);

/// Likewise for a CPU that has everything that `options` allow, whatever this one has and LOOPSMITH_ISA says.
/// The function takes its parameters one by one. Names, if given for each argument, go in the header.
[[nodiscard]] LOOPSMITH_API ExportedKernel export_kernel(const DynamicKernel& kernel, const Options& options,
                                                         Shape shape, std::string_view symbol,
                                                         std::span<const std::string> argument_names = {});

/// What the members of a Function with the same names give.
struct Explanation {
  Isa isa = Isa::scalar;
  std::string fallback_reason = {};
  std::string ir = {};
  std::string listing = {};  ///< Empty on the scalar path.
  LoopStatistics loop = {};
};

/// Compiles for the tier that `options` name, with all its features, whether or not this CPU has it.
[[nodiscard]] LOOPSMITH_API Explanation explain_kernel(const DynamicKernel& kernel, const Options& options,
                                                       Shape shape = Shape::line);

}  // namespace loopsmith
