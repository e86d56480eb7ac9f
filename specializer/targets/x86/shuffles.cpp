// Shuffles of whole registers: one permute if the tier has it, else a dword permute before or after a shuffle
// within 128-bit lanes.
#include "specializer/targets/x86/shuffles.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace loopsmith::x86 {
namespace {

constexpr int lane_size = 16;

class Shuffler {
 public:
  explicit Shuffler(Selector& selector) : selector_(&selector), width_(selector.width()) {}

  Reg solve(const ByteMap& map) {
    const bool within_lanes = stays_within_lanes(map);
    const std::optional<LaneMap> periodic = within_lanes ? common_to_lanes(map) : std::nullopt;
    return periodic ? solve(*periodic) : solve_across(map, within_lanes, std::nullopt);
  }

  Reg solve(const LaneMap& lane) {
    if (!selector_->has_masks()) {
      std::optional<Reg> spread = by_spreading_planes(lane, lane_size, 1);
      if (!spread) spread = by_spreading_planes(lane, lane_size, 2);
      return spread ? *spread : *shuffle_within_lanes(*selector_, lane);
    }
    if (const std::optional<Reg> single = shuffle_within_lanes(*selector_, lane, 1)) return *single;
    // AVX-512 may have one permute for what takes several shuffles.
    ByteMap map;
    for (int i = 0; i < width_; ++i) {
      const Pick pick = lane[i % lane_size];
      map[i] = pick.is_byte() ? Pick(pick.reg(), pick.byte() + (i & -lane_size)) : pick;
    }
    return solve_across(map, true, lane);
  }

 private:
  Reg solve_across(const ByteMap& map, bool within_lanes, const std::optional<LaneMap>& periodic) {
    const SourceList sources({map.data(), static_cast<std::size_t>(width_)});
    std::optional<Reg> found = by_broadcast(map, sources);
    const bool are_few = !within_lanes && sources.count() <= 2;
    if (!found && are_few) found = by_moving_lanes(map);
    const std::optional<Slide> slide = !found && are_few ? slide_of(map) : std::nullopt;
    if (slide && slide->distance % 4 == 0 && selector_->has(Native::align_dwords, Lane::u32))
      found = by_sliding(*slide);
    if (!found && (!within_lanes || sources.count() > 1)) found = by_permute(map, sources);
    if (!found && slide) found = by_sliding(*slide);
    if (!found && !within_lanes && !permutes_in(map, 1)) found = by_packing_first(map, sources);
    // Four planes interleave by unpacks that neighbouring registers share.
    if (!found && periodic && sources.count() == 4 && !is_channel_of_dwords(map))
      found = shuffle_within_lanes(*selector_, *periodic);
    if (!found && sources.count() > 3 && width_ > 2 * lane_size)
      found = by_exchanging(map, sources, within_lanes ? lane_size : width_);
    if (!found && width_ == 2 * lane_size) found = by_spreading_planes(map, width_, 4);
    if (!found && sources.count() > 2 && !periodic) found = by_pairing_lanes(map, sources);
    if (!found && sources.count() > 2 &&
        (permutes_in(map, 4) || permutes_in(map, 2) || permutes_in(map, 1))) {
      found = by_halving(map, sources);
    }
    if (!found && !within_lanes && sources.count() > 1) found = by_blending_first(map, sources);
    // Of three registers of triples, the middle one could do without, but shares its parts with the others.
    if (!found && (within_lanes ? has_triples(map, lane_size, 1) || has_triples(map, lane_size, 2)
                                : sources.count() > 1))
      found = by_joining_lanes(map);
    if (!found && periodic) found = shuffle_within_lanes(*selector_, *periodic);
    if (!found && within_lanes) found = by_blending_in_place(map, sources);
    if (!found && within_lanes) found = by_byte_shuffles(map, sources);
    if (!found && !(sources.count() > 2 && in_units(map, 4)) && !takes_one_permute(map, sources))
      found = by_permuting_last(map);
    if (!found) found = by_permuting_first(map, sources);
    selector_->note_zeros(*found, where(map, [](Pick pick) { return pick == Pick::zero(); }));
    return *found;
  }

