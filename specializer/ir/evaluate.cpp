#include "specializer/ir/evaluate.hpp"

#include <array>
#include <cstring>
#include <functional>
#include <utility>

#include "specializer/ir/arithmetic.hpp"

namespace loopsmith::ir {
namespace {

using namespace arithmetic;

/// Masks are held as bytes, which vectorize where bool does not.
template <Lane lane>
using Stored = std::conditional_t<lane == Lane::boolean, std::uint8_t, detail::CxxType<lane>>;

template <Op op>
struct Meaning;

#define LOOPSMITH_LANEWISE(name, arity, accepts, yields, commutes, ...) \
  template <>                                                           \
  struct Meaning<Op::name> {                                            \
    template <class T, class A>                                         \
    static auto of(A a, [[maybe_unused]] T b, [[maybe_unused]] T c) {   \
      return __VA_ARGS__;                                               \
    }                                                                   \
  };
#define LOOPSMITH_COMPOSITE(...)
#define LOOPSMITH_STRUCTURAL(...)
#include <loopsmith/detail/operations.inc>

// A vectorized loop this short spends as much on its branch as on its work, hence the unrolling.

/// With `same_b`, only the first lane of the second operand is read. That halves the loads of the cheapest
/// operations, and some processors have no per-lane shift at all.
template <Op op, Lane lane, bool same_b = false>
void lanewise(const Node& node, void* result, const void* const* operands, std::size_t count) {
  using T = Stored<lane>;
  using A = std::conditional_t<op == Op::select, std::uint8_t, T>;
  using R = Stored<info(op).result(lane)>;
  constexpr int last = info(op).arity - 1;
  const auto* a = static_cast<const A*>(operands[0]);
  const auto* b = static_cast<const T*>(operands[std::min(1, last)]);
  const auto* c = static_cast<const T*>(operands[last]);
  R* __restrict out = static_cast<R*>(result);
  const T first_b = b[0];
  const std::size_t lanes = count * node.type.channels;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < lanes; ++i) {
    out[i] = static_cast<R>(Meaning<op>::template of<T>(a[i], same_b ? first_b : b[i], c[i]));
  }
}

template <Lane to, Lane from, bool saturating>
void convert(const Node& node, void* result, const void* const* operands, std::size_t count) {
  const auto* in = static_cast<const Stored<from>*>(operands[0]);
  auto* __restrict out = static_cast<Stored<to>*>(result);
  const std::size_t lanes = count * node.type.channels;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < lanes; ++i) out[i] = converted<Stored<to>, saturating>(in[i]);
}

void copy(const Node& node, void* result, const void* const* operands, std::size_t count) {
  std::memcpy(result, operands[0], count * node.type.size());
}

template <int size>
using Word = Stored<integer_lane(size, false)>;

/// Whether an element has several channels and is exactly a word.
template <int size, int channels>
constexpr bool fills_word = channels % 2 == 0 && size * channels <= 8;

/// out[i][c] = in[i][source(c)], in whichever form compilers vectorize for the shape.
template <int size, int from, int to, class Source>
void pick_channels(void* result, const void* operand, std::size_t count, Source source) {
  if constexpr (fills_word<size, from> && fills_word<size, to>) {
    using Whole = Word<size * to>;
    const auto* in = static_cast<const Word<size * from>*>(operand);
    auto* __restrict out = static_cast<Whole*>(result);
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count; ++i) {
      Whole whole = 0;
      for (int c = 0; c < to; ++c) {
        const auto lane = static_cast<Word<size>>(in[i] >> (8 * size * source(c)));
        whole |= static_cast<Whole>(static_cast<Whole>(lane) << (8 * size * c));
      }
      out[i] = whole;
    }
  } else {
    const auto* in = static_cast<const Word<size>*>(operand);
    auto* __restrict out = static_cast<Word<size>*>(result);
    std::size_t i = 0;
    if constexpr (size == 4 && from == 4 && to == 3) {
      // A whole register for each element, whose fourth lane the next one overwrites.
#pragma GCC unroll 4
      for (; i + 1 < count; ++i) {
        std::array<Word<size>, 4> lanes;
        for (int c = 0; c < 4; ++c) lanes[c] = in[i * from + source(c)];
        std::memcpy(out + i * to, lanes.data(), sizeof lanes);
      }
    } else if constexpr (size == 4 && (from == 3 || to == 3)) {
      // Three channels fill whole registers only when taken four elements at a time.
      for (; i + 4 <= count; i += 4) {
        std::array<Word<size>, std::size_t{4} * to> group;
#pragma GCC unroll 16
        for (int j = 0; j < 4 * to; ++j) group[j] = in[(i + j / to) * from + source(j % to)];
        std::memcpy(out + i * to, group.data(), sizeof group);
      }
    }
#pragma GCC unroll 2
    for (; i < count; ++i) {
      for (int c = 0; c < to; ++c) out[i * to + c] = in[i * from + source(c)];
    }
  }
}

