// Shuffles within 128 bits. Each instruction is run backwards: given the bytes wanted from it, what would its
// operands have to be? A short search finds the cheapest chain; beyond its reach the map is split in two.
#include <bit>
#include <utility>

#include "specializer/targets/x86/lane_patterns.hpp"
#include "specializer/targets/x86/shuffles.hpp"

namespace loopsmith::x86 {
namespace {

class LaneShuffler {
 public:
  LaneShuffler(Selector& selector, const LaneMap& map)
      : selector_(&selector),
        size_(std::min(selector.width(), 16)),
        has_pshufb_(has(Native::shuffle_bytes, 1)),
        routings_(size_ == 8 ? &mmx_routings : &lane_routings) {
    for (int i = 0; i < size_; ++i) {
      if (map[i].is_byte()) {
        goal_.source[i] = static_cast<std::uint8_t>(sources_.add(map[i].reg()));
        goal_.byte[i] = static_cast<std::uint8_t>(map[i].byte());
        goal_.bytes |= 1U << i;
      } else if (map[i] == Pick::zero()) {
        goal_.zeros |= 1U << i;
      }
    }
  }

  std::optional<Reg> run(std::optional<int> most) { return most ? cheapest(goal_, *most) : solve(goal_); }

 private:
  using Operands = std::array<Pattern, 2>;

  /// Search within a budget, or, with `unlimited`, solve whatever has fewer sources than the map it came
  /// from.
  static constexpr int unlimited = -1;

  /// The cheapest register within `budget` instructions, which is reduced by those spent.
  std::optional<Reg> cheapest(const Pattern& pattern, int& budget) {
    if (pattern.bytes == 0) return selector_->splat(Lane::u8, 0).reg;
    const Wanted map(pattern);
    if (const Reg reg = source_at(map, map.first());
        map.misplaced == 0 && map.sources == 1 && has_zeros(reg, map.zeros))
      return reg;
    for (int cost = std::max(1, map.sources - 1); cost <= budget; ++cost) {
      if (const std::optional<Reg> found = with_cost(map, cost)) {
        budget -= cost;
        return noted(*found, map);
      }
    }
    return std::nullopt;
  }

  Reg solve(const Pattern& pattern) {
    int budget = pattern.count_sources() > 2 ? 0 : has_pshufb_ ? 2 : 3;
    if (const std::optional<Reg> found = cheapest(pattern, budget)) return *found;
    return noted(split(Wanted(pattern)), pattern);
  }

  [[nodiscard]] bool has(Opcode opcode, int unit) const {
    return selector_->has(opcode, integer_lane(unit, false));
  }
  [[nodiscard]] Vec vec(Reg reg, int unit) const { return {selector_, reg, integer_lane(unit, false)}; }
  [[nodiscard]] Reg source_at(const Pattern& map, int i) const { return sources_[map.source[i]]; }