  [[nodiscard]] Vec vec(Reg reg) const { return {selector_, reg, Lane::u8}; }

  template <class Predicate>
  [[nodiscard]] std::uint64_t where(const ByteMap& map, Predicate predicate) const {
    std::uint64_t bits = 0;
    for (int i = 0; i < width_; ++i) bits |= static_cast<std::uint64_t>(predicate(map[i])) << i;
    return bits;
  }

  [[nodiscard]] bool stays_within_lanes(const ByteMap& map) const {
    for (int i = 0; i < width_; ++i) {
      if (map[i].is_byte() && (map[i].byte() ^ i) >= lane_size) return false;
    }
    return true;
  }

  [[nodiscard]] std::optional<LaneMap> common_to_lanes(const ByteMap& map) const {
    LaneMap common{};
    for (int i = 0; i < width_; ++i) {
      if (!common[i % lane_size].merge(map[i].is_byte() ? Pick(map[i].reg(), map[i].byte() % lane_size)
                                                        : map[i]))
        return std::nullopt;
    }
    return common;
  }

  /// The first byte of the unit that each unit of `map` is, if it moves only whole aligned units.
  [[nodiscard]] std::optional<ByteMap> in_units(const ByteMap& map, int unit) const {
    ByteMap units{};
    for (int i = 0; i < width_; ++i) {
      const Pick pick = map[i];
      if (pick.is_byte() && ((pick.byte() ^ i) & (unit - 1)) != 0) return std::nullopt;
      if (!units[i / unit].merge(pick.is_byte() ? Pick(pick.reg(), pick.byte() & -unit) : pick))
        return std::nullopt;
    }
    return units;
  }

  std::optional<Reg> by_broadcast(const ByteMap& map, const SourceList& sources) {
    for (int unit = 8; unit >= 1 && sources.count() == 1; unit /= 2) {
      int i = 0;
      while (i < width_ && (map[i] == Pick::any() || map[i] == Pick(sources[0], i % unit))) ++i;
      if (i == width_)
        return selector_->native(Native::broadcast, integer_lane(unit, false), {.b = sources[0]}).reg;
    }
    return std::nullopt;
  }

  /// Each half of the result is made of whole lanes of one register. These need no constant.
  std::optional<Reg> by_moving_lanes(const ByteMap& map) {
    const std::optional<ByteMap> units = in_units(map, lane_size);
    if (!units) return std::nullopt;
    const int lanes = width_ / lane_size;
    std::array<Reg, 2> halves{no_reg, no_reg};
    int choices = 0;
    bool joins_low_halves = true;
    bool is_upper_half = true;
    for (int i = 0; i < lanes; ++i) {
      const Pick pick = (*units)[i];
      if (pick == Pick::any()) continue;
      Reg& half = halves[2 * i / lanes];
      if (!pick.is_byte() || (half != no_reg && half != pick.reg())) return std::nullopt;
      half = pick.reg();
      choices |= pick.byte() / lane_size << (2 * i);
      is_upper_half &= pick.byte() / lane_size == i + lanes / 2;
      joins_low_halves &= pick.byte() / lane_size == i % (lanes / 2);
    }
    const Vec low = vec(halves[halves[0] != no_reg ? 0 : 1]).as(Lane::u32);
    const Vec high = vec(halves[halves[1] != no_reg ? 1 : 0]);
    if (halves[1] == no_reg && is_upper_half) return native(Native::extract_upper, low).reg;
    if (joins_low_halves) return native(Native::insert_upper, low, high).reg;
    return lanes == 4 ? std::optional(native(Native::permute_quarters, low, high, choices).reg)
                      : std::nullopt;
  }

  /// Two registers end to end, without the first `distance` bytes. no_reg stands for zeros.
  struct Slide {
    std::array<Reg, 2> regs;
    int distance;
  };

