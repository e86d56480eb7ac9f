// What the comparative benchmarks share: their options, the check of outputs, interleaved timing, and the
// Markdown table that scripts/bench copies into the manual.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <loopsmith/options.hpp>
#include <loopsmith/types.hpp>

namespace bench {

namespace ls = loopsmith;

/// The command line of every suite; `--help` explains it.
struct Settings {
  ls::Isa isa = ls::Isa::avx512;  ///< The tier that really runs. Peers are to be held to it too.
  std::size_t width = 256;
  std::size_t height = 256;
  std::size_t offset = 0;  ///< Elements from a cache line's start to that of each array.
  std::string filter = {};
  double seconds = 0.02;  ///< For each contender of each case.
  bool listing = false;   ///< Print generated code instead of timing it.

  [[nodiscard]] std::size_t elements() const { return width * height; }
  /// Whether the filter lets this case through.
  [[nodiscard]] bool wants(std::string_view name) const;
};

/// The body of a suite's main(): reads the options over `defaults`, runs `suite` and reports exceptions.
int run(int argc, char** argv, Settings defaults, const std::function<void(const Settings&)>& suite);

/// One way to do a case's work.
struct Contender {
  /// `work` does it once. Its repetition is compiled around it, so that a sample times nothing else.
  template <class Work>
  Contender(std::string column, Work work, double allowed_difference = 0, std::string ratio_column = "Ratio")
      : name(std::move(column)),
        repeat([work = std::move(work)](std::size_t times) mutable {
          for (; times > 0; --times) work();
        }),
        tolerance(allowed_difference),
        group(std::move(ratio_column)) {}

  std::string name;
  std::function<void(std::size_t times)> repeat;
  /// How far its output may be from the first contender's: absolutely, or for floats above 1, relatively.
  double tolerance;
  /// The column that compares the first contender with the fastest of this group; empty for none.
  std::string group;
};

/// Calls `visit` with a zero of the C++ type that holds the lane's bits.
template <class Visit>
auto with_type(ls::Lane lane, Visit visit) {
  switch (lane) {
    case ls::Lane::i8: return visit(std::int8_t{});
    case ls::Lane::f16:
    case ls::Lane::u16: return visit(std::uint16_t{});
    case ls::Lane::i16: return visit(std::int16_t{});
    case ls::Lane::u32: return visit(std::uint32_t{});
    case ls::Lane::i32: return visit(std::int32_t{});
    case ls::Lane::u64: return visit(std::uint64_t{});
    case ls::Lane::i64: return visit(std::int64_t{});
    case ls::Lane::f32: return visit(float{});
    case ls::Lane::f64: return visit(double{});
    default: return visit(std::uint8_t{});
  }
}

/// Memory that every contender of a case writes.
struct Output {
  Output(ls::Lane element, std::span<std::byte> memory) : lane(element), bytes(memory) {}
  template <ls::LaneType T>
  Output(std::span<T> values) : Output(ls::lane_of<T>, std::as_writable_bytes(values)) {}

  ls::Lane lane;
  std::span<std::byte> bytes;
};

struct Case {
  std::string name;
  double elements = 1;                     ///< In one run of a contender.
  std::vector<Contender> contenders = {};  ///< loopsmith comes first.
  std::vector<Output> outputs = {};        ///< Put back as they were before each contender is checked.
  /// For work that reads its own output: runs, untimed, before every run. Runs are then timed one by one,
  /// so each should take some microseconds.
  std::function<void()> restore = {};
  /// Replaces the lanewise comparison of an output, as packed pixels need.
  std::function<double(std::span<const std::byte>, std::span<const std::byte>)> difference = {};
  double target = 0;  ///< The ratio aimed for, if any.
};

/// Seconds for one run of each contender: the best of many samples, taken in turns. Throws, before timing
/// anything, if a contender's output is not the first one's.
[[nodiscard]] std::vector<double> measure(const Case& subject, double seconds_each);

using Column = std::vector<std::string>;  ///< The heading, then a cell for each row.

/// The first column is set flush left and the others flush right. A short column ends in empty cells.
void print_markdown(std::vector<Column> columns);
[[nodiscard]] std::string result_text(double value);
[[nodiscard]] std::string ratio_text(double ratio);

enum class Unit { millions_per_second, nanoseconds, microseconds };  // of elements; for each element

/// Cases by contenders, then the ratios, above 1 where loopsmith is faster, and their geometric mean.
class Table {
 public:
  explicit Table(Settings settings, Unit unit = Unit::millions_per_second)
      : settings_(std::move(settings)), unit_(unit) {}

  /// Checks and measures the case now, unless the filter excludes it.
  void add(const Case& subject);
  /// Writes Markdown to standard output.
  void print() const;

 private:
  using Figures = std::vector<std::pair<std::string, double>>;  // by column
  struct Row {
    std::string name;
    Figures results;
    Figures ratios;
    double target;
  };

  Settings settings_;
  Unit unit_;
  std::vector<Row> rows_;
};

}  // namespace bench