  /// `bits`, one for each byte of a lane, for every lane.
  [[nodiscard]] std::uint64_t in_all_lanes(std::uint64_t bits) const {
    return selector_->width() <= 16
               ? bits
               : bits * (0x0001'0001'0001'0001U >> (widest_register - selector_->width()));
  }

  [[nodiscard]] bool has_zeros(Reg reg, unsigned zeros) const {
    return (in_all_lanes(zeros) & ~(*selector_)[reg].zeros) == 0;
  }

  Reg noted(Reg reg, const Pattern& map) {
    selector_->note_zeros(reg, in_all_lanes(map.zeros));
    return reg;
  }

  Vec control(const Places& places) {
    return vec(selector_->constant(std::bit_cast<Bytes>(std::array{places, places, places, places})), 1);
  }

  /// For pshufb: `places` in the bytes of `kept`, and zero elsewhere.
  Vec indices(const Places& places, unsigned kept) {
    return control(places_of([&](int i) { return has_bit(kept, i) ? places[i] : 0x80; }));
  }

  /// Adds to `operands` what `routing` needs of them to yield `map`. False if that is contradictory.
  static bool run_backwards(const Pattern& map, const Routing& routing, Operands& operands) {
    for (unsigned rest = (map.bytes | map.zeros) & ~routing.cleared; rest != 0; rest &= rest - 1) {
      const int i = lowest_of(rest);
      const int at = routing.byte[i];
      Pattern& operand = operands[routing.second >> i & 1U];
      if (!has_bit(map.bytes, i)) {
        operand.zeros |= 1U << at;
      } else if (!has_bit(operand.bytes, at)) {
        operand.bytes |= 1U << at;
        operand.source[at] = map.source[i];
        operand.byte[at] = map.byte[i];
      } else if (operand.source[at] != map.source[i] || operand.byte[at] != map.byte[i]) {
        return false;
      }
    }
    return (operands[0].bytes & operands[0].zeros) == 0 && (operands[1].bytes & operands[1].zeros) == 0;
  }

  using Pair = std::array<Reg, 2>;

  /// The operands that make `routing` yield `map`, which also have to be zero at `zeros`.
  std::optional<Pair> operands_for(const Wanted& map, int budget, const Routing& routing,
                                   std::array<unsigned, 2> zeros = {}) {
    // Most candidates fail here: an operand whose bytes are not in place in one register costs an
    // instruction.
    if ((map.bytes & routing.cleared) != 0) return std::nullopt;
    const unsigned wrong = map.bytes & ~where_equal(map.byte, routing.byte);
    if (budget == 0 && wrong != 0) return std::nullopt;
    Pair regs{no_reg, no_reg};
    std::array<int, 2> least_cost{};
    for (int i = 0; i < 2; ++i) {
      const unsigned part = map.bytes & (i == 0 ? ~routing.second : routing.second);
      if (part == 0) continue;
      regs[i] = source_at(map, lowest_of(part));
      const bool is_mixed = map.sources > 1 && (part & ~map.with_source_of(lowest_of(part))) != 0;
      least_cost[i] = is_mixed || (part & wrong) != 0 ? 1 : 0;
    }
    if (budget != unlimited && least_cost[0] + least_cost[1] > budget) return std::nullopt;

    if (least_cost[0] + least_cost[1] > 0 || ((map.zeros & ~routing.cleared) | zeros[0] | zeros[1]) != 0) {
      Operands operands{Pattern{.zeros = zeros[0]}, Pattern{.zeros = zeros[1]}};
      if (!run_backwards(map, routing, operands)) return std::nullopt;
      if (budget == unlimited &&
          std::max(operands[0].count_sources(), operands[1].count_sources()) == map.sources)
        return std::nullopt;
      // What the second operand is sure to need is kept back from the first.
      int left = budget - least_cost[1];
      for (int i = 0; i < 2; left += least_cost[1], ++i) {
        if ((operands[i].bytes | operands[i].zeros) == 0) continue;
        const std::optional<Reg> found =
            budget == unlimited ? solve(operands[i]) : cheapest(operands[i], left);
        if (!found) return std::nullopt;
        regs[i] = *found;
      }
    }
    return Pair{regs[0] != no_reg ? regs[0] : regs[1], regs[1] != no_reg ? regs[1] : regs[0]};
  }

  std::optional<Reg> by_mask(const Wanted& map, int budget) {
    const std::optional<Pair> in =
        map.zeros != 0 ? operands_for(map, budget, {.cleared = map.zeros}) : std::nullopt;
    if (!in) return std::nullopt;
    return (vec((*in)[0], 1) & control(places_of([&](int i) { return has_bit(map.zeros, i) ? 0 : 0xFF; })))
        .reg;
  }

  /// Where each byte would be from, if all moved as far as the first.
  static Places moved_like_first(const Pattern& map) {
    return places_of(
        [back = static_cast<std::uint8_t>(map.byte[map.first()] - map.first())](int i) { return i + back; });
  }

  std::optional<Reg> by_shift(const Wanted& map, int budget) {
    const int distance = map.first() - map.byte[map.first()];
    const int size = std::abs(distance);
    Routing routing{moved_like_first(map)};
    if (distance == 0 || (budget == 0 && (map.bytes & ~where_equal(map.byte, routing.byte)) != 0))
      return std::nullopt;
    for (int unit = 2 * power_at_most(size); unit <= size_; unit *= 2) {
      const Native opcode = unit == 16 ? (distance > 0 ? Native::shl_bytes : Native::shr_bytes)
                                       : (distance > 0 ? Native::shl_by_immediate : Native::shr_by_immediate);
      const int lane = unit == 16 ? 1 : unit;
      routing.cleared = in_each_unit(((1U << size) - 1) << (distance > 0 ? 0 : unit - size), unit);
      if ((map.bytes & routing.cleared) != 0 || !has(opcode, lane)) continue;
      if (const std::optional<Pair> in = operands_for(map, budget, routing))
        return native(opcode, vec((*in)[0], lane), size * (unit == 16 ? 1 : 8)).reg;
    }
    return std::nullopt;
  }

  /// If only a quarter of a source is wanted, the unpack before this one chooses the half that it is in.
  [[nodiscard]] bool is_likely_high(const Wanted& map) const {
    const int start = map.byte[map.first()];
    const int span = map.byte[std::bit_width(map.with_source_of(map.first())) - 1] - start + 1;
    return (start & std::min(power_at_least(span > 0 ? span : size_), size_ / 2)) != 0;
  }

  std::optional<Reg> by_unpack(const Wanted& map, int budget) {
    const int first = map.first();
    const bool high_first = budget != 0 && is_likely_high(map);
    for (int rank = log2_of(size_ / 2); rank >= 0; --rank) {
      for (const bool high : {high_first, !high_first}) {
        const Routing& routing = routings_->unpacks[rank][high ? 1 : 0];
        if (budget == 0 && routing.byte[first] != map.byte[first]) continue;
        if (const std::optional<Pair> in = operands_for(map, budget, routing))
          return native(high ? Native::unpack_high : Native::unpack_low, vec((*in)[0], 1 << rank),
                        vec((*in)[1], 1 << rank))
              .reg;
      }
    }
    return std::nullopt;
  }

  /// The end of one register, and then the start of another or the same.
  std::optional<Reg> by_sliding(const Wanted& map) {
    const int distance = (map.byte[map.first()] - map.first()) & 15;
    if (distance == 0 || !has(Native::align_bytes, 1)) return std::nullopt;
    const Routing routing{.byte = places_of([&](int i) { return (i + distance) & 15; }),
                          .second = 0xFFFFU << (16 - distance) & 0xFFFFU};
    const std::optional<Pair> in = operands_for(map, 0, routing);
    if (!in) return std::nullopt;
    return native(Native::align_bytes, vec((*in)[1], 1), vec((*in)[0], 1), distance).reg;
  }

  std::optional<Reg> by_pack(const Wanted& map, int budget) {
    for (const int unit : {1, 2}) {
      // With nothing to spend, the low half of each of the operand's lanes has to be what is wanted.
      if (budget == 0 && (map.byte[map.first()] & unit) != 0) continue;
      // Without the unsigned pack, a word that sits at the top is brought down with its sign.
      const bool by_sign = !has(Native::pack, unit);
      if (by_sign && budget != unlimited && budget < 2) continue;
      const Routing& routing = routings_->packs[unit - 1][by_sign ? 1 : 0];
      if (budget == 0 && (map.bytes & ~where_equal(map.byte, routing.byte)) != 0) continue;
      std::array<unsigned, 2> upper_halves{};
      for (int i = 0; i < size_ && !by_sign; ++i) {
        if (has_bit(map.bytes | map.zeros, i))
          upper_halves[routing.second >> i & 1U] |= ((1U << unit) - 1) << (routing.byte[i & -unit] + unit);
      }
      const std::optional<Pair> in =
          operands_for(map, by_sign && budget != unlimited ? budget - 2 : budget, routing, upper_halves);
      if (!in) continue;
      if (!by_sign) return native(Native::pack, vec((*in)[0], unit), vec((*in)[1], unit)).reg;
      const Vec low = vec((*in)[0], 4).as_signed() >> 16;
      return native(Native::pack, low.as(Lane::i16), vec((*in)[1], 4).as_signed() >> 16).reg;
    }
    return std::nullopt;
  }

  /// Four units from `begin`, each chosen by two bits of an immediate; the second two may come from another
  /// operand.
  template <int Unit>
  std::optional<Reg> by_selection(const Wanted& map, int budget, Native opcode, int begin) {
    // These move whole units, so a byte keeps its place within one.
    const Places within = places_of([&](int i) { return (map.byte[i] ^ i) & (Unit - 1); });
    if (begin + 4 * Unit > size_ || (budget == 0 && (map.bytes & ~where_equal(within, 0)) != 0) ||
        !has(opcode, Unit))
      return std::nullopt;
    const bool paired = opcode == Native::shuffle_pair;
    Routing routing{.second = paired ? 0xFF00U : 0U};
    int immediate = 0;
    for (int place = 0, at = begin; place < 4; ++place, at += Unit) {
      const unsigned wanted = map.bytes & ((1U << Unit) - 1) << at;
      const int chosen = wanted != 0 ? map.byte[lowest_of(wanted)] / Unit % 4 : place;
      immediate |= chosen << (2 * place);
      for (int i = 0; i < Unit; ++i)
        routing.byte[at + i] = static_cast<std::uint8_t>(begin + chosen * Unit + i);
    }
    const std::optional<Pair> in =
        immediate != 0b11'10'01'00 || paired ? operands_for(map, budget, routing) : std::nullopt;
    if (!in) return std::nullopt;
    const Vec first = vec((*in)[0], Unit);
    return (paired ? native(opcode, first, vec((*in)[1], Unit), immediate) : native(opcode, first, immediate))
        .reg;
  }

  /// With two sources, the operand is both of them merged in place, or else their dwords side by side.
  std::optional<Reg> by_byte_shuffle(const Wanted& map, int budget) {
    if (!has_pshufb_) return std::nullopt;
    const auto attempt = [&](const Places& places) -> std::optional<Reg> {
      const std::optional<Pair> in = operands_for(map, budget, {.byte = places, .cleared = ~map.bytes});
      if (!in) return std::nullopt;
      return native(Native::shuffle_bytes, vec((*in)[0], 1), indices(places, map.bytes)).reg;
    };
    if (const std::optional<Reg> found = attempt(map.byte)) return found;
    if (map.sources != 2 || budget == 0) return std::nullopt;
    const unsigned second = map.after_sources(1);
    std::array<unsigned, 2> dwords{};
    for (int i = 0; i < size_; ++i) dwords[second >> i & 1U] |= (map.bytes >> i & 1U) << (map.byte[i] / 4);
    if (std::popcount(dwords[0]) > 2 || std::popcount(dwords[1]) > 2) return std::nullopt;
    return attempt(places_of([&](int i) {
      const unsigned source = second >> i & 1U;
      return 8 * source + 4 * std::popcount(dwords[source] & ((1U << (map.byte[i] / 4)) - 1)) +
             map.byte[i] % 4;
    }));
  }

  /// The bytes that go to the second operand when `map` is merged from two: half the sources, or, if there is
  /// only one, the bytes that do not move as far as the first does.
  static unsigned second_part(const Wanted& map) {
    return map.sources > 1 ? map.after_sources(map.sources / 2)
                           : map.bytes & ~where_equal(map.byte, moved_like_first(map));
  }

  std::optional<Reg> by_blend(const Wanted& map, unsigned second, int budget) {
    if (selector_->has_masks()) {
      const std::optional<Pair> in = operands_for(map, budget, {.second = second});
      if (!in) return std::nullopt;
      const Reg mask = selector_->mask_constant(in_all_lanes(second));
      return selector_->native(Native::blend_by_mask, Lane::u8, {.a = (*in)[0], .b = (*in)[1], .mask = mask})
          .reg;
    }
    // A wider unit takes more than is wanted, which a neighbouring channel may want too.
    for (const int wide : {8, 4, 2}) {
      const int unit = std::min(wide, has(Native::blend_by_immediate, 4) ? 4 : 2);
      Routing routing;
      unsigned immediate = 0;
      for (int i = 0; i < size_; i += unit) {
        const unsigned whole = ((1U << wide) - 1) << (i & -wide);
        if ((second & whole) == 0) continue;
        routing.second |= whole;
        immediate |= 1U << (i / unit);
      }
      if ((map.bytes & routing.second) != second || !has(Native::blend_by_immediate, unit)) continue;
      const std::optional<Pair> in = operands_for(map, budget, routing);
      if (!in) return std::nullopt;
      return native(Native::blend_by_immediate, vec((*in)[0], unit), vec((*in)[1], unit),
                    static_cast<int>(unit == 4 ? immediate * 0x11 : immediate))
          .reg;
    }
    return std::nullopt;
  }

  /// Each operand has zeros where the other has its bytes.
  std::optional<Reg> by_or(const Wanted& map, unsigned second, int budget) {
    const std::optional<Pair> in = operands_for(map, budget, {.second = second},
                                                {map.zeros | second, map.zeros | (map.bytes & ~second)});
    if (!in) return std::nullopt;
    return (vec((*in)[0], 1) | vec((*in)[1], 1)).reg;
  }

  /// AVX-512 shuffles one source into the other under a mask.
  std::optional<Reg> by_merging_shuffle(const Wanted& map, int budget) {
    for (unsigned untried = selector_->has_masks() ? map.bytes : 0; untried != 0;) {
      const int first = lowest_of(untried);
      const unsigned moved = map.with_source_of(first);
      untried &= ~moved;
      int left = budget;
      const std::optional<Reg> kept = cheapest({map.source, map.byte, map.bytes & ~moved}, left);
      if (!kept) continue;
      return selector_
          ->native(Native::shuffle_bytes, Lane::u8,
                   {.tied = *kept,
                    .a = source_at(map, first),
                    .b = indices(map.byte, moved).reg,
                    .mask = selector_->mask_constant(in_all_lanes(moved | map.zeros))})
          .reg;
    }
    return std::nullopt;
  }

  /// Cheaper instructions, and those that need no constant, come first.
  std::optional<Reg> with_cost(const Wanted& map, int cost) {
    const int rest = cost - 1;
    const bool several = map.sources > 1;
    const bool may_stay = rest > 0 || map.misplaced == 0;
    const unsigned second = (several || !has_pshufb_) && may_stay ? second_part(map) : 0;
    const bool unary = !several || rest > 0;
    std::optional<Reg> found;
    if (second != 0) found = by_or(map, second, rest);
    if (!found && unary && may_stay) found = by_mask(map, rest);
    if (!found && unary) found = by_shift(map, rest);
    if (!found && unary) found = by_selection<4>(map, rest, Native::shuffle_dwords, 0);
    if (!found && several && second != 0) found = by_blend(map, second, rest);
    if (!found) found = by_unpack(map, rest);
    if (!found && unary) found = by_byte_shuffle(map, rest);
    if (!found) found = by_pack(map, rest);
    if (!found) found = by_selection<4>(map, rest, Native::shuffle_pair, 0);
    if (!found && several && rest == 0) found = by_sliding(map);
    if (!found && unary && !has_pshufb_) found = by_selection<2>(map, rest, Native::shuffle_low_words, 0);
    if (!found && unary && !has_pshufb_) found = by_selection<2>(map, rest, Native::shuffle_high_words, 8);
    return found ? found : by_merging_shuffle(map, rest);
  }

  /// One round of a transposition, from the sources up. If all the wanted bytes are in one half of their
  /// registers, or can be moved there, each two sources are unpacked into one. The maps of the other channels
  /// find the same instructions, so n registers take n log n in all.
  std::optional<Reg> by_zipping(const Wanted& map) {
    int bit = size_ / 2;
    const auto is_shared = [&] {
      const Places bits = places_of([&](int i) { return map.byte[i] & bit; });
      return (map.bytes & ~where_equal(bits, bits[map.first()])) == 0;
    };
    while (bit > 0 && !is_shared()) bit /= 2;
    const bool is_sorted = bit == size_ / 2;
    const bool takes_dwords = !is_sorted && bit == 4;
    if (bit == 0 || (!is_sorted && !takes_dwords && !has_pshufb_)) return std::nullopt;
    const bool high = (map.byte[map.first()] & bit) != 0;
    // Where a byte is in its half, once the bytes without `bit` are put before those with it.
    const auto in_half = [&](int byte) { return (byte >> 1 & -bit) | (byte & (bit - 1)); };
    Places sorting{};
    for (int i = 0; i < size_; ++i)
      sorting[in_half(i) + ((i & bit) != 0 ? size_ / 2 : 0)] = static_cast<std::uint8_t>(i);

    // Neighbours in the result are paired, unless that would differ from one register to the next.
    std::array<Reg, 16> regs{};
    auto* end = regs.begin();
    for (unsigned rest = map.bytes; rest != 0; rest &= ~map.with_source_of(lowest_of(rest)))
      *end++ = source_at(map, lowest_of(rest));
    if (map.sources % 2 != 0) std::sort(regs.begin(), end);
    const int unit = takes_dwords ? 8 : std::min(map.unit(), bit);

    LaneMap rest{};
    for (int i = 0; i < size_; ++i) {
      if (has_bit(map.zeros, i)) rest[i] = Pick::zero();
      if (!has_bit(map.bytes, i)) continue;
      const auto place = static_cast<int>(std::find(regs.begin(), end, source_at(map, i)) - regs.begin());
      rest[i] = {regs[place], map.byte[i]};
      if ((place | 1) == map.sources) continue;
      const auto operand = [&](int n) {
        const Vec x = vec(regs[n], 1);
        return is_sorted || takes_dwords ? x : native(Native::shuffle_bytes, x, control(sorting));
      };
      const Vec a = operand(place & ~1).as(integer_lane(takes_dwords ? 4 : unit, false));
      const Vec b = operand(place | 1);
      const Vec both = takes_dwords ? native(Native::shuffle_pair, a, b, high ? 0xDD : 0x88)
                                    : native(high ? Native::unpack_high : Native::unpack_low, a, b);
      const int at = in_half(map.byte[i]);
      rest[i] = {both.reg, 2 * (at & -unit) + (place & 1) * unit + (at & (unit - 1))};
    }
    LaneShuffler next(*selector_, rest);
    next.is_transposing_ = true;
    return next.run({});
  }

  /// The bytes of `second` at `taken`, and those of `first` elsewhere in `kept`.
  Reg blend(Reg first, Reg second, unsigned taken, unsigned kept) {
    LaneMap both{};
    for (int i = 0; i < size_; ++i) {
      if (has_bit(kept, i)) both[i] = {has_bit(taken, i) ? second : first, i};
    }
    if (const std::optional<Reg> single = LaneShuffler(*selector_, both).run(1)) return *single;
    const Vec mask = control(places_of([&](int i) { return has_bit(taken, i) ? 0xFF : 0; }));
    return select(mask, vec(second, 1), vec(first, 1)).reg;
  }

  /// One source stays in place, and the other takes one instruction to get there.
  std::optional<Reg> by_blending_bytes(const Wanted& map, unsigned second) {
    if (map.zeros != 0 || !has(Native::blend_by_vector, 1) ||
        selector_->machine().processor->cost(Work::blend).cycles > 2)
      return std::nullopt;
    const std::optional<Pair> in = operands_for(map, 1, {.second = second});
    return in ? std::optional(blend((*in)[0], (*in)[1], second, map.bytes)) : std::nullopt;
  }

  /// Lanes that have different places in their sources, as one channel of an odd number has, are blended
  /// where they are and then shuffled once.
  std::optional<Reg> by_blending_first(const Wanted& map) {
    Operands in_place;
    if (map.zeros != 0 || !blends(*selector_, map.unit()) || (map.sources == 2 && map.misplaced != 0) ||
        !run_backwards(map, {.byte = map.byte}, in_place))
      return std::nullopt;
    Reg merged = source_at(map, map.first());
    for (int count = 1; count < map.sources; ++count) {
      const int source = map.source[lowest_of(map.after_sources(count))];
      merged = blend(merged, sources_[source], in_place[0].bytes & where_equal(in_place[0].source, source),
                     in_place[0].bytes);
    }
    return solve_again(map, [&](int i) { return Pick(merged, map.byte[i]); });
  }

  /// One of two or four channels, from as many registers. Those are sorted by channel, which leaves whole
  /// quadwords or dwords to move, and the other channels find the same instructions.
  std::optional<Reg> by_sorting_channels(const Wanted& map) {
    const int unit = map.unit();
    const int pitch = unit * map.sources;
    const int run = size_ / map.sources;
    if (!has_pshufb_ || map.bytes != 0xFFFF || unit > 2 || (map.sources != 2 && map.sources != 4))
      return std::nullopt;
    const auto sorted = [&](int byte) {
      return byte % pitch / unit * run + byte / pitch * unit + byte % unit;
    };
    const int channel = sorted(map.byte[map.first()]) / run;
    for (unsigned bytes = map.bytes; bytes != 0; bytes &= bytes - 1) {
      const int i = lowest_of(bytes);
      if (sorted(map.byte[i]) != channel * run + i % run || map.with_source_of(i) >> (i & -run) >> run != 0)
        return std::nullopt;
    }
    // Of words, one round picks the dwords first, which costs a single channel less and four no more.
    if (pitch == 8) {
      return solve_again(map, [&](int i) {
        const auto part = [&](int at) { return vec(source_at(map, at), 4); };
        const Vec half =
            native(Native::shuffle_pair, part(i & 8), part((i & 8) | 4), channel < 2 ? 0x88 : 0xDD);
        return Pick(half.reg, i % 8 / 2 * 4 + map.byte[i] % 4);
      });
    }
    Places sorting{};
    for (int i = 0; i < size_; ++i) sorting[sorted(i)] = static_cast<std::uint8_t>(i);
    return solve_again(map, [&](int i) {
      return Pick(native(Native::shuffle_bytes, vec(source_at(map, i), 1), control(sorting)).reg,
                  sorted(map.byte[i]));
    });
  }

  /// The same bytes, with byte i now at `pick(i)`.
  template <class Function>
  Reg solve_again(const Wanted& map, Function pick) {
    LaneMap rest{};
    for (unsigned bytes = map.bytes; bytes != 0; bytes &= bytes - 1)
      rest[lowest_of(bytes)] = pick(lowest_of(bytes));
    return *LaneShuffler(*selector_, rest).run({});
  }

  /// Whether every source has zeros in the upper halves of the lanes that are wanted, as a pack needs.
  [[nodiscard]] bool is_padded(const Wanted& map) const {
    const int unit = map.unit();
    for (unsigned bytes = map.bytes; bytes != 0; bytes &= bytes - 1) {
      const int i = lowest_of(bytes);
      if (unit > 2 || (map.byte[i] & unit) != 0 || !has_zeros(source_at(map, i), 1U << (map.byte[i] + unit)))
        return false;
    }
    return std::is_sorted(map.source.begin(), map.source.begin() + size_);
  }

  Reg split(const Wanted& map) {
    if (const std::optional<Reg> packed =
            map.sources > 2 && is_padded(map) ? by_pack(map, unlimited) : std::nullopt)
      return *packed;
    if (const std::optional<Reg> sorted = is_transposing_ ? std::nullopt : by_sorting_channels(map))
      return *sorted;
    if (map.sources > 2) {
      std::optional<Reg> found =
          map.sources > 4 || (is_transposing_ && map.sources == 4) ? by_zipping(map) : std::nullopt;
      // Any four dwords take three instructions.
      if (!found && map.unit() >= 4) found = by_unpack(map, 2);
      if (!found && map.unit() >= 4) found = by_selection<4>(map, 2, Native::shuffle_pair, 0);
      if (found) return *found;
    }
    if (const std::optional<Reg> blended = map.sources > 1 ? by_blending_first(map) : std::nullopt)
      return *blended;
    const unsigned second = second_part(map);
    if (map.sources > 1) {
      // An unpack of two unpacks shares them with the register that takes their other halves.
      std::optional<Reg> found = map.sources == 2 ? by_blending_bytes(map, second) : std::nullopt;
      if (!found && map.sources == 2) found = by_unpack(map, 2);
      if (!found && has_pshufb_) found = by_unpack(map, unlimited);
      if (!found) found = by_pack(map, unlimited);
      if (!found) found = by_unpack(map, unlimited);
      if (!found) found = by_blend(map, second, unlimited);
      if (found) return *found;
    }
    if (second == 0)
      throw Refusal{"the " + std::string(name_of(selector_->target().isa)) +
                    " tier cannot rearrange these lanes"};
    const Reg first = solve(map.without(second));
    return (vec(first, 1) | vec(solve(map.without(~second)), 1)).reg;
  }

  Selector* selector_;
  int size_;
  bool has_pshufb_;
  bool is_transposing_ = false;  // The sources are those of an earlier round of by_zipping().
  const Routings* routings_;
  SourceList sources_;
  Pattern goal_;
};

}  // namespace

bool blends(const Selector& selector, int unit) {
  return selector.has_masks() || (unit > 1 ? selector.has(Native::blend_by_immediate, Lane::u16)
                                           : selector.has(Native::blend_by_vector, Lane::u8));
}

std::optional<Reg> shuffle_within_lanes(Selector& selector, const LaneMap& map, std::optional<int> most) {
  return LaneShuffler(selector, map).run(most);
}

}  // namespace loopsmith::x86