  [[nodiscard]] std::optional<Slide> slide_of(const ByteMap& map) const {
    const auto* first = std::ranges::find_if(map, &Pick::is_byte);
    const int distance = (first->byte() - static_cast<int>(first - map.begin())) & (width_ - 1);
    std::array<Pick, 2> parts{};
    for (int i = 0; i < width_; ++i) {
      const Pick pick = map[i];
      if (pick.is_byte() && pick.byte() != ((i + distance) & (width_ - 1))) return std::nullopt;
      if (!parts[i + distance < width_ ? 0 : 1].merge(pick.is_byte() ? Pick(pick.reg(), 0) : pick))
        return std::nullopt;
    }
    const auto reg = [&](int i) { return parts[parts[i] == Pick::any() ? 1 - i : i].reg(); };
    return Slide{{reg(0), reg(1)}, distance};
  }

  /// Whole lanes slide first, and then the bytes between two such neighbours.
  Reg by_sliding(const Slide& slide) {
    const auto operand = [&](int i) {
      return slide.regs[i] == no_reg ? selector_->splat(Lane::u32, 0) : vec(slide.regs[i]).as(Lane::u32);
    };
    const bool has_dwords = selector_->has(Native::align_dwords, Lane::u32);
    const auto slid = [&](int distance) {
      if (distance % width_ == 0) return operand(distance / width_);
      return has_dwords ? native(Native::align_dwords, operand(1), operand(0), distance / 4)
                        : native(Native::permute_halves, operand(0).as(Lane::u8), operand(1), 0x21);
    };
    if (slide.distance % (has_dwords ? 4 : lane_size) == 0) return slid(slide.distance).reg;
    const int whole = slide.distance & -lane_size;
    const Vec before = slid(whole);
    return native(Native::align_bytes, slid(whole + lane_size).as(Lane::u8), before, slide.distance - whole)
        .reg;
  }

  /// The bits of a position within `reach` bytes that are the same for all the wanted bytes.
  [[nodiscard]] int shared_bits(const ByteMap& map, int reach) const {
    int in_all = width_ - 1;
    int in_any = 0;
    for (int i = 0; i < width_; ++i) {
      if (!map[i].is_byte()) continue;
      in_all &= map[i].byte();
      in_any |= map[i].byte();
    }
    return (reach - 1) & ~(in_all ^ in_any);
  }

  [[nodiscard]] bool is_channel_of_dwords(const ByteMap& map) const {
    return shared_bits(map, lane_size) == 3;
  }

  /// One round of a transposition. If one bit of the position is the same in all the wanted bytes, each pair
  /// of sources is merged into the half of their bytes that have it so. That is more than this map wants, so
  /// the maps of the other channels find the same instructions: n registers take n log n in all.
  /// No byte moves out of its `reach` bytes.
  std::optional<Reg> by_exchanging(const ByteMap& map, const SourceList& sources, int reach) {
    const int bit = power_at_most(shared_bits(map, reach));
    if (bit == 0) return std::nullopt;
    const int wanted = std::ranges::find_if(map, &Pick::is_byte)->byte() & bit;
    std::array<Reg, widest_register> sorted{};
    for (int i = 0; i < sources.count(); ++i) sorted[i] = sources[i];
    std::sort(sorted.begin(), sorted.begin() + sources.count());
    ByteMap rest = map;
    for (int first = 0; first + 1 < sources.count(); first += 2) {
      ByteMap half;
      for (int i = 0; i < width_; ++i)
        half[i] = {sorted[first + ((i & bit) != 0 ? 1 : 0)], (i & ~bit) | wanted};
      const Reg merged = solve(half);
      for (int i = 0; i < width_; ++i) {
        if (map[i].reg() == sorted[first]) rest[i] = {merged, map[i].byte() & ~bit};
        if (map[i].reg() == sorted[first + 1]) rest[i] = {merged, map[i].byte() | bit};
      }
    }
    return solve(rest);
  }

