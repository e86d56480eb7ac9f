// A kernel as plain data, which can be generated, shrunk, printed and read back:
//
//   line 7                      the shape, and the seed of the inputs
//   v0 = u8x4 in                the type of the value, a word, operands, numbers
//   v1 = u8x4 const 3
//   v2 = u8x4 mul v0 v1
//   v3 = u8x4 out v2
//
// A word is the name of an operation in the table, or one of these:
//
//   in [h v]   in_out   uniform   table entries   x   y   const bits...
//   at input dx dy   read table index   lookup index entries seed   swizzle value channels...
//   out value   update in_out value   sum|min_of|max_of|count|any|all value
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <loopsmith/builder.hpp>

#include "specializer/targets/describe.hpp"

namespace loopsmith::fuzz {

struct Statement {
  Type type;
  std::string word;
  std::vector<int> operands = {};
  std::vector<std::int64_t> numbers = {};

  [[nodiscard]] bool is_effect() const;
};

struct Sketch {
  Shape shape = Shape::line;
  std::uint64_t seed = 0;
  std::vector<Statement> statements;

  [[nodiscard]] bool has_floats() const;
};

[[nodiscard]] std::string text_of(const Sketch& sketch);

/// Every sketch in the text. Lines that start with # are comments. Throws if a line makes no sense.
[[nodiscard]] std::vector<Sketch> parse(const std::string& text);

/// Throws Error if the sketch is ill typed. What the contract leaves open is kept from showing: a computed
/// NaN becomes zero before `bit_cast`, and the terms of a float sum become small whole numbers.
[[nodiscard]] ir::Program describe(const Sketch& sketch, const Target& target, Convention convention,
                                   ir::Mode mode);

/// The same kernel through the public Builder.
[[nodiscard]] DynamicKernel record(const Sketch& sketch);

[[nodiscard]] Sketch generate(std::uint64_t seed);

/// A kernel whose floats are mostly small whole numbers, on which the liberties of `fast` change nothing.
[[nodiscard]] Sketch generate_whole(std::uint64_t seed);

/// A kernel that reads a table at an index computed from floats. In the default floating-point mode the index
/// is in range, often provably and only just.
[[nodiscard]] Sketch generate_indexed(std::uint64_t seed);

/// Whether the result is provably the same under Precision::fast.
[[nodiscard]] bool is_exact_under_fast(const Sketch& sketch);

}  // namespace loopsmith::fuzz
