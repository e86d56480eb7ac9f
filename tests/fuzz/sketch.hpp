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
//   in   in_out   uniform   table entries   state   carried initial   x   y   const bits...
//   at input dx dy                           a run if its type is wider than the input's
//   near input vdx vdy left right top bottom offsets that are values, and how far they have to reach
//   read table index   lookup index entries seed   swizzle value channels...   sum_channels value
//   repeat count   carry initial repeat   after carry next
//   out value   keep mask value   update in_out|state|carried value
//   sum|min_of|max_of|count|any|all|argmin|argmax value
//
// `repeat` is a loop's counter. Its body runs up to the first `after` of one of its carries. `in` and `out`
// may end in fields of a Layout, as in `u8 in items=3 edge=1`. Margins are the least that the reads need.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <loopsmith/builder.hpp>

#include "specializer/targets/describe.hpp"

namespace loopsmith::fuzz {

struct Layout {
  int items = 1;  ///< For so many `elements`.
  int elements = 1;
  int rows = 1;       ///< Of the loop, for each of the array.
  int edge = 0;       ///< 1 clamps and 2 mirrors.
  int positions = 0;  ///< How many; see `starts_of`.
  int bits = 0;

  friend bool operator==(const Layout&, const Layout&) = default;
};

inline constexpr std::array<std::pair<std::string_view, int Layout::*>, 6> layout_fields{
    {{"items", &Layout::items},
     {"elements", &Layout::elements},
     {"rows", &Layout::rows},
     {"edge", &Layout::edge},
     {"positions", &Layout::positions},
     {"bits", &Layout::bits}}};

struct Statement {
  Type type;
  std::string word;
  std::vector<int> operands = {};
  std::vector<std::int64_t> numbers = {};
  Layout layout = {};

  [[nodiscard]] bool is(std::initializer_list<std::string_view> words) const;
  [[nodiscard]] bool is_effect() const;
  [[nodiscard]] bool is_argument() const;
};

struct Sketch {
  Shape shape = Shape::line;
  std::uint64_t seed = 0;
  std::vector<Statement> statements;

  [[nodiscard]] bool has_floats() const;

  /// The position of the first statement after the body of a `repeat`. Throws if there is none.
  [[nodiscard]] int end_of_loop(int repeat) const;
  /// By how many items the run of an `at` or `near` is longer than those that belong to its element.
  [[nodiscard]] int overhang_of(const Statement& read) const;
  [[nodiscard]] Margins margins_of(int input) const;
  [[nodiscard]] std::vector<std::int32_t> starts_of(const Statement& input) const;
};

/// The table of a `lookup`.
[[nodiscard]] std::vector<std::byte> entries_of(const Statement& lookup);

enum class Form : std::uint8_t {
  wide,
  rate,
  runs,
  positions,
  edges,
  inout,
  fields,
  neighbours,
  loops,
  guards,
  state,
  keep,
  locate,
  results,
  tables
};
inline constexpr std::array<std::string_view, 15> form_names{
    "wide",  "rate",   "runs",  "positions", "edges",  "inout",   "fields", "neighbours",
    "loops", "guards", "state", "keep",      "locate", "results", "tables"};
using FormSet = std::bitset<form_names.size()>;

[[nodiscard]] std::string text_of(const Sketch& sketch);

/// Every sketch in the text. Lines that start with # are comments. Throws if a line makes no sense.
[[nodiscard]] std::vector<Sketch> parse(const std::string& text);

/// Throws Error if the sketch is ill typed. What the contract leaves open is kept from showing: a computed
/// NaN becomes zero before `bit_cast` or `copysign` reads its bits, and the terms of a float sum become small
/// whole numbers.
[[nodiscard]] ir::Program describe(const Sketch& sketch, const Target& target, Convention convention,
                                   ir::Mode mode);

/// The same kernel through the public Builder.
[[nodiscard]] DynamicKernel record(const Sketch& sketch);

/// A kernel that takes an element and gives an element.
[[nodiscard]] Sketch generate(std::uint64_t seed);

/// One that also has some of the allowed forms, of which there must be at least one.
[[nodiscard]] Sketch generate_forms(std::uint64_t seed, FormSet allowed);

/// A kernel whose floats are mostly small whole numbers, on which the liberties of `fast` change nothing.
[[nodiscard]] Sketch generate_whole(std::uint64_t seed);

/// A kernel that reads a table at an index computed from floats. In the default floating-point mode the index
/// is in range, often provably and only just.
[[nodiscard]] Sketch generate_indexed(std::uint64_t seed);

/// Whether the result is provably the same under Precision::fast.
[[nodiscard]] bool is_exact_under_fast(const Sketch& sketch);

}  // namespace loopsmith::fuzz
