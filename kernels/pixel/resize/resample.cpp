// The passes that filter one array across or down. Shallow samples go through 16-bit integers, whose products
// pair up in the processor's multiply-add instructions, and the rest through floats.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include <loopsmith/loopsmith.hpp>

#include "kernels/pixel/element.hpp"
#include "kernels/pixel/loop.hpp"
#include "kernels/pixel/resize/passes.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// Between the passes, integer samples have this many bits. That leaves a word one for the sign and one for
/// overshoot.
constexpr int working_bits = 14;
/// With more taps, the rounding of integer weights could add up to a step.
constexpr std::size_t most_integer_taps = 64;
constexpr std::size_t most_taps_across = 32;

/// What the loop of a pass does. A long filter takes several calls, which keep their sums in a row between
/// them.
struct Sum {
  Coding from;
  Coding to;
  std::uint8_t channels = 1;
  std::uint8_t taps = 1;
  bool real = false;
  bool continues = false;  ///< It starts from the sums so far.
  bool finishes = true;    ///< It writes samples, rather than sums.
  std::uint8_t shift = 0;  ///< An integer sample is (sum + bias) >> shift,
  std::int32_t bias = 0;
  float gain = 1;  ///< and a real one is sum * gain + offset.
  float offset = 0;

  [[nodiscard]] Lane lane() const { return real ? Lane::f32 : Lane::i32; }
  /// Integer weights come in pairs, as a multiply-add takes them.
  [[nodiscard]] int weights_in_word() const { return real ? 1 : 2; }
  [[nodiscard]] int weight_words() const { return (taps + weights_in_word() - 1) / weights_in_word(); }
  [[nodiscard]] Type weight_type() const { return real ? Type(Lane::f32) : Type(Lane::i16, 2); }
  [[nodiscard]] auto key() const { return std::bit_cast<std::array<std::uint64_t, 3>>(*this); }
};

/// The sum of tap(k) times the weights, which `word(i)` gives.
template <class Tap, class Word>
Expr weighted(const Sum& sum, const Tap& tap, const Word& word) {
  std::optional<Expr> total;
  for (int k = 0; k < sum.taps; ++k) {
    Expr sample = tap(k);
    if (sum.from.bits < 8 * size_of(sum.from.lane))
      sample = sample >> sum.from.shift & ((1 << sum.from.bits) - 1);
    if (sum.from.lane != Lane::f32) sample = cast<std::int32_t>(sample);
    const Expr weight = word(k / sum.weights_in_word())[k % sum.weights_in_word()];
    const Expr product = cast(sum.lane(), sample) * cast(sum.lane(), weight);
    total = total ? *total + product : product;
  }
  return *total;
}

/// Declares the sums so far, if the loop continues, and then its output.
void store(const Sum& sum, Expr total, Builder& builder) {
  if (sum.continues) total += builder.in(total.type());
  if (sum.finishes) {
    if (sum.real && (sum.gain != 1 || sum.offset != 0)) total = total * sum.gain + sum.offset;
    if (sum.to.lane != Lane::f32) {
      total = sum.real ? round(total) : (total + sum.bias) >> sum.shift;
      total = saturate(sum.to.lane, total);
      if (sum.to.bits < 8 * size_of(sum.to.lane)) total = min(total, (1 << sum.to.bits) - 1) << sum.to.shift;
    }
  }
  builder.out(total.type()) = total;
}

/// The arguments are the weights, a row for each tap, and those of `store`. Channels are just more columns.
constexpr Kernel filter_down{
    "filter_down", [](const Sum& sum, Builder& builder) {
      const Table<Any> weights = builder.table(sum.weight_type(), sum.weight_words());
      const auto row = [&](int) -> Expr { return builder.in(sum.from.lane); };
      const auto word = [&](int i) -> Expr { return weights[constant(Lane::i32, i)]; };
      store(sum, weighted(sum, row, word), builder);
    }};

