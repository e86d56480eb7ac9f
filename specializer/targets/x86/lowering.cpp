#include "specializer/targets/x86/lowering.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace loopsmith::x86 {
namespace {

using Kind = Inst::Kind;

constexpr Whence zero = Whence::literal(0);

/// Neighbours in one row share a pointer, as long as the tail can afford to copy what lies between them.
void plan_streams(const ir::Program& program, Scratch<Stream>& streams) {
  constexpr int longest_reach = 256;
  Scratch<std::tuple<std::uint32_t, int, int>> loads;
  for (const ir::Node& node : program.nodes) {
    if (node.op == Op::load) loads.emplace_back(node.argument, node.dy(), node.dx());
  }
  std::ranges::sort(loads);
  streams.reserve(program.signature.arguments.size());
  for (const auto& [argument, dy, dx] : loads) {
    const int size = program.signature.arguments[argument].type.size();
    if (streams.empty() || streams.back().argument != argument || streams.back().dy != dy ||
        (dx - streams.back().dx) * size > longest_reach) {
      streams.push_back({.argument = argument, .dx = dx, .dy = dy, .loads = true});
    }
    streams.back().reach = dx - streams.back().dx;
    ++streams.back().taps;
  }
}

}  // namespace

Loop lower(const ir::Program& program) {
  const auto [main, rest] = choose_geometry(program);
  Selector selector(program.target, main.width);
  Loop& loop = selector.loop();
  loop.step = main.step;
  loop.short_step = rest.step;
  plan_streams(program, loop.streams);
  // Both bodies share one selector, and so their constants and invariants.
  Lowering::Accumulators accumulators(program.effects.size());
  Lowering(program, main, selector, accumulators).run();
  if (rest.step < main.step) Lowering(program, rest, selector, accumulators).run();
  return std::move(loop);
}

Lowering::Lowering(const ir::Program& program, const Geometry& geometry, Selector& selector,
                   Accumulators& accumulators)
    : program_(&program),
      geometry_(geometry),
      selector_(selector),
      accumulators_(&accumulators),
      views_(selector, geometry) {}

void Lowering::run() {
  values_.reserve(program_->nodes.size());
  for (const Node& node : program_->nodes) {
    selector_.set_origin(static_cast<ir::Ref>(values_.size()));
    values_.push_back(lower_node(node));
  }
  for (std::size_t i = 0; i < program_->effects.size(); ++i) {
    const ir::Effect& effect = program_->effects[i];
    selector_.set_origin(effect.value);
    program_->is_reduction(effect) ? reduce(effect, (*accumulators_)[i]) : store(effect);
  }
  // Last of all, so that they can be counted up in place.
  for (const Vec column : columns_) {
    assignments_.push_back(
        add_assignment(column.reg, (column + column.like(geometry_.step)).reg, Level::step));
  }
  const auto after_stores = [&](const Scratch<Reg>& assignments) {
    Scratch<Reg> effects = stores_;
    effects.insert(effects.end(), assignments.begin(), assignments.end());
    return effects;
  };
  Loop& loop = selector_.loop();
  (is_main() ? loop.body : loop.short_body) = after_stores(assignments_);
  if (has_tail()) loop.tail = after_stores(tail_assignments_);
}

std::uint32_t Lowering::stream_of(std::uint32_t argument, int dx, int dy) {
  constexpr std::size_t most_streams = 1024;
  Scratch<Stream>& streams = selector_.loop().streams;
  if (streams.size() > most_streams)
    throw Refusal{"it reads from more than " + std::to_string(most_streams) + " separate places"};
  const auto found = std::ranges::find_if(streams, [&](const Stream& stream) {
    return stream.argument == argument && stream.dy == dy && stream.dx <= dx &&
           dx <= stream.dx + stream.reach;
  });
  const auto position = static_cast<std::uint32_t>(found - streams.begin());
  if (found == streams.end()) streams.push_back({.argument = argument});
  return position;
}

Reg Lowering::add_store(std::uint32_t stream, int offset, int size, Reg value) {
  selector_.loop().streams[stream].stores = true;
  return selector_.add({.kind = Kind::store,
                        .size = static_cast<std::uint8_t>(size),
                        .immediate = offset,
                        .sources = {no_reg, no_reg, value, no_reg},
                        .id = stream,
                        .level = Level::step});
}

Reg Lowering::add_carried(Bank bank) {
  return selector_.add({.kind = Kind::carried,
                        .bank = bank,
                        .id = static_cast<std::uint32_t>(selector_.loop().insts.size()),
                        .level = Level::step});
}