  /// Sources that have nothing but zeros besides the wanted bytes are packed into one within their lanes, so
  /// that only that one has to cross them.
  std::optional<Reg> by_packing_first(const ByteMap& map, const SourceList& sources) {
    LaneMap packed{};
    int size = 0;
    for (int source = 0; source < sources.count(); ++source) {
      const std::uint64_t wanted = bytes_wanted(map, sources[source]);
      const auto in_lane = static_cast<std::uint16_t>(wanted | wanted >> 16U | wanted >> 32U | wanted >> 48U);
      if (std::popcount(wanted | (*selector_)[sources[source]].zeros) < width_ ||
          std::popcount(in_lane) > std::min(lane_size / 2, lane_size - size))
        return std::nullopt;
      for (unsigned rest = in_lane; rest != 0; rest &= rest - 1)
        packed[size++] = {sources[source], std::countr_zero(rest)};
    }
    if (takes_one_permute(map, sources)) return std::nullopt;
    const Reg all = solve(packed);
    ByteMap rest = map;
    for (int i = 0; i < width_; ++i) {
      if (!map[i].is_byte()) continue;
      const auto place =
          std::ranges::find(packed, Pick(map[i].reg(), map[i].byte() % lane_size)) - packed.begin();
      rest[i] = {all, (map[i].byte() & -lane_size) + static_cast<int>(place)};
    }
    return SourceList(rest)[0] == sources[0] ? std::nullopt
                                             : std::optional(shuffle(*selector_, rest, width_));
  }

  /// Where a byte of a plane lies among three that are interleaved, from the plane's first.
  static int spread(int byte, int unit) { return 3 * (byte & -unit) + byte % unit; }

  /// Whether the first `size` bytes interleave consecutive units of three registers.
  [[nodiscard]] bool has_triples(std::span<const Pick> map, int size, int unit) const {
    const std::array regs{map[0].reg(), map[unit].reg(), map[2 * unit].reg()};
    if (regs[0] == regs[1] || regs[1] == regs[2] || regs[2] == regs[0] || !blends(*selector_, unit))
      return false;
    for (int i = 0; i < size; ++i) {
      const int first = i / unit % 3 * unit;
      if (!map[i].is_byte() || map[i].reg() != map[first].reg() ||
          spread(map[i].byte(), unit) - spread(map[first].byte(), unit) != i - first)
        return false;
    }
    return true;
  }

  /// Each plane of triples is shuffled so that every unit is where one of the three results wants it, which
  /// leaves them only blends.
  template <class Map>
  std::optional<Reg> by_spreading_planes(const Map& map, int size, int unit) {
    if (!has_triples(map, size, unit)) return std::nullopt;
    Map blended{};
    for (int model = 0; model < 3 * unit; model += unit) {
      Map places{};
      const int shift = model - spread(map[model].byte(), unit);
      for (int byte = 0; byte < size; ++byte)
        places[(spread(byte, unit) + shift) & (size - 1)] = {map[model].reg(), byte};
      const Reg plane = solve(places);
      for (int i = model; i < size; i += (i + 1) % unit == 0 ? 2 * unit + 1 : 1) blended[i] = {plane, i};
    }
    return solve(blended);
  }

  /// If both lanes of the result are the same shuffle of different lanes of the sources, those are first
  /// put side by side, for all the channels that want them.
  std::optional<Reg> by_pairing_lanes(const ByteMap& map, const SourceList& sources) {
    if (width_ != 2 * lane_size) return std::nullopt;
    for (int i = 0; i < lane_size; ++i) {
      const Pick low = map[i];
      const Pick high = map[lane_size + i];
      if (low.is_byte() && high.is_byte() ? (low.byte() ^ high.byte()) % lane_size != 0 : low != high)
        return std::nullopt;
    }
    LaneMap lane{};
    for (int i = 0; i < lane_size; ++i) {
      lane[i] = map[i];
      if (!map[i].is_byte()) continue;
      ByteMap pair;
      for (int b = 0; b < width_; ++b) {
        const Pick from = map[(b & lane_size) + i];
        pair[b] = {from.reg(), (from.byte() & lane_size) + b % lane_size};
      }
      lane[i] = {solve(pair), map[i].byte() % lane_size};
    }
    // Three pairs of three sources are no better than blending those first.
    if (sources.count() == 3 && SourceList(lane).count() > 2) return std::nullopt;
    return solve(lane);
  }