template <int size, int from, int to>
void rearrange(const Node& node, void* result, const void* const* operands, std::size_t count) {
  const auto pick = [&](auto source) { pick_channels<size, from, to>(result, operands[0], count, source); };
  std::array<int, max_operands> sources{};
  bool is_splat = true;
  bool is_prefix = true;
  for (int c = 0; c < to; ++c) {
    sources[c] = from == 1 ? 0 : node.source_channel(c);
    is_splat &= sources[c] == sources[0];
    is_prefix &= sources[c] == c;
  }
  // The two commonest patterns get loops that know them.
  if (is_splat) return pick([only = sources[0]](int) { return only; });
  if (to < from && is_prefix) return pick([](int c) { return c; });
  pick([sources](int c) { return sources[c]; });
}

template <int size, int channels>
void interleave(const Node& /*node*/, void* result, const void* const* operands, std::size_t count) {
  std::array<const Word<size>*, channels> in{};
  for (int c = 0; c < channels; ++c) in[c] = static_cast<const Word<size>*>(operands[c]);
  auto* __restrict out = static_cast<Word<size>*>(result);
  for (std::size_t i = 0; i < count; ++i) {
    for (int c = 0; c < channels; ++c) out[i * channels + c] = in[c][i];
  }
}

/// out[i][c] = in[i][source(c)] for any shape. `out` has `pitch` channels, of which `channels` are written.
template <class Source>
[[gnu::noinline]] void copy_channels(Lane lane, void* result, std::size_t pitch, int channels,
                                     const void* operand, std::size_t from, std::size_t count,
                                     Source source) {
  const auto as = [&]<class T>(T) {
    for (int c = 0; c < channels; ++c) {
      const T* in = static_cast<const T*>(operand) + source(c);
      T* __restrict out = static_cast<T*>(result) + c;
      for (std::size_t i = 0; i < count; ++i) out[i * pitch] = in[i * from];
    }
  };
  switch (size_of(lane)) {
    case 1: return as(Word<1>{});
    case 2: return as(Word<2>{});
    case 4: return as(Word<4>{});
    default: return as(Word<8>{});
  }
}

/// A swizzle or a concat, of which the first operand has `from` channels.
[[gnu::noinline]] void move_wide(const Node& node, void* result, const void* const* operands,
                                 std::size_t count, int from) {
  const Type type = node.type;
  if (node.op == Op::swizzle) {
    return copy_channels(type.lane, result, type.channels, type.channels, operands[0], from, count,
                         [&](int c) { return node.source_channel(c); });
  }
  const int rest = type.channels - from;
  copy_channels(type.lane, result, type.channels, from, operands[0], from, count, std::identity{});
  copy_channels(type.lane, static_cast<std::byte*>(result) + Type(type.lane, from).size(), type.channels,
                rest, operands[1], rest, count, std::identity{});
}

template <int from>
void move_wide(const Node& node, void* result, const void* const* operands, std::size_t count) {
  move_wide(node, result, operands, count, from);
}

/// `make(std::integral_constant<Key, key>)` for a key known only at run time, below `count`.
template <std::size_t count, class Key, class Make>
Evaluator dispatch(Key key, Make make) {
  return [&]<std::size_t... keys>(std::index_sequence<keys...>) {
    Evaluator found = nullptr;
    (void)((static_cast<Key>(keys) == key &&
            ((found = make(std::integral_constant<Key, static_cast<Key>(keys)>{})), true)) ||
           ...);
    return found;
  }(std::make_index_sequence<count>{});
}