Reg Lowering::add_assignment(Reg carried, Reg value, Level level) {
  return selector_.add(
      {.kind = Kind::assign,
       .immediate = static_cast<int>(level),
       .sources = {no_reg, no_reg, selector_.in_bank(selector_[carried].bank, value), no_reg},
       .id = carried,
       .level = level});
}

View Lowering::lower_node(const Node& node) {
  const int size = size_of(node.type.lane);
  const int channels = node.type.channels;
  switch (node.op) {
    case Op::constant:
    case Op::constants:
      return View::of(size, channels, [&](int c, int b) {
        const std::uint64_t bits = program_->constant_bits(node, c);
        return Whence::literal(node.type.lane == Lane::boolean ? -bits : bits >> (8 * b));
      });
    case Op::uniform: return scalar(Kind::uniform, size, Level::call, node.argument);
    case Op::table_limit:
      return scalar(Kind::table_limit, size, Level::call, node.argument, static_cast<int>(node.payload));
    case Op::row: return scalar(Kind::row, size, Level::row);
    case Op::column: return column(node);
    case Op::load: return load(node);
    case Op::gather:
    case Op::lookup: return look_up(node);
    case Op::swizzle:
      return View::of(view(node, 0).lane_size, channels,
                      [&](int c, int b) { return view(node, 0).at(node.source_channel(c), b); });
    case Op::combine: {
      int widest = 1;  // Masks may differ in size.
      for (int c = 0; c < channels; ++c) widest = std::max(widest, view(node, c).lane_size);
      return View::of(widest, channels,
                      [&](int c, int b) { return view(node, c).at(0, b % view(node, c).lane_size); });
    }
    case Op::bit_cast:
      return operand(node, 0).type.channels == channels ? view(node, 0)
                                                        : View{size, channels, view(node, 0).bytes};
    case Op::join:
      return View::of(size, channels,
                      [&](int c, int b) { return view(node, 2 * b / size).at(c, b % (size / 2)); });
    case Op::cast:
      return is_integer(node.type.lane) && is_integer(operand(node, 0).type.lane)
                 ? extended(node.operands[0], size)
                 : convert(node);
    case Op::to_int:
    case Op::round_int: return convert(node);
    case Op::saturate: return saturate(node);
    default: break;
  }
  if (const std::optional<View> selected = select_elements(node)) return *selected;
  if (const std::optional<View> pattern = column_pattern(node)) return *pattern;
  if (const std::optional<View> moved = move_bytes(node)) return *moved;
  if (const std::optional<View> shifted = shift_by_scalar(node)) return *shifted;
  if (const std::optional<View> product = multiply_halves(node)) return *product;
  if (const std::optional<View> product = scale_bytes(node)) return *product;
  return lanewise(node);
}

View Lowering::scalar(Kind kind, int size, Level level, std::uint32_t id, int immediate) {
  const Reg reg = selector_.add({.kind = kind,
                                 .bank = selector_.bank_for(Lane::u8),
                                 .size = static_cast<std::uint8_t>(size),
                                 .immediate = immediate,
                                 .id = id,
                                 .level = level});
  return views_.define({.lane_size = static_cast<std::uint8_t>(size), .full = false}, 1,
                       [&](int) { return reg; });
}