  [[nodiscard]] bool permutes_in(const ByteMap& map, int unit) const {
    return selector_->has(Native::permute_pair, integer_lane(unit, false)) && in_units(map, unit).has_value();
  }

  /// Dwords that have different places in their sources, as the channels of packed triples do, are blended
  /// where they are and then permuted once.
  std::optional<Reg> by_blending_first(const ByteMap& map, const SourceList& sources) {
    const std::optional<ByteMap> units = width_ == 32 ? in_units(map, 4) : std::nullopt;
    if (!units) return std::nullopt;
    std::array<int, lane_size> dwords{};
    ByteMap places{};
    for (int i = 0; i < width_ / 4; ++i) {
      const Pick pick = (*units)[i];
      dwords[i] = pick.is_byte() ? pick.byte() / 4 : -1;
      if (pick == Pick::zero() || (pick.is_byte() && !places[dwords[i]].merge(pick))) return std::nullopt;
    }
    return permute_dwords(blend_dwords(places, sources), dwords);
  }

  std::optional<Reg> by_blending_in_place(const ByteMap& map, const SourceList& sources) {
    const std::optional<ByteMap> units = width_ == 32 ? in_units(map, 4) : std::nullopt;
    for (int i = 0; units && i < width_ / 4; ++i) {
      if ((*units)[i] != Pick::any() && (!(*units)[i].is_byte() || (*units)[i].byte() != 4 * i))
        return std::nullopt;
    }
    return units ? std::optional(blend_dwords(*units, sources)) : std::nullopt;
  }

  /// Dword i from the same place in the register of `units[i]`.
  Reg blend_dwords(const ByteMap& units, const SourceList& sources) {
    Vec merged = vec(sources[0]).as(Lane::u32);
    for (int source = 1; source < sources.count(); ++source) {
      const auto chosen =
          static_cast<int>(where(units, [&](Pick pick) { return pick.reg() == sources[source]; }));
      merged = native(Native::blend_by_immediate, merged, vec(sources[source]), chosen);
    }
    return merged.reg;
  }

  /// With `onto`, only the bytes that `map` asks for are written over it.
  std::optional<Reg> by_permute(const ByteMap& map, const SourceList& sources, Reg onto = no_reg,
                                int largest_unit = 4) {
    if (sources.count() > 2) return std::nullopt;
    const Reg last = sources[sources.count() - 1];
    if (const std::optional<ByteMap> halves = width_ == 32 ? in_units(map, lane_size) : std::nullopt) {
      const auto choice = [&](Pick pick) {
        return pick.is_byte() ? 2 * sources.position(pick.reg()) + pick.byte() / lane_size : 8;
      };
      if (sources.count() == 2 && (*halves)[0].byte() == 0 && (*halves)[1].byte() == lane_size) {
        return native(Native::blend_by_immediate, vec(sources[0]).as(Lane::u32), vec(last), 0xF0).reg;
      }
      return native(Native::permute_halves, vec(sources[0]), vec(last),
                    choice((*halves)[0]) | choice((*halves)[1]) << 4)
          .reg;
    }
    const Native opcode = sources.count() == 1 ? Native::permute : Native::permute_pair;
    for (int unit = 4; unit >= 1; unit /= 2) {
      const Lane lane = integer_lane(unit, false);
      const std::optional<ByteMap> units =
          selector_->has(opcode, lane) && unit <= largest_unit ? in_units(map, unit) : std::nullopt;
      if (!units) continue;
      Bytes indices{};
      std::uint64_t kept = ~std::uint64_t{0};
      for (int i = 0; i < width_ / unit; ++i) {
        const Pick pick = (*units)[i];
        if (pick.is_byte())
          indices[i * unit] =
              static_cast<std::uint8_t>((sources.position(pick.reg()) * width_ + pick.byte()) / unit);
        if (onto != no_reg && !pick.is_byte()) kept &= ~(std::uint64_t{1} << i);
        if (pick == Pick::zero()) kept &= ~(std::uint64_t{1} << i);
      }
      if (~kept != 0 && !selector_->has_masks()) continue;
      const Reg control = selector_->constant(indices);
      return selector_
          ->native(opcode, lane,
                   {.tied = sources.count() == 2 ? sources[0] : onto,
                    .a = control,
                    .b = last,
                    .mask = ~kept != 0 ? selector_->mask_constant(kept) : no_reg})
          .reg;
    }
    return std::nullopt;
  }