template <Op op, bool same_b = false>
Evaluator lanewise_on(Lane lane) {
  return dispatch<lane_count>(lane, []<Lane known>(std::integral_constant<Lane, known>) -> Evaluator {
    if constexpr (lanes::contains(info(op).accepts, known)) return lanewise<op, known, same_b>;
    return nullptr;
  });
}

/// Null unless `op` is one of `ops`.
template <Op... ops>
Evaluator with_same_b(Op op, Lane lane) {
  Evaluator found = nullptr;
  ((found = op == ops ? lanewise_on<ops, true>(lane) : found), ...);
  return found;
}

template <bool saturating, Lane to>
Evaluator conversion_from(Lane from) {
  return dispatch<lane_count>(from, []<Lane known>(std::integral_constant<Lane, known>) -> Evaluator {
    // The language writes every other conversion in terms of these.
    constexpr bool halves =
        (to == Lane::f16 && known == Lane::f32) || (to == Lane::f32 && known == Lane::f16);
    constexpr LaneSet direct = saturating ? lanes::integers : lanes::numbers;
    if constexpr ((halves && !saturating) ||
                  (lanes::contains(direct, to) && lanes::contains(direct, known))) {
      return convert<to, known, saturating>;
    }
    return nullptr;
  });
}

template <bool saturating>
Evaluator conversion(Lane to, Lane from) {
  return dispatch<lane_count>(to, [=]<Lane known>(std::integral_constant<Lane, known>) {
    return conversion_from<saturating, known>(from);
  });
}

Evaluator movement(const Node& node, Type operand) {
  if (std::max(node.type.channels, operand.channels) > max_operands) {
    return dispatch<max_channels>(
        operand.channels - 1,
        []<int known>(std::integral_constant<int, known>) -> Evaluator { return move_wide<known + 1>; });
  }
  const int rank = std::countr_zero(static_cast<unsigned>(size_of(node.type.lane)));
  const int shape = (rank * max_operands + operand.channels - 1) * max_operands + node.type.channels - 1;
  return dispatch<4 * max_operands * max_operands>(shape, [&]<int known>(std::integral_constant<int, known>) {
    constexpr int size = 1 << (known / (max_operands * max_operands));
    constexpr int from = known / max_operands % max_operands + 1;
    constexpr int to = known % max_operands + 1;
    return node.op == Op::swizzle ? rearrange<size, from, to> : interleave<size, to>;
  });
}

}  // namespace

Evaluator evaluator_of(Op op, Lane lane) {
  switch (op) {
#define LOOPSMITH_LANEWISE(name, ...) \
  case Op::name: return lanewise_on<Op::name>(lane);
#define LOOPSMITH_COMPOSITE(...)
#define LOOPSMITH_STRUCTURAL(...)
#include <loopsmith/detail/operations.inc>
    default: return nullptr;
  }
}

Evaluator evaluator_of(const Node& node, const Program& program) {
  if (node.arity() == 0) return nullptr;
  const Node& last = program[node.inputs().back()];
  if (last.op == Op::constant || (!last.varying && last.type.channels == 1)) {
    const Evaluator quicker =
        with_same_b<Op::shl, Op::shr, Op::add, Op::sub, Op::mul, Op::min, Op::max, Op::lt, Op::le,
                    Op::mul_high, Op::mul_round>(node.op, last.type.lane);
    if (quicker != nullptr) return quicker;
  }
  switch (node.op) {
    case Op::cast: return conversion<false>(node.type.lane, last.type.lane);
    case Op::saturate: return conversion<true>(node.type.lane, last.type.lane);
    case Op::bit_cast: return copy;
    case Op::swizzle:
    case Op::combine:
    case Op::concat: return movement(node, program[node.operands[0]].type);
    case Op::guard: return evaluator_of(Op::select, last.type.lane);
    default: break;
  }
  return evaluator_of(node.op, last.type.lane);
}

}  // namespace loopsmith::ir
