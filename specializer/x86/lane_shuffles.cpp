// Shuffles within 128 bits. Each instruction is run backwards: given the bytes wanted from it, what would its
// operands have to be? A short search finds the cheapest chain; beyond its reach the map is split in two.
#include <bit>

#include "specializer/x86/shuffles.hpp"

namespace loopsmith::x86 {
namespace {

/// The operand and the byte of it that an instruction puts at some position. Operand -1 stands for zero.
struct Route {
  int operand;
  int byte;
};

/// A map, with what every candidate asks about it. The masks have a bit for each byte.
struct Wanted : LaneMap {
  explicit Wanted(const LaneMap& map) : LaneMap(map), sources(map) {
    for (int i = 0; i < std::ssize(map); ++i) {
      bytes |= static_cast<unsigned>(map[i].is_byte()) << i;
      zeros |= static_cast<unsigned>(map[i] == Pick::zero()) << i;
      moved |= static_cast<unsigned>(map[i].byte() != i) << i;
    }
    moved &= bytes;
  }

  [[nodiscard]] int first() const { return std::countr_zero(bytes); }

  SourceList sources;
  unsigned bytes = 0;
  unsigned zeros = 0;
  unsigned moved = 0;
};

class LaneShuffler {
 public:
  explicit LaneShuffler(Selector& selector)
      : selector_(&selector),
        size_(std::min(selector.width(), 16)),
        has_pshufb_(has(Native::shuffle_bytes, 1)) {}

  /// The cheapest register within `budget` instructions, which is reduced by those spent.
  std::optional<Reg> cheapest(const LaneMap& picks, int& budget) {
    const Wanted map(picks);
    if (const std::optional<Reg> ready = as_it_is(map)) return ready;
    for (int cost = std::max(1, map.sources.count() - 1); cost <= budget; ++cost) {
      if (const std::optional<Reg> found = with_cost(map, cost)) {
        budget -= cost;
        return noted(*found, map);
      }
    }
    return std::nullopt;
  }

  Reg solve(const LaneMap& picks) {
    int budget = SourceList(picks).count() > 2 ? 0 : has_pshufb_ ? 2 : 3;
    if (const std::optional<Reg> found = cheapest(picks, budget)) return *found;
    const Wanted map(picks);
    return noted(split(map), map);
  }

 private:
  using Operands = std::array<LaneMap, 2>;

  /// Search within a budget, or, with `unlimited`, solve whatever has fewer sources than the map it came
  /// from.
  static constexpr int unlimited = -1;

  [[nodiscard]] bool has(Opcode opcode, int unit) const {
    return selector_->has(opcode, integer_lane(unit, false));
  }
  [[nodiscard]] Vec vec(Reg reg, int unit) const { return {selector_, reg, integer_lane(unit, false)}; }