  Reg by_halving(const ByteMap& map, const SourceList& sources) {
    const auto is_second = [&](Pick pick) {
      return pick.is_byte() && sources.position(pick.reg()) >= (sources.count() + 1) / 2;
    };
    std::array<ByteMap, 2> parts{};
    for (int i = 0; i < width_; ++i) parts[is_second(map[i]) ? 1 : 0][i] = map[i];
    const Reg first = solve(parts[0]);
    if (sources.count() == 3) {
      const int unit = permutes_in(map, 4) ? 4 : permutes_in(map, 2) ? 2 : 1;
      return *by_permute(parts[1], SourceList(parts[1]), first, unit);
    }
    return selector_
        ->native(Native::blend_by_mask, Lane::u8,
                 {.a = first, .b = solve(parts[1]), .mask = selector_->mask_constant(where(map, is_second))})
        .reg;
  }

  /// For a map that stays within lanes but differs between them.
  Reg by_byte_shuffles(const ByteMap& map, const SourceList& sources) {
    Vec merged = selector_->splat(Lane::u8, 0);
    for (int source = 0; source < sources.count(); ++source) {
      Bytes indices{};
      for (int i = 0; i < width_; ++i)
        indices[i] = map[i].reg() == sources[source] ? map[i].byte() % lane_size : 0x80;
      merged =
          merged | native(Native::shuffle_bytes, vec(sources[source]), vec(selector_->constant(indices)));
    }
    return merged.reg;
  }

  Reg permute_dwords(Reg source, const std::array<int, lane_size>& dwords) {
    Bytes indices{};
    bool moves = false;
    for (int i = 0; i < width_ / 4; ++i) {
      indices[4 * i] = static_cast<std::uint8_t>(dwords[i] < 0 ? i : dwords[i]);
      moves |= indices[4 * i] != i;
    }
    return moves ? selector_
                       ->native(Native::permute, Lane::u32, {.a = selector_->constant(indices), .b = source})
                       .reg
                 : source;
  }

  /// If each half of the result draws on one half of the sources, both are built in every lane and then
  /// joined. The register that is stored next is usually the two that are left.
  std::optional<Reg> by_joining_lanes(const ByteMap& map) {
    if (width_ != 2 * lane_size) return std::nullopt;
    std::array<LaneMap, 2> halves{};
    std::array<int, 2> from{-1, -1};
    for (int i = 0; i < width_; ++i) {
      const Pick pick = map[i];
      halves[i / lane_size][i % lane_size] =
          pick.is_byte() ? Pick(pick.reg(), pick.byte() % lane_size) : pick;
      if (pick.is_byte() &&
          std::exchange(from[i / lane_size], pick.byte() / lane_size) == 1 - pick.byte() / lane_size)
        return std::nullopt;
    }
    if (from[0] < 0 || from[1] < 0) return std::nullopt;
    const Reg low = solve(halves[0]);
    return native(Native::permute_halves, vec(low), vec(solve(halves[1])), from[0] | (2 + from[1]) << 4).reg;
  }

  /// Builds each dword in the lane that its bytes are in, then moves the dwords.
  std::optional<Reg> by_permuting_last(const ByteMap& map) {
    ByteMap built{};
    std::array<int, 4> filled{};
    std::array<int, lane_size> dwords{};
    for (int dword = 0; dword < width_ / 4; ++dword) {
      const std::span<const Pick> wanted = std::span(map).subspan(4 * dword, 4);
      dwords[dword] = -1;
      if (std::ranges::count(wanted, Pick::any()) == 4) continue;
      const auto first = std::ranges::find_if(wanted, &Pick::is_byte);
      const int lane = (first == wanted.end() ? 4 * dword : first->byte()) / lane_size;
      if (std::ranges::any_of(wanted,
                              [&](Pick pick) { return pick.is_byte() && pick.byte() / lane_size != lane; }))
        return std::nullopt;
      int slot = 0;
      while (slot < filled[lane] &&
             !std::ranges::equal(wanted, std::span(built).subspan(lane * lane_size + 4 * slot, 4)))
        ++slot;
      if (slot == 4) return std::nullopt;
      filled[lane] = std::max(filled[lane], slot + 1);
      std::ranges::copy(wanted, &built[lane * lane_size + 4 * slot]);
      dwords[dword] = 4 * lane + slot;
    }
    return permute_dwords(solve(built), dwords);
  }

