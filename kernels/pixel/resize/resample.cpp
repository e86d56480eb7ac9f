// The passes that filter one array across or down. Shallow samples go through 16-bit integers, whose products
// pair up in the processor's multiply-add instructions, and the rest through floats.
#include <algorithm>
#include <bit>
#include <cmath>
#include <new>

#include <loopsmith/loopsmith.hpp>

#include "kernels/pixel/element.hpp"
#include "kernels/pixel/loop.hpp"
#include "kernels/pixel/resize/passes.hpp"
#include "kernels/pixel/resize/sum.hpp"

namespace loopsmith::pixel::detail {
namespace {

/// Between the passes, integer samples have this many bits. That leaves a word one for the sign and one for
/// overshoot.
constexpr int working_bits = 14;
/// With more taps, the rounding of integer weights could add up to a step.
constexpr std::size_t most_integer_taps = 64;
constexpr std::size_t most_taps_across = 32;

/// The sum of tap(k) times the weights, which `word(i)` gives.
template <class Tap, class Word>
Expr weighted(const Sum& sum, const Tap& tap, const Word& word) {
  std::optional<Expr> total;
  for (int k = 0; k < sum.taps; ++k) {
    const Expr sample = sample_of(sum, tap(k));
    const Expr weight = word(k / sum.weights_in_word())[k % sum.weights_in_word()];
    const Expr product = cast(sum.lane(), sample) * cast(sum.lane(), weight);
    total = total ? *total + product : product;
  }
  return *total;
}

/// Whether each product can be rounded to a word, which takes half the instructions of a sum in 32 bits. The
/// roundings together must stay within a quarter of a step, and the weights leave the sum a bit to spare.
bool fits_words(const Sum& sum) {
  return !sum.real && sum.from.lane == Lane::i16 && !sum.continues && sum.finishes && sum.taps <= 8 &&
         sum.shift > 15 && 2 * sum.taps <= 1 << (sum.shift - 15) && std::abs(sum.bias) < 1 << 27;
}

/// The arguments are the weights, a row for each tap, and those of `store`.
constexpr Kernel filter_down{
    "filter_down", [](const Sum& sum, Builder& builder) {
      const Table<Any> weights = builder.table(sum.weight_type(), sum.weight_words());
      const auto row = [&](int) -> Expr { return builder.in({sum.from.lane, sum.channels}); };
      const auto word = [&](int i) -> Expr { return weights[constant(Lane::i32, i)]; };
      if (!fits_words(sum)) return store(sum, weighted(sum, row, word), builder);
      Expr total = constant(Lane::i16, (sum.bias + (1 << 14)) >> 15);
      for (int k = 0; k < sum.taps; ++k) total += mul_round(row(k), word(k / 2)[k % 2]);
      builder.out({sum.to.lane, sum.channels}) = lane_of_sample(sum, total >> (sum.shift - 15));
    }};

/// The arguments are the row as a table of bytes, the offset of each column's window, an array for each word
/// of weights, and those of `store`.
void describe_gathering(const Sum& sum, Builder& builder) {
  const auto row = builder.add<Table<std::uint8_t>>();
  const Expr start = builder.in(Lane::u32);
  std::vector<Expr> words;
  words.reserve(sum.weight_words());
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

template <class T>
struct CacheAligned {
  using value_type = T;  // NOLINT(readability-identifier-naming)
  static constexpr std::align_val_t alignment{64};

  [[nodiscard]] T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), alignment));
  }
  void deallocate(T* items, std::size_t) { ::operator delete(items, alignment); }
  friend bool operator==(CacheAligned, CacheAligned) = default;
};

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
  std::vector<std::uint32_t, CacheAligned<std::uint32_t>> weights;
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
      part.channels = lanes_together();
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
        extent_of(columns.size() * sum.channels / lanes_together(), 1, false).write_to(next);
        function_of(call).pointer()(slots.data(), function_of(call).context());
      }
    }
  }

 private:
  /// Channels that have nothing to do with each other are just more columns.
  [[nodiscard]] std::uint8_t lanes_together() const { return sum.alpha == no_alpha ? 1 : sum.channels; }
};