/// The arguments are the row as a table of bytes, the offset of each column's window, an array for each word
/// of weights, and those of `store`.
void describe_gathering(const Sum& sum, Builder& builder) {
  const auto row = builder.add<Table<std::uint8_t>>();
  const Expr start = builder.in(Lane::u32);
  std::vector<Expr> words;
  for (int i = 0; i < sum.weight_words(); ++i) words.push_back(builder.in(sum.weight_type()));
  // Neighbouring taps share a read of up to 8 bytes.
  const Type type(sum.from.lane, sum.channels);
  const bool shares = std::has_single_bit(unsigned(type.size())) && type.size() < 8;
  std::vector<Expr> taps;
  while (taps.size() < sum.taps) {
    const int count = shares ? std::min<int>(8 / type.size(), std::bit_floor(sum.taps - taps.size())) : 1;
    const Expr at = start + taps.size() * type.size();
    if (count == 1) {
      taps.push_back(row.read(type, at));
      continue;
    }
    const Lane whole = integer_lane(type.size(), false);
    for (const Expr each : split_words(row.read(type_of_words(whole, count), at), whole))
      taps.push_back(bit_cast(type, each));
  }
  store(sum, weighted(sum, [&](int k) { return taps[k]; }, [&](int i) { return words[i]; }), builder);
}

constexpr Kernel filter_across{"filter_across",
                               [](const Sum& sum, Builder& builder) { describe_gathering(sum, builder); }};

/// The weights of a pass as its loops take them, and how its taps are shared out among calls.
class FilterPass : public Pass {
 public:
  FilterPass(std::int64_t columns, std::int64_t rows, const Taps& taps, std::size_t most_taps,
             const Sum& whole)
      : Pass(columns, rows),
        first(taps.first),
        count(static_cast<std::int64_t>(taps.count)),
        calls((taps.count + most_taps - 1) / most_taps),
        sum(whole) {
    sum.taps = static_cast<std::uint8_t>((taps.count + calls - 1) / calls);
    if (calls > 1)
      workspace_bytes = static_cast<std::size_t>(columns) * sum.channels * sizeof(float) * group_rows;
  }

  [[nodiscard]] Span inputs_of(Span outputs_wanted) const {
    // Folding at an edge can put a window before that of the output before it, so all must be looked at.
    const auto [low, high] =
        std::ranges::minmax(std::span(first).subspan(outputs_wanted.begin, outputs_wanted.size()));
    return {low, high + count};
  }

  /// The first tap of a call. The last call may go back over taps of the one before, with weights of 0.
  [[nodiscard]] std::int64_t first_tap(std::size_t call) const {
    return std::min<std::int64_t>(call * sum.taps, count - sum.taps);
  }

  /// Calls `put(output, call, index, word)` with each word of weights. Integers add up to `total`.
  template <class Put>
  void for_each_word(const Taps& taps, std::int32_t total, const Put& put) const {
    const std::vector<std::int16_t> integers = sum.real ? std::vector<std::int16_t>() : taps.rounded(total);
    const int words = sum.weight_words();
    for (std::size_t call = 0; call < calls; ++call) {
      const std::int64_t start = first_tap(call);
      const std::int64_t repeated = static_cast<std::int64_t>(call * sum.taps) - start;
      for (int i = 0; i < words; ++i) {
        const int low = i * sum.weights_in_word();
        const bool has_low = low >= repeated;
        const bool has_high = low + 1 >= repeated && low + 1 < sum.taps;
        for (std::size_t output = 0, at = start + low; output < first.size(); ++output, at += taps.count) {
          if (sum.real) {
            put(output, call, i, has_low ? std::bit_cast<std::uint32_t>(taps.weights[at]) : 0);
          } else {
            const std::array<std::int16_t, 2> pair = {has_low ? integers[at] : std::int16_t{0},
                                                      has_high ? integers[at + 1] : std::int16_t{0}};
            put(output, call, i, std::bit_cast<std::uint32_t>(pair));
          }
        }
      }
    }
  }

  /// Compiles the loops of the first call, the last, and those between them, as far as there are any.
  template <class Compile>
  void compile_calls(const Compile& compile) {
    for (std::size_t i = 0; i < std::min<std::size_t>(calls, 3); ++i) {
      Sum part = sum;
      part.continues = i > 0;
      part.finishes = i + 1 == std::min<std::size_t>(calls, 3);
      functions.push_back(compile(part));
    }
  }

  [[nodiscard]] const DynamicFunction& function_of(std::size_t call) const {
    return call + 1 == calls ? functions.back() : functions[std::min<std::size_t>(call, 1)];
  }

  /// Appends an array that is only one row, or the same for every row.
  static void add_row(Slot*& next, const void* row) {
    *next++ = row;
    *next++ = std::ptrdiff_t{0};
  }