  /// A bit for each byte of `source` that is wanted anywhere.
  [[nodiscard]] std::uint64_t bytes_wanted(const ByteMap& map, Reg source) const {
    std::uint64_t wanted = 0;
    for (int i = 0; i < width_; ++i) wanted |= map[i].reg() == source ? std::uint64_t{1} << map[i].byte() : 0;
    return wanted;
  }

  /// By lane of the result, a bit for each dword of `source` that it wants bytes of.
  [[nodiscard]] std::array<unsigned, 4> dwords_wanted(const ByteMap& map, Reg source) const {
    std::array<unsigned, 4> wanted{};
    for (int i = 0; i < width_; ++i) {
      if (map[i].reg() == source) wanted[i / lane_size] |= 1U << (map[i].byte() / 4);
    }
    return wanted;
  }

  /// Whether one permute of dwords brings every byte to its lane, along with other channels that can share
  /// it.
  [[nodiscard]] bool takes_one_permute(const ByteMap& map, const SourceList& sources) const {
    if (sources.count() != 1) return false;
    unsigned all = 0;
    for (const unsigned dwords : dwords_wanted(map, sources[0])) {
      if (std::popcount(dwords) > 4) return false;
      all |= dwords;
    }
    return std::popcount(bytes_wanted(map, sources[0])) < 4 * std::popcount(all);
  }

  /// Brings each dword to the lanes that want bytes of it, four to a lane at a time.
  Reg by_permuting_first(const ByteMap& map, const SourceList& sources) {
    const bool moves_dwords = in_units(map, 4).has_value();
    ByteMap local = map;
    for (int source = 0; source < sources.count(); ++source) {
      std::array<unsigned, 4> wanted = dwords_wanted(map, sources[source]);
      while (wanted != std::array<unsigned, 4>{}) {
        std::array<int, lane_size> dwords{};
        dwords.fill(-1);
        // A dword goes straight to where it is wanted, if it can, which leaves only a blend to do.
        for (const bool is_direct : {true, false}) {
          for (int slot = 0; slot < width_ / 4; ++slot) {
            unsigned& rest = wanted[slot / 4];
            const Pick pick = map[4 * slot];
            const int dword = !is_direct                                      ? std::countr_zero(rest)
                              : pick.reg() == sources[source] && moves_dwords ? pick.byte() / 4
                                                                              : 32;
            if (dwords[slot] >= 0 || dword == 32 || (rest >> dword & 1U) == 0) continue;
            dwords[slot] = dword;
            rest &= ~(1U << dword);
          }
        }
        const Reg near = permute_dwords(sources[source], dwords);
        for (int i = 0; i < width_; ++i) {
          for (int slot = i / lane_size * 4; slot < i / lane_size * 4 + 4; ++slot) {
            if (map[i].reg() == sources[source] && map[i].byte() / 4 == dwords[slot])
              local[i] = Pick(near, 4 * slot + map[i].byte() % 4);
          }
        }
      }
    }
    return solve(local);
  }

  Selector* selector_;
  int width_;
};

}  // namespace

Reg shuffle(Selector& selector, const ByteMap& map, int size) {
  int in_place = 0;
  while (in_place < size && map[in_place] == Pick(map[0].reg(), in_place)) ++in_place;
  if (in_place == size) return map[0].reg();
  if (size > lane_size) return Shuffler(selector).solve(map);
  LaneMap lane;
  std::copy_n(map.begin(), lane_size, lane.begin());
  return Shuffler(selector).solve(lane);
}

}  // namespace loopsmith::x86