View Lowering::load(const Node& node) {
  const int shift = program_->signature.arguments[node.argument].x_shift;
  const int pitch = node.type.size();
  const std::uint32_t index = stream_of(node.argument, node.dx(), node.dy());
  const Stream stream = selector_.loop().streams[index];
  const int position = node.dx() - stream.dx;
  const Order order = views_.layouts().order_of([&](int e) { return (e >> shift) * pitch; });
  const auto at = [&](int distance) {
    // Only the tail's copies tell taps apart. Elsewhere, two that load the same bytes share them.
    const bool is_copied = has_tail() && !selector_.has_mask_registers();
    return views_.in_memory(node.type, order,
                            {.stream = index,
                             .offset = (position + distance) * pitch,
                             .extent = (geometry_.step >> shift) * pitch,
                             .level = Level::step,
                             .tap = static_cast<std::uint16_t>(is_copied ? position : 0)});
  };
  // A 64-byte load off its boundary takes two turns, so every other tap of a filter is made of its
  // neighbours.
  constexpr int fewest_taps = 5;
  if (geometry_.width < widest_register || pitch != 4 || geometry_.anchor != 4 || stream.taps < fewest_taps ||
      stream.taps != stream.reach + 1 || position % 2 == 0 || position == stream.reach)
    return at(0);
  const Layout layout = canonical(size_of(node.type.lane), node);
  const Registers left = in_layout(at(-1), layout);
  const Registers right = in_layout(at(1), layout);
  return views_.define(layout, node.type.channels, [&](int i) {
    return native(Native::shuffle_pair, vec(left, i, Lane::u32), vec(right, i, Lane::u32), 0b10'01'10'01).reg;
  });
}

View Lowering::column(const Node& node) {
  const Lane lane = node.type.lane;
  const Layout layout = canonical(size_of(lane), node);
  const Vec first{&selector_, add_carried(selector_.bank_for(lane)), lane};
  Vec start{&selector_, numbered(layout, 0, [](int e) { return e; }), lane};
  if (!is_main())
    start = start + vec(in_layout(scalar(Kind::main_elements, size_of(lane), Level::call), layout), 0, lane);
  selector_.loop().setup.push_back(add_assignment(first.reg, start.reg, Level::row));
  columns_.push_back(first);
  // Each register numbers its lanes as the first does, from the element in its lowest lane.
  const std::uint16_t* offsets = views_.layouts().offsets(layout.order);
  const Scratch<std::uint16_t> all(offsets, offsets + geometry_.step);
  return views_.define(layout, 1, [&](int i) {
    return (first + first.like(std::ranges::find(all, i * geometry_.width) - all.begin())).reg;
  });
}

/// The low bits of the column are the same in every step.
std::optional<View> Lowering::column_pattern(const Node& node) {
  if (node.op != Op::bit_and || operand(node, 0).op != Op::column || operand(node, 1).op != Op::constant)
    return std::nullopt;
  const std::uint64_t bits = operand(node, 1).payload;
  if (bits >= static_cast<std::uint64_t>(geometry_.step)) return std::nullopt;
  const Layout layout = canonical(size_of(node.type.lane), node);
  return views_.define(layout, 1,
                       [&](int i) { return numbered(layout, i, [&](std::uint64_t e) { return e & bits; }); });
}

/// Shifts, masks and merges of whole bytes are views.
std::optional<View> Lowering::move_bytes(const Node& node) {
  if (!is_integer(node.type.lane) || node.op == Op::select) return std::nullopt;
  const int size = size_of(node.type.lane);
  const int channels = node.type.channels;
  const View& a = view(node, 0);
  if (node.op == Op::byte_swap)
    return View::of(size, channels, [&](int c, int b) { return a.at(c, size - 1 - b); });
  if (node.arity() != 2) return std::nullopt;

  const View& other = view(node, 1);
  const auto every_byte = [&](auto predicate) {
    for (int i = 0; i < size * channels; ++i) {
      if (!predicate(i / size, i % size)) return false;
    }
    return true;
  };
  if (node.op == Op::bit_and && every_byte([&](int c, int b) {
        return other.at(c, b) == zero || other.at(c, b) == Whence::literal(0xFF);
      })) {
    return View::of(size, channels, [&](int c, int b) { return other.at(c, b) == zero ? zero : a.at(c, b); });
  }
  const auto is_zero = [&](int i, int c, int b) {
    return view(node, i).at(c, b) == zero || 8 * b >= operand(node, i).significant_bits;
  };
  if ((node.op == Op::bit_or || node.op == Op::add) &&
      every_byte([&](int c, int b) { return is_zero(0, c, b) || is_zero(1, c, b); })) {
    return View::of(size, channels, [&](int c, int b) {
      return !is_zero(0, c, b) ? a.at(c, b) : !is_zero(1, c, b) ? other.at(c, b) : zero;
    });
  }

  if (operand(node, 1).op != Op::constant) return std::nullopt;
  const std::uint64_t amount = operand(node, 1).payload;
  int left = 0;
  if (node.op == Op::mul && std::has_single_bit(amount)) left = std::countr_zero(amount);
  if (node.op == Op::rotl) left = static_cast<int>(amount);
  if (node.op == Op::shr && !operand(node, 0).may_be_negative()) left = -static_cast<int>(amount);
  if (left == 0 || left % 8 != 0) return std::nullopt;
  return View::of(size, channels, [&](int c, int b) {
    const int from = b - left / 8;
    return node.op == Op::rotl        ? a.at(c, (from + size) % size)
           : from >= 0 && from < size ? a.at(c, from)
                                      : zero;
  });
}

/// Every tier can shift all lanes by one run-time count.
std::optional<View> Lowering::shift_by_scalar(const Node& node) {
  if (node.op != Op::shl && node.op != Op::shr) return std::nullopt;
  const Lane lane = choose_lane(node);
  const View& count = view(node, 1);
  const Native opcode = node.op == Op::shl ? Native::shl_by_scalar : Native::shr_by_scalar;
  const Lane shifted = size_of(lane) == 1 && (node.op == Op::shl || lane == Lane::u8) ? Lane::u16 : lane;
  if (operand(node, 1).varying || operand(node, 1).is_constant() || selector_.has(node.op, lane) ||
      !selector_.has(opcode, shifted)) {
    return std::nullopt;
  }
  for (int i = count.lane_size; i < count.lane_size * count.channels; ++i) {
    if (count.bytes[i] != count.bytes[i % count.lane_size]) return std::nullopt;
  }
  const Vec amount{&selector_, views_.in_sequence(count.resized(8), 0, 8), shifted};
  const Layout layout = canonical(size_of(lane), node);
  const Registers source = views_.in_layout(view(node, 0), layout);
  const Registers counts = views_.in_layout(view(node, 1), layout);
  return views_.define(layout, count.channels, [&](int i) {
    const Vec words = native(opcode, vec(source, i, shifted), amount).as(lane);
    // Bytes are shifted as words; the bits that crossed over are those that a shift of all ones clears.
    return (shifted == lane ? words : words & apply(node.op, words.like(0xFF), vec(counts, i, lane))).reg;
  });
}

/// A 64-bit product of 32-bit numbers is one instruction, which ignores the upper halves.
std::optional<View> Lowering::multiply_halves(const Node& node) {
  if (node.op != Op::mul || !is_integer(node.type.lane) || size_of(node.type.lane) != 8) return std::nullopt;
  const auto is_dword = [&](int i) {
    return operand(node, i).op == Op::cast && operand(operand(node, i), 0).type.lane == Lane::i32;
  };
  const auto fits = [&](int i, Lane lane) {
    const Node& x = operand(node, i);
    if (lane == Lane::u64) return x.significant_bits <= 32;
    return x.significant_bits < 32 || is_dword(i) || (x.op == Op::constant && ~x.payload <= INT32_MAX);
  };
  for (const Lane lane : {Lane::u64, Lane::i64}) {
    if (!fits(0, lane) || !fits(1, lane) || !selector_.has(Native::mul_even, lane)) continue;
    const Layout layout = canonical(8, node);
    const auto low_half = [&](int i) {
      return in_layout((is_dword(i) ? view(operand(node, i), 0) : view(node, i).resized(4)).resized(8, {}),
                       layout);
    };
    const Registers a = low_half(0);
    const Registers b = low_half(1);
    return views_.define(layout, node.type.channels, [&](int i) {
      return native(Native::mul_even, vec(a, i, lane), vec(b, i, lane)).reg;
    });
  }
  return std::nullopt;
}

/// Bytes that are the low or the high halves of words are extended and scaled by one multiply-add.
std::optional<View> Lowering::scale_bytes(const Node& node) {
  const bool negates =
      node.op == Op::sub && operand(node, 0).op == Op::constant && operand(node, 0).payload == 0;
  if (!negates && (node.op != Op::mul || operand(node, 1).op != Op::constant)) return std::nullopt;
  const Node& scaled = operand(node, negates ? 1 : 0);
  const std::int64_t factor = negates ? -1 : ir::sign_extended(Lane::i16, operand(node, 1).payload);
  if (size_of(node.type.lane) != 2 || !node.varying || factor < INT8_MIN || factor > INT8_MAX ||
      scaled.op != Op::cast || operand(scaled, 0).type.lane != Lane::u8 ||
      !selector_.has(Op::dot_bytes, Lane::u16)) {
    return std::nullopt;
  }
  const Layout layout = canonical(2, node);
  Scratch<Reg> products;
  for (int i = 0; i < layout.registers(); ++i) {
    for (int half = 0; half < 2 && std::ssize(products) == i; ++half) {
      const View placed = View::of(2, node.type.channels, [&](int c, int b) {
        return b == half ? view(scaled, 0).at(c, 0) : Whence{};
      });
      if (const std::optional<Reg> words = views_.find(placed, layout, i)) {
        const Vec bytes{&selector_, *words, Lane::u16};
        products.push_back(apply(Op::dot_bytes, bytes, bytes.like((factor & 0xFF) << (8 * half))).reg);
      }
    }
    if (std::ssize(products) == i) return std::nullopt;
  }
  return views_.define(layout, node.type.channels, [&](int i) { return products[i]; });
}

/// One channel of a wider element is worked on where it is, unless gathering it up saves registers for long.
Layout Lowering::choose_layout(const Node& node, int lane_size) {
  const Layout usual = canonical(lane_size, node);
  std::optional<Layout> shared;
  for (int i = 0; i < node.arity(); ++i) {
    if (!operand(node, i).varying) continue;
    const std::optional<Layout> own =
        view(node, i).lane_size == lane_size ? views_.sparse_layout(view(node, i)) : std::nullopt;
    const int allowed = (operand(node, i).op == Op::swizzle ? 4 : 1) * usual.registers();
    if (!own || own->registers() > allowed || (shared && *shared != *own)) return usual;
    shared = own;
  }
  return shared.value_or(usual);
}

/// Numbers that are not negative can be read with either signedness, so take the one that has an instruction.
Lane Lowering::choose_lane(const Node& node) const {
  const Lane lane = operand(node, node.arity() - 1).type.lane;
  if (!is_integer(lane)) return lane;
  const auto is_small = [&](int i) { return operand(node, i).significant_bits < ir::width_of(lane); };
  switch (node.op) {
    case Op::shr: return is_small(0) ? ir::unsigned_of(lane) : lane;
    case Op::lt: return is_small(0) && is_small(1) ? ir::signed_of(lane) : lane;
    case Op::abs_diff:
    case Op::average: return is_small(0) && is_small(1) ? ir::unsigned_of(lane) : lane;
    case Op::min:
    case Op::max:
    case Op::mul_high:
      if (!is_small(0) || !is_small(1) || selector_.has(node.op, lane)) return lane;
      return integer_lane(size_of(lane), node.op == Op::mul_high ? size_of(lane) == 2 : size_of(lane) > 1);
    default: return lane;
  }
}

View Lowering::lanewise(const Node& node) {
  const int arity = node.arity();
  Lane lane = choose_lane(node);
  if (lane == Lane::f16) lane = Lane::u16;
  if (lane == Lane::boolean) lane = integer_lane(node.mask_size(), false);
  const Layout layout = choose_layout(node, size_of(lane));
  std::array<Registers, 3> in{};
  for (int i = 0; i < arity; ++i) {
    View& own = view(node, i);
    in[i] = own.lane_size == size_of(lane) ? views_.in_layout(own, layout)
                                           : in_layout(mask_view(node.operands[i], size_of(lane)), layout);
  }
  const View made = views_.define(layout, node.type.channels, [&](int i) {
    const auto source = [&](int n) { return n < arity ? vec(in[n], i, lane) : Vec{}; };
    return (node.op == Op::select ? select(source(0), source(1), source(2))
                                  : selector_.apply(node.op, source(0), source(1), source(2)))
        .reg;
  });
  note_zeros(node, made);
  return made;
}

void Lowering::note_zeros(const Node& node, const View& made) {
  const Layout& layout = made.ready_layout;
  const int size = layout.lane_size;
  const int used = (node.significant_bits + 7) / 8;
  if (!is_integer(node.type.lane) || used >= size) return;
  const std::uint64_t lane = (std::uint64_t{1} << size) - (std::uint64_t{1} << used);
  const int width = geometry_.width;
  if (layout.full) {
    const std::uint64_t lanes =
        lane * (~std::uint64_t{0} / ((std::uint64_t{1} << size) - 1)) >> (widest_register - width);
    const int groups = std::min<int>(layout.groups, made.channels);
    for (int i = 0; i < groups * layout.per_group; ++i)
      selector_.note_zeros(views_.reg(made.ready, i), lanes);
    return;
  }
  for (int e = 0; e < geometry_.step; ++e) {
    for (int c = 0; c < made.channels; ++c) {
      const int at = views_.layouts().offsets(layout.order)[e] + layout.channel[c];
      selector_.note_zeros(views_.reg(made.ready, at / width), lane << (at % width));
    }
  }
}

void Lowering::store(const ir::Effect& effect) {
  const std::uint32_t stream = stream_of(effect.argument);
  const int total = geometry_.step * (*program_)[effect.value].type.size();
  for (int offset = 0, size = geometry_.width; offset < total; offset += size) {
    while (offset + size > total) size /= 2;
    const Reg value = views_.in_sequence(values_[effect.value], offset, size);
    stores_.push_back(add_store(stream, offset, size, value));
  }
}

}  // namespace loopsmith::x86