  /// Appends the arguments of `store`.
  void add_results(Slot*& next, std::size_t call, const std::byte* sums, const std::byte* samples) const {
    if (call > 0) add_row(next, sums);
    add_row(next, call + 1 == calls ? samples : sums);
  }

  std::vector<std::int32_t> first;
  std::int64_t count;
  std::size_t calls;
  Sum sum;
  std::vector<std::uint32_t> weights;
};

class DownPass final : public FilterPass {
 public:
  DownPass(const Workshop& workshop, std::int64_t columns, const Taps& taps, const Sum& whole,
           std::int32_t total)
      : FilterPass(columns, std::ssize(taps.first), taps, most_rows_at_once, whole) {
    const std::size_t words = sum.weight_words();
    weights.resize(first.size() * calls * words);
    for_each_word(taps, total, [&](std::size_t output, std::size_t call, int i, std::uint32_t word) {
      weights[(output * calls + call) * words + i] = word;
    });
    compile_calls([&](Sum part) {
      part.channels = 1;
      return workshop.compile(filter_down, part);
    });
  }

  [[nodiscard]] Span columns_read(std::size_t, Span columns) const override { return columns; }
  [[nodiscard]] Span rows_read(std::size_t, Span rows) const override { return inputs_of(rows); }

  void produce(Run& run, Span columns, Span rows) const override {
    const std::int64_t skipped = columns.begin * sum.channels;
    const std::int64_t input_offset = skipped * size_of(sum.from.lane);
    std::array<Slot, 2 * most_rows_at_once + 7> slots;
    for (std::int64_t y = rows.begin; y < rows.end; ++y) {
      for (std::size_t call = 0; call < calls; ++call) {
        const std::int64_t top = first[y] + first_tap(call);
        run.need(inputs[0], {top, top + sum.taps});
        Slot* next = slots.data();
        *next++ = &weights[(y * calls + call) * sum.weight_words()];
        for (int k = 0; k < sum.taps; ++k) add_row(next, run.row(inputs[0], top + k) + input_offset);
        add_results(next, call, run.workspace(*this),
                    run.row(outputs[0], y) + skipped * size_of(sum.to.lane));
        extent_of(columns.size() * sum.channels, 1, false).write_to(next);
        function_of(call).pointer()(slots.data(), function_of(call).context());
      }
    }
  }
};

class GatheringPass final : public FilterPass {
 public:
  GatheringPass(const Workshop& workshop, std::int64_t rows, const Taps& taps, const Sum& whole,
                std::int32_t total)
      : FilterPass(std::ssize(taps.first), rows, taps, most_taps_across, whole),
        element_(size_of(sum.from.lane) * sum.channels),
        row_bytes_(taps.inputs * element_),
        offsets_(first.size()) {
    std::ranges::transform(first, offsets_.begin(), [this](std::uint32_t index) { return index * element_; });
    const std::size_t words = sum.weight_words();
    weights.resize(first.size() * calls * words);
    for_each_word(taps, total, [&](std::size_t output, std::size_t call, int i, std::uint32_t word) {
      weights[(call * words + i) * first.size() + output] = word;
    });
    compile_calls([&](const Sum& part) { return workshop.compile(filter_across, part); });
  }

  [[nodiscard]] Span columns_read(std::size_t, Span columns) const override { return inputs_of(columns); }
  [[nodiscard]] Span rows_read(std::size_t, Span rows) const override { return rows; }

  void produce(Run& run, Span columns, Span rows) const override {
    run.need(inputs[0], rows);
    const std::size_t words = sum.weight_words();
    std::array<Slot, 2 * most_taps_across + 10> slots;
    for (std::int64_t y = rows.begin; y < rows.end; ++y) {
      for (std::size_t call = 0; call < calls; ++call) {
        const std::int64_t skipped = first_tap(call) * element_;
        Slot* next = slots.data();
        *next++ = run.row(inputs[0], y) + skipped;
        *next++ = static_cast<std::size_t>(row_bytes_ - skipped);
        add_row(next, &offsets_[columns.begin]);
        for (std::size_t i = 0; i < words; ++i)
          add_row(next, &weights[(call * words + i) * width + columns.begin]);
        add_results(next, call, run.workspace(*this),
                    run.row(outputs[0], y) + columns.begin * sum.channels * size_of(sum.to.lane));
        extent_of(columns.size(), 1, false).write_to(next);
        function_of(call).pointer()(slots.data(), function_of(call).context());
      }
    }
  }