class GatheringPass final : public FilterPass {
 public:
  GatheringPass(const Workshop& workshop, std::int64_t rows, const Taps& taps, const Sum& whole,
                std::int32_t total)
      : FilterPass(std::ssize(taps.first), rows, taps, most_taps_across, whole),
        element_(size_of(sum.from.lane) * sum.channels),
        row_bytes_(taps.inputs * element_),
        offsets_(first.size()) {
    std::ranges::transform(first, offsets_.begin(),
                           [this](std::uint32_t column) { return column * element_; });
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

/// The columns of several rows at once, which share their weights and the controls of their shuffles.
/// Channels are just more columns. The arguments are the weights, the rows, and those of `store` for each
/// row.
void describe_baked(const Sum& sum, std::span<const std::int32_t> first, int pitch, Builder& builder) {
  std::vector<std::int32_t> starts(first.size() * sum.channels);
  for (std::size_t i = 0; i < starts.size(); ++i)
    starts[i] = first[i / sum.channels] * sum.channels + static_cast<std::int32_t>(i % sum.channels);
  // The words for one column are `pitch` apart, and each array reaches as many of them as a margin allows.
  const int in_array = limits::margin / pitch + 1;
  std::vector<Expr> words;
  for (int i = 0; i < sum.weight_words(); i += in_array) {
    const In<Any> array = builder.in(sum.weight_type());
    const int count = std::min(in_array, sum.weight_words() - i);
    array.declare_margins({.right = (count - 1) * pitch});
    for (int j = 0; j < count; ++j) words.push_back(array.at(j * pitch));
  }
  const In<Any> in = builder.in(sum.from.lane);
  in.declare_positions(starts);
  in.declare_margins({.right = (sum.taps - 1) * sum.channels, .bottom = group_rows - 1});
  for (int row = 0; row < group_rows; ++row)
    store(sum,
          weighted(
              sum, [&](int k) { return in.at(k * sum.channels, row); }, [&](int i) { return words[i]; }),
          builder);
}

constexpr Kernel filter_across_baked{
    "filter_across", [](const Sum& sum, std::span<const std::int32_t> first, int pitch, Builder& builder) {
      describe_baked(sum, first, pitch, builder);
    }};

/// With its windows compiled in, a loop finds its taps by shuffles rather than gathers. It makes whole rows.
class BakedPass final : public FilterPass {
 public:
  /// The controls of a longer row would not fit a kernel's tables.
  [[nodiscard]] static bool takes(const Taps& taps, const Sum& sum) {
    return taps.first.size() * sum.channels <= 1U << 17U;
  }

  BakedPass(const Workshop& workshop, std::int64_t rows, const Taps& taps, const Sum& whole,
            std::int32_t total)
      : FilterPass(std::ssize(taps.first), rows, taps, most_taps_across, whole),
        // An odd number of cache lines.
        pitch_(static_cast<int>((width * sum.channels + 15) / 16 | 1) * 16) {
    granule.columns = width;
    const std::size_t words = sum.weight_words();
    weights.resize(pitch_ * calls * words);
    for_each_word(taps, total, [&](std::size_t output, std::size_t call, int i, std::uint32_t word) {
      std::fill_n(&weights[(call * words + i) * pitch_ + output * sum.channels], sum.channels, word);
    });
    compile_calls([&](const Sum& part) {
      return workshop.compile(filter_across_baked, part, std::span<const std::int32_t>(first), pitch_);
    });
  }

  [[nodiscard]] Span columns_read(std::size_t, Span columns) const override { return inputs_of(columns); }
  [[nodiscard]] Span rows_read(std::size_t, Span rows) const override { return rows; }

  void produce(Run& run, Span, Span rows) const override {
    run.need(inputs[0], rows);
    std::int64_t y = rows.begin;
    for (; y + group_rows <= rows.end; y += group_rows) filter(run, y, 1);
    for (; y < rows.end; ++y) filter(run, y, 0);
  }

 private:
  /// With a step of 0, all rows of the group are the same one.
  void filter(const Run& run, std::int64_t y, int step) const {
    const int words = sum.weight_words();
    const std::int64_t samples = width * sum.channels;
    std::array<Slot, 2 * most_taps_across + 4 * group_rows + 4> slots;
    for (std::size_t call = 0; call < calls; ++call) {
      Slot* next = slots.data();
      for (int i = 0; i < words; i += limits::margin / pitch_ + 1)
        add_row(next, &weights[(call * words + i) * pitch_]);
      *next++ = run.row(inputs[0], y) + first_tap(call) * sum.channels * size_of(sum.from.lane);
      *next++ = run.stride(inputs[0]) * step;
      std::byte* const output = run.row(outputs[0], y);
      for (int row = 0; row < group_rows; ++row)
        add_results(next, call, run.workspace(*this) + row * samples * sizeof(float),
                    output + row * step * run.stride(outputs[0]));
      extent_of(samples, 1, false).write_to(next);
      function_of(call).pointer()(slots.data(), function_of(call).context());
    }
  }

  int pitch_;
};

/// How much of a word the samples fill; fixed ones count as what they are between passes.
int bits_of(Coding coding) { return coding.lane == Lane::i16 ? working_bits : coding.bits; }

/// The Sum of a pass, and what its integer weights add up to.
std::pair<Sum, std::int32_t> sum_for(const Resampling& step, const Taps& taps) {
  Sum sum{step.from, step.to, static_cast<std::uint8_t>(step.channels)};
  sum.alpha = step.alpha;
  // Weights are scaled up as they get more and smaller, as far as the sum has room, which is further for
  // bytes.
  const std::size_t most_taps = most_integer_taps * (step.from.bits == 8 ? 4 : 1);
  sum.real = step.exact || !is_shallow(step.from) || !is_shallow(step.to) || taps.count > most_taps;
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

bool is_shallow(Coding coding) { return coding.lane == Lane::i16 || (coding.bits >= 8 && coding.bits <= 10); }

std::array<Resampling, 2> in_two_steps(const Resampling& whole) {
  Resampling first = whole;
  Resampling second = whole;
  const bool exact = whole.exact || !is_shallow(whole.from) || !is_shallow(whole.to);
  first.to = second.from = exact ? Coding{} : Coding{Lane::i16, 0, 16};
  first.gain = exact ? 1 : 1 << (working_bits - bits_of(whole.from));
  first.offset = 0;
  first.alpha = no_alpha;
  second.gain /= first.gain;
  return {first, second};
}

BufferId add_filter(const Workshop& workshop, std::unique_ptr<Pass> pass, BufferId from,
                    const Resampling& step) {
  pass->inputs = {from};
  const Component shape{.size = static_cast<std::uint8_t>(step.channels * size_of(step.to.lane))};
  return workshop.chain->add(std::move(pass), {&shape, 1}).outputs[0];
}

// A tap across costs a shuffle or a gather more than one down. A shuffle of bytes serves twice the taps that
// one of words does, and only the first pass can read bytes. The order changes the rounding, so it must not
// depend on the processor.
bool ends_going_down(const Workshop& workshop, Coding from, const Taps& across, const Taps& down) {
  if (across.is_identity() || down.is_identity()) return across.is_identity();
  const auto cost = [](const Taps& taps, double factor, std::int64_t lines) {
    return factor * static_cast<double>((taps.count + 2) * taps.first.size()) * static_cast<double>(lines);
  };
  const auto used = [](const Taps& taps) {
    return std::abs(taps.first.back() - taps.first.front()) + static_cast<std::int64_t>(taps.count);
  };
  const double factor = workshop.bakes_positions ? 2 : 4;
  const double first_factor = workshop.bakes_positions && from.lane == Lane::u8 ? 1.35 : factor;
  return cost(across, first_factor, used(down)) + cost(down, 1, std::ssize(across.first)) <=
         cost(down, 1, used(across)) + cost(across, factor, std::ssize(down.first));
}

BufferId add_resampling(const Workshop& workshop, BufferId from, const Resampling& resampling,
                        const Taps& across, const Taps& down) {
  const auto add = [&](bool is_across, BufferId input, std::int64_t other_size, const Resampling& step) {
    const Taps& taps = is_across ? across : down;
    const auto [sum, total] = sum_for(step, taps);
    std::unique_ptr<Pass> pass;
    if (!is_across) {
      pass = std::make_unique<DownPass>(workshop, other_size, taps, sum, total);
    } else if (workshop.bakes_positions && BakedPass::takes(taps, sum)) {
      pass = std::make_unique<BakedPass>(workshop, other_size, taps, sum, total);
    } else {
      pass = std::make_unique<GatheringPass>(workshop, other_size, taps, sum, total);
    }
    return add_filter(workshop, std::move(pass), input, step);
  };
  if (across.is_identity()) return add(false, from, across.inputs, resampling);
  if (down.is_identity()) return add(true, from, down.inputs, resampling);
  const auto [first, second] = in_two_steps(resampling);
  return ends_going_down(workshop, resampling.from, across, down)
             ? add(false, add(true, from, down.inputs, first), std::ssize(across.first), second)
             : add(true, add(false, from, across.inputs, first), std::ssize(down.first), second);
}

}  // namespace loopsmith::pixel::detail