  /// `bits`, one for each byte of a lane, for every lane.
  [[nodiscard]] std::uint64_t in_all_lanes(std::uint64_t bits) const {
    return selector_->width() <= 16
               ? bits
               : bits * (0x0001'0001'0001'0001U >> (widest_register - selector_->width()));
  }

  template <class Predicate>
  [[nodiscard]] unsigned where(const LaneMap& map, Predicate predicate) const {
    unsigned bits = 0;
    for (int i = 0; i < size_; ++i) bits |= predicate(map[i], i) ? 1U << i : 0U;
    return bits;
  }

  Reg noted(Reg reg, const Wanted& map) {
    selector_->note_zeros(reg, in_all_lanes(map.zeros));
    return reg;
  }

  template <class Byte>
  Vec control(Byte byte_at) {
    Bytes bytes{};
    for (int i = 0; i < size_; ++i) bytes[i] = static_cast<std::uint8_t>(byte_at(i));
    for (int at = 16; at < widest_register; at += 16) std::copy_n(bytes.begin(), 16, &bytes[at]);
    return vec(selector_->constant(bytes), 1);
  }

  std::optional<Reg> as_it_is(const Wanted& map) {
    if (map.bytes == 0) return selector_->splat(Lane::u8, 0).reg;
    const Reg reg = map.sources[0];
    const bool ready = map.moved == 0 && map.sources.count() == 1 &&
                       (in_all_lanes(map.zeros) & ~(*selector_)[reg].zeros) == 0;
    return ready ? std::optional(reg) : std::nullopt;
  }

  /// Finds operands that make `route` yield `map`, and passes them to `emit`. `demand` may ask more of them.
  template <class Routing, class Emit, class Demand = void (*)(Operands&)>
  std::optional<Reg> through(
      const Wanted& map, int budget, Routing route, Emit emit, Demand demand = [](Operands&) {}) {
    // Most candidates fail here: an operand whose bytes are not in place in one register costs an
    // instruction.
    std::array<Reg, 2> regs{no_reg, no_reg};
    std::array<bool, 2> needed{};
    std::array<int, 2> least_cost{};
    for (int i = 0; i < size_; ++i) {
      if (map[i] == Pick::any()) continue;
      const auto [operand, byte] = route(i);
      if (operand < 0 && map[i] != Pick::zero()) return std::nullopt;
      if (operand < 0) continue;
      needed[operand] = true;
      if (!map[i].is_byte()) continue;
      if (regs[operand] == no_reg) regs[operand] = map[i].reg();
      if (map[i] == Pick(regs[operand], byte)) continue;
      least_cost[operand] = 1;
      if (budget != unlimited && least_cost[0] + least_cost[1] > budget) return std::nullopt;
    }

    Operands operands{};
    demand(operands);
    for (int i = 0; i < size_; ++i) {
      if (const auto [operand, byte] = route(i); operand >= 0 && !operands[operand][byte].merge(map[i]))
        return std::nullopt;
    }
    if (budget == unlimited) {
      const int sources = map.sources.count();
      if (SourceList(operands[0]).count() == sources || SourceList(operands[1]).count() == sources)
        return std::nullopt;
    }
    // What the second operand is sure to need is kept back from the first.
    int left = budget - least_cost[1];
    for (int i = 0; i < 2; left += least_cost[1], ++i) {
      if (!needed[i]) continue;
      const std::optional<Reg> found = budget == unlimited ? solve(operands[i]) : cheapest(operands[i], left);
      if (!found) return std::nullopt;
      regs[i] = *found;
    }
    return emit(needed[0] ? regs[0] : regs[1], needed[1] ? regs[1] : regs[0]).reg;
  }

  std::optional<Reg> by_mask(const Wanted& map, int budget) {
    const auto cleared = [&](int i) { return map[i] == Pick::zero(); };
    if (map.zeros == 0 || (budget == 0 && map.moved != 0)) return std::nullopt;
    return through(
        map, budget, [&](int i) { return Route{cleared(i) ? -1 : 0, i}; },
        [&](Reg x, Reg) { return vec(x, 1) & control([&](int i) { return cleared(i) ? 0 : 0xFF; }); });
  }

  std::optional<Reg> by_shift(const Wanted& map, int budget) {
    const int first = map.first();
    const int distance = first - map[first].byte();
    // With nothing to spend, every byte has to move as far as the first.
    if (distance == 0 || (budget == 0 && (map.moved != map.bytes || second_part(map) != 0)))
      return std::nullopt;
    for (int unit = 2; unit <= size_; unit *= 2) {
      const Native opcode = unit == 16 ? (distance > 0 ? Native::shl_bytes : Native::shr_bytes)
                                       : (distance > 0 ? Native::shl_by_immediate : Native::shr_by_immediate);
      const int lane = unit == 16 ? 1 : unit;
      if (std::abs(distance) >= unit || !has(opcode, lane)) continue;
      const auto route = [&](int i) {
        const int from = (i & (unit - 1)) - distance;
        return Route{from < 0 || from >= unit ? -1 : 0, i - distance};
      };
      const auto emit = [&](Reg x, Reg) {
        return native(opcode, vec(x, lane), std::abs(distance) * (unit == 16 ? 1 : 8));
      };
      if (const std::optional<Reg> found = through(map, budget, route, emit)) return found;
    }
    return std::nullopt;
  }

  std::optional<Reg> by_unpack(const Wanted& map, int budget) {
    const int first = map.first();
    // If a quarter of a source is wanted, the unpack before this one chooses the half that it is in.
    int last = map[first].byte();
    for (const Pick pick : map) last = pick.reg() == map[first].reg() ? std::max(last, pick.byte()) : last;
    const int part =
        budget == 0 ? size_ / 2 : std::min(power_at_least(last - map[first].byte() + 1), size_ / 2);
    const bool high_first = (map[first].byte() & part) != 0;
    for (int unit = size_ / 2; unit >= 1; unit /= 2) {
      for (const bool high : {high_first, !high_first}) {
        const Native opcode = high ? Native::unpack_high : Native::unpack_low;
        const auto route = [&](int i) {
          return Route{(i & unit) != 0 ? 1 : 0, (high ? size_ / 2 : 0) + (i >> 1 & -unit) + (i & (unit - 1))};
        };
        if ((budget == 0 && route(first).byte != map[first].byte()) || !has(opcode, unit)) continue;
        const auto emit = [&](Reg x, Reg y) { return native(opcode, vec(x, unit), vec(y, unit)); };
        if (const std::optional<Reg> found = through(map, budget, route, emit)) return found;
      }
    }
    return std::nullopt;
  }

  std::optional<Reg> by_pack(const Wanted& map, int budget) {
    for (const int unit : {1, 2}) {
      // Without the unsigned pack, a word that sits at the top is brought down with its sign.
      const bool by_sign = !has(Native::pack, unit);
      // With nothing to spend, the low half of each of the operand's lanes has to be what is wanted.
      if (budget == 0 && (map[map.first()].byte() & unit) != 0) continue;
      if (by_sign && (!selector_->has(Native::pack, Lane::i16) || (budget != unlimited && budget < 2)))
        continue;
      const auto route = [&](int i) {
        const int within = i & (size_ / 2 - 1);
        return Route{i >= size_ / 2 ? 1 : 0,
                     2 * (within & -unit) + (within & (unit - 1)) + (by_sign ? unit : 0)};
      };
      const auto zero_extended = [&](Operands& operands) {
        for (int i = 0; i < size_ && !by_sign; ++i) {
          if (map[i] == Pick::any()) continue;
          const auto [operand, byte] = route(i & -unit);
          std::fill_n(&operands[operand][byte + unit], unit, Pick::zero());
        }
      };
      const auto emit = [&](Reg x, Reg y) {
        if (!by_sign) return native(Native::pack, vec(x, unit), vec(y, unit));
        return native(Native::pack, (vec(x, 4).as_signed() >> 16).as(Lane::i16), vec(y, 4).as_signed() >> 16);
      };
      const int left = by_sign && budget != unlimited ? budget - 2 : budget;
      if (const std::optional<Reg> found = through(map, left, route, emit, zero_extended)) return found;
    }
    return std::nullopt;
  }

  /// Four units from `begin`, each chosen by two bits of an immediate; the second two may come from another
  /// operand.
  std::optional<Reg> by_selection(const Wanted& map, int budget, Native opcode, int unit, int begin) {
    // These move whole units, so a byte keeps its place within one.
    if (begin + 4 * unit > size_ || (budget == 0 && (map[map.first()].byte() ^ map.first()) % unit != 0) ||
        !has(opcode, unit))
      return std::nullopt;
    const bool paired = opcode == Native::shuffle_pair;
    std::array<int, 4> chosen{0, 1, 2, 3};
    for (int i = 4 * unit - 1; i >= 0; --i) {
      if (map[begin + i].is_byte()) chosen[i / unit] = map[begin + i].byte() / unit % 4;
    }
    const int immediate = chosen[0] | chosen[1] << 2 | chosen[2] << 4 | chosen[3] << 6;
    if (immediate == 0b11'10'01'00 && !paired) return std::nullopt;
    const auto route = [&](int i) {
      const int at = i - begin;
      return at < 0 || at >= 4 * unit
                 ? Route{0, i}
                 : Route{paired && at >= 2 * unit ? 1 : 0, begin + chosen[at / unit] * unit + at % unit};
    };
    return through(map, budget, route, [&](Reg x, Reg y) {
      return paired ? native(opcode, vec(x, unit), vec(y, unit), immediate)
                    : native(opcode, vec(x, unit), immediate);
    });
  }

  /// With two sources, the operand is both of them merged in place, or else their dwords side by side.
  std::optional<Reg> by_byte_shuffle(const Wanted& map, int budget) {
    if (!has_pshufb_) return std::nullopt;
    const auto attempt = [&](auto position) {
      const auto route = [&](int i) { return map[i].is_byte() ? Route{0, position(map[i])} : Route{-1, 0}; };
      return through(map, budget, route, [&](Reg x, Reg) {
        return native(Native::shuffle_bytes, vec(x, 1),
                      control([&](int i) { return map[i].is_byte() ? position(map[i]) : 0x80; }));
      });
    };
    if (const std::optional<Reg> found = attempt([](Pick pick) { return pick.byte(); })) return found;
    if (map.sources.count() != 2 || budget == 0) return std::nullopt;
    std::array<unsigned, 2> dwords{};
    for (const Pick pick : map) {
      if (pick.is_byte()) dwords[map.sources.position(pick.reg())] |= 1U << (pick.byte() / 4);
    }
    if (std::popcount(dwords[0]) > 2 || std::popcount(dwords[1]) > 2) return std::nullopt;
    return attempt([&](Pick pick) {
      const int source = map.sources.position(pick.reg());
      return 8 * source + 4 * std::popcount(dwords[source] & ((1U << (pick.byte() / 4)) - 1)) +
             pick.byte() % 4;
    });
  }

  /// The bytes that go to the second operand when `map` is merged from two: half the sources, or, if there is
  /// only one, the bytes that do not move as far as the first does.
  [[nodiscard]] unsigned second_part(const Wanted& map) const {
    const int first = map.first();
    return where(map, [&](Pick pick, int i) {
      return pick.is_byte() &&
             (map.sources.count() > 1 ? map.sources.position(pick.reg()) >= map.sources.count() / 2
                                      : i - pick.byte() != first - map[first].byte());
    });
  }

  std::optional<Reg> by_blend(const Wanted& map, unsigned second, int budget) {
    const unsigned first = map.bytes & ~second;
    if (selector_->has_mask_registers()) {
      return through(
          map, budget, [&](int i) { return Route{static_cast<int>(second >> i & 1U), i}; },
          [&](Reg x, Reg y) {
            return selector_->native(
                Native::blend_by_mask, Lane::u8,
                {.a = x, .b = y, .mask = selector_->mask_constant(in_all_lanes(second))});
          });
    }
    for (const int unit : {4, 2}) {
      unsigned immediate = 0;
      bool whole_units = has(Native::blend_by_immediate, unit);
      for (int i = 0; i < size_; i += unit) {
        const unsigned bytes = ((1U << unit) - 1) << i;
        whole_units &= (first & bytes) == 0 || (second & bytes) == 0;
        immediate |= (second & bytes) != 0 ? 1U << (i / unit) : 0U;
      }
      if (!whole_units) continue;
      return through(
          map, budget, [&](int i) { return Route{static_cast<int>(immediate >> (i / unit) & 1U), i}; },
          [&](Reg x, Reg y) {
            return native(Native::blend_by_immediate, vec(x, unit), vec(y, unit),
                          static_cast<int>(unit == 4 ? immediate * 0x11 : immediate));
          });
    }
    return std::nullopt;
  }

  /// Each part with zeros where the other has its bytes.
  [[nodiscard]] Operands parts_of(const Wanted& map, unsigned second) const {
    Operands parts{map, map};
    for (int i = 0; i < size_; ++i) {
      if (map[i].is_byte()) parts[(second >> i & 1U) ^ 1U][i] = Pick::zero();
    }
    return parts;
  }

  std::optional<Reg> by_or(const Wanted& map, unsigned second, int budget) {
    return through(
        map, budget, [&](int i) { return Route{static_cast<int>(second >> i & 1U), i}; },
        [&](Reg x, Reg y) { return vec(x, 1) | vec(y, 1); },
        [&](Operands& operands) { operands = parts_of(map, second); });
  }

  /// AVX-512 shuffles one source into the other under a mask.
  std::optional<Reg> by_merging_shuffle(const Wanted& map, int budget) {
    for (int moved = 0; moved < map.sources.count() && selector_->has_mask_registers(); ++moved) {
      const unsigned written = where(
          map, [&](Pick pick, int) { return pick == Pick::zero() || pick.reg() == map.sources[moved]; });
      LaneMap rest = map;
      for (int i = 0; i < size_; ++i) {
        if ((written >> i & 1U) != 0) rest[i] = Pick::any();
      }
      int left = budget;
      const std::optional<Reg> kept = cheapest(rest, left);
      if (!kept) continue;
      const Vec indices =
          control([&](int i) { return map[i].reg() == map.sources[moved] ? map[i].byte() : 0x80; });
      return selector_
          ->native(Native::shuffle_bytes, Lane::u8,
                   {.tied = *kept,
                    .a = map.sources[moved],
                    .b = indices.reg,
                    .mask = selector_->mask_constant(in_all_lanes(written))})
          .reg;
    }
    return std::nullopt;
  }

  /// Cheaper instructions, and those that need no constant, come first.
  std::optional<Reg> with_cost(const Wanted& map, int cost) {
    const int rest = cost - 1;
    const bool several = map.sources.count() > 1;
    const unsigned second = (several || !has_pshufb_) && (rest > 0 || map.moved == 0) ? second_part(map) : 0;
    const bool unary = !several || rest > 0;
    std::optional<Reg> found;
    if (second != 0) found = by_or(map, second, rest);
    if (!found && unary) found = by_mask(map, rest);
    if (!found && unary) found = by_shift(map, rest);
    if (!found && unary) found = by_selection(map, rest, Native::shuffle_dwords, 4, 0);
    if (!found && several && second != 0) found = by_blend(map, second, rest);
    if (!found) found = by_unpack(map, rest);
    if (!found && unary) found = by_byte_shuffle(map, rest);
    if (!found) found = by_pack(map, rest);
    if (!found) found = by_selection(map, rest, Native::shuffle_pair, 4, 0);
    if (!found && unary && !has_pshufb_) found = by_selection(map, rest, Native::shuffle_low_words, 2, 0);
    if (!found && unary && !has_pshufb_) found = by_selection(map, rest, Native::shuffle_high_words, 2, 8);
    return found ? found : by_merging_shuffle(map, rest);
  }

  Reg split(const Wanted& map) {
    const unsigned second = second_part(map);
    if (map.sources.count() > 1) {
      // An unpack of two unpacks shares them with the register that takes their other halves.
      std::optional<Reg> found = map.sources.count() == 2 ? by_unpack(map, 2) : std::nullopt;
      if (!found && has_pshufb_) found = by_unpack(map, unlimited);
      if (!found) found = by_pack(map, unlimited);
      if (!found) found = by_unpack(map, unlimited);
      if (!found) found = by_blend(map, second, unlimited);
      if (found) return *found;
    }
    if (second == 0)
      throw Refusal{"the " + std::string(name_of(selector_->target().isa)) +
                    " tier cannot rearrange these lanes"};
    const Operands parts = parts_of(map, second);
    const Reg first = solve(parts[0]);
    return (vec(first, 1) | vec(solve(parts[1]), 1)).reg;
  }

  Selector* selector_;
  int size_;
  bool has_pshufb_;
};

}  // namespace

std::optional<Reg> shuffle_within_lanes(Selector& selector, const LaneMap& map, std::optional<int> most) {
  LaneShuffler shuffler(selector);
  return most ? shuffler.cheapest(map, *most) : shuffler.solve(map);
}

}  // namespace loopsmith::x86