 private:
  std::uint32_t element_;  // In bytes.
  std::int64_t row_bytes_;
  std::vector<std::uint32_t> offsets_;
};

/// How much of a word the samples fill; fixed ones count as what they are between passes.
int bits_of(Coding coding) { return coding.lane == Lane::i16 ? working_bits : coding.bits; }

/// The Sum of a pass, and what its integer weights add up to.
std::pair<Sum, std::int32_t> sum_for(const Resampling& step, const Taps& taps) {
  Sum sum{step.from, step.to, static_cast<std::uint8_t>(step.channels)};
  sum.real = step.exact;
  if (sum.real) {
    sum.gain = static_cast<float>(step.gain);
    sum.offset = static_cast<float>(step.offset);
    return {sum, 0};
  }
  // The part of the gain that is not a power of two goes into the weights.
  const int exponent = static_cast<int>(std::lround(std::log2(step.gain)));
  const double rest = std::ldexp(step.gain, -exponent);
  const int fraction = taps.fraction_bits(rest, step.from.lane == Lane::i16 ? 32768 : 1 << step.from.bits);
  sum.shift = static_cast<std::uint8_t>(fraction - exponent);
  sum.bias = static_cast<std::int32_t>(std::lround(std::ldexp(step.offset + 0.5, sum.shift)));
  return {sum, static_cast<std::int32_t>(std::lround(std::ldexp(rest, fraction)))};
}

}  // namespace

BufferId add_resampling(const Workshop& workshop, BufferId from, const Resampling& resampling,
                        const Taps& across, const Taps& down) {
  Resampling whole = resampling;
  const auto is_shallow = [](Coding coding) {
    return coding.lane == Lane::i16 || (coding.bits <= 10 && coding.bits >= 8);
  };
  whole.exact |= !is_shallow(whole.from) || !is_shallow(whole.to) ||
                 std::max(across.count, down.count) > most_integer_taps;

  const auto add = [&](bool is_across, BufferId input, std::int64_t other_size, const Resampling& step) {
    const Taps& taps = is_across ? across : down;
    const auto [sum, total] = sum_for(step, taps);
    std::unique_ptr<Pass> pass;
    if (is_across) {
      pass = std::make_unique<GatheringPass>(workshop, other_size, taps, sum, total);
    } else {
      pass = std::make_unique<DownPass>(workshop, other_size, taps, sum, total);
    }
    pass->inputs = {input};
    const Component shape{.size = static_cast<std::uint8_t>(step.channels * size_of(step.to.lane))};
    return workshop.chain->add(std::move(pass), {&shape, 1}).outputs[0];
  };
  if (across.is_identity()) return add(false, from, across.inputs, whole);
  if (down.is_identity()) return add(true, from, down.inputs, whole);

  Resampling first = whole;
  Resampling second = whole;
  first.to = second.from = whole.exact ? Coding{} : Coding{Lane::i16, 0, 16};
  first.gain = whole.exact ? 1 : 1 << (working_bits - bits_of(whole.from));
  first.offset = 0;
  second.gain /= first.gain;

  // A tap across costs a shuffle or a gather more than one down. The order changes the rounding, so it must
  // not depend on the processor.
  const auto cost = [](const Taps& taps, double factor, std::int64_t lines) {
    return factor * static_cast<double>((taps.count + 2) * taps.first.size()) * static_cast<double>(lines);
  };
  const double factor = workshop.bakes_positions ? 2 : 4;
  const std::int64_t columns = std::ssize(across.first);
  const std::int64_t rows = std::ssize(down.first);
  const auto used = [](const Taps& taps) {
    return std::abs(taps.first.back() - taps.first.front()) + static_cast<std::int64_t>(taps.count);
  };
  if (cost(across, factor, used(down)) + cost(down, 1, columns) <=
      cost(down, 1, used(across)) + cost(across, factor, rows)) {
    return add(false, add(true, from, down.inputs, first), columns, second);
  }
  return add(true, add(false, from, across.inputs, first), rows, second);
}

}  // namespace loopsmith::pixel::detail
