#include "specializer/targets/arm64/writer.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "specializer/vector/sequence.hpp"

namespace loopsmith::arm64 {
namespace {

constexpr unsigned x16 = 16;
constexpr unsigned x17 = 17;
constexpr unsigned frame_pointer = 29;
constexpr unsigned stack_pointer = 31;
constexpr unsigned zero_register = 31;
constexpr int frame_record = 16;
constexpr int code_alignment = 64;
constexpr int immediate_limit = 1 << 12;
constexpr Word shifted_by_12 = 1U << 22U;

constexpr Register general(unsigned number) { return {Bank::general, static_cast<std::uint8_t>(number)}; }

/// The top bit of an instruction on general registers says that they have 64 bits.
constexpr Word in_lane(Lane lane, Word word) { return size_of(lane) == 8 ? word : word & ~(1U << 31U); }

/// Of a comparison that CodeWriter::copy_if() takes: eq, mi, lt or lo. Its lowest bit negates it.
constexpr Word condition_code(Op op, Lane lane) {
  return op == Op::eq ? 0 : op == Op::sub ? 4 : is_signed(lane) ? 11 : 3;
}

}  // namespace

void Writer::begin(Workspace& workspace) {
  w_ = &workspace;
  words_.reserve(256);
  constants_ = new_label();
  tables_ = new_label();
  plan_lists();
}

void Writer::put(Word word) {
  // Every instruction that writes a register names it in the lowest bits.
  if (const unsigned written = word % 32; in_x17_ && (written == x17 || written == in_x17_->base))
    in_x17_.reset();
  words_.push_back(word);
}

void Writer::put_relative(Word word, Label label, int offset) {
  references_.push_back({words_.size(), label, offset});
  put(word);
}

void Writer::set(Register to, std::int64_t number) {
  const Word rest = number < 0 ? 0xFFFF : 0;
  const auto part = [&](unsigned i) { return static_cast<Word>(number >> (16 * i) & 0xFFFF); };
  put((number < 0 ? S::movn : S::movz) | (part(0) ^ rest) << 5U | to.number);
  for (unsigned i = 1; i < 4; ++i) {
    if (part(i) != rest) put(S::movk | i << 21U | part(i) << 5U | to.number);
  }
}

void Writer::add_number(unsigned to, unsigned from, int number) {
  const S op = number < 0 ? S::sub_number : S::add_number;
  const auto size = static_cast<Word>(std::abs(std::int64_t{number}));
  if (size >= immediate_limit * immediate_limit) {
    const unsigned held = from == x17 ? x16 : x17;
    set(general(held), number);
    return put(S::add_x | registers(to, from, held));
  }
  if (size >= immediate_limit)
    put(op | shifted_by_12 | size / immediate_limit << 10U | registers(to, std::exchange(from, to)));
  if (size % immediate_limit != 0 || to != from)
    put(op | size % immediate_limit << 10U | registers(to, from));
}

void Writer::point_to(unsigned to, const Address& appendix) {
  put_relative(S::adr | to, appendix.base == Address::Base::tables ? tables_ : constants_);
  if (!is_far_) return;
  put(S::add_number | shifted_by_12 | registers(to, to));
  put(S::add_number | registers(to, to));
}

unsigned Writer::base_of(Address& address) {
  switch (address.base) {
    case Address::Base::reg: return address.reg.number;
    case Address::Base::frame: return stack_pointer;
    case Address::Base::arguments: address.offset += frame_record; return frame_pointer;
    default: point_to(x17, address); return x17;
  }
}

unsigned Writer::offset_base(Address address) {
  const Place place{base_of(address), address.offset};
  // Where an index is added, register 31 is zero.
  if (place.offset == 0 && place.base != stack_pointer) return place.base;
  if (in_x17_ != place) add_number(x17, place.base, place.offset);
  if (place.base != x17) in_x17_ = place;
  return x17;
}

unsigned Writer::whole_address(const Address& address) {
  const unsigned base = offset_base(address);
  if (!address.index) return base;
  put(S::add_x | log2_of(address.scale) << 10U | registers(x16, base, address.index->number));
  return x16;
}

void Writer::take_address(Register to, const Address& address) {
  if (address.base == Address::Base::reg && !address.index)
    return add_number(to.number, address.reg.number, address.offset);
  copy(to, general(whole_address(address)));
}

/// Two whole registers that lie side by side in memory are one instruction.
bool Writer::pair_with_previous(bool loads, unsigned reg, unsigned base, int offset) {
  if (words_.size() <= block_ || offset % register_size != 0 || offset < register_size ||
      offset > 64 * register_size)
    return false;
  const Word before = offset / register_size - 1;
  const unsigned other = words_.back() % 32;
  if (other == reg ||
      words_.back() != ((loads ? S::ldr : S::str) | 0x0480'0000 | before << 10U | registers(other, base)))
    return false;
  words_.back() = (loads ? S::ldp : S::stp) | before << 15U | reg << 10U | registers(other, base);
  return true;
}

void Writer::access(bool loads, Register reg, Address address) {
  const auto scale = static_cast<Word>(log2_of(reg.size));
  const Word what =
      scale % 4 << 30U | scale / 4 << 23U | (reg.bank == Bank::general ? 0 : 1U << 26U) | reg.number;
  if (address.index && (address.scale == 1 || address.scale == reg.size)) {
    const unsigned base = offset_base(address);
    return put((loads ? S::ldr_indexed : S::str_indexed) | what | (address.scale > 1 ? 1U << 12U : 0) |
               registers(0, base, address.index->number));
  }
  unsigned base = address.index ? whole_address(address) : base_of(address);
  int offset = address.index ? 0 : address.offset;
  if (offset < 0 || offset % reg.size != 0 || offset / reg.size >= immediate_limit) {
    if (offset >= -256 && offset < 256)
      return put((loads ? S::ldur : S::stur) | what | (offset & 0x1FF) << 12 | registers(0, base));
    add_number(x16, std::exchange(base, x16), std::exchange(offset, 0));
  }
  if (reg.size == register_size && pair_with_previous(loads, reg.number, base, offset)) return;
  put((loads ? S::ldr : S::str) | what | offset / reg.size << 10 | registers(0, base));
}

void Writer::broadcast(Register to, const Address& from, int size) {
  if (size == register_size) return load(sized(to, size), from);
  put(S::ld1r | log2_of(size) << 10 | registers(to.number, whole_address(from)));
}

void Writer::insert(Register to, int at, const Address& from, int size) {
  const Word lane = size == 8 ? 0x8400 : size / 2 << 14;
  put(S::ld1_lane | lane | at / 8 << 30 | at % 8 << 10 | registers(to.number, whole_address(from)));
}

void Writer::join(Register low, Register high, int size) {
  put(word_of(A::zip1, {size}) | registers(low.number, low.number, high.number));
}

void Writer::copy(Register to, Register from) {
  const bool is_wide = to.size >= 8;
  if (to.bank == Bank::general && from.bank == Bank::general) {
    put((is_wide ? S::mov : S::mov_w) | registers(to.number, 0, from.number));
  } else if (to.bank == Bank::general) {
    put((is_wide ? S::fmov_to_x : S::fmov_to_w) | registers(to.number, from.number));
  } else if (from.bank == Bank::general) {
    put((is_wide ? S::fmov_to_d : S::fmov_to_s) | registers(to.number, from.number));
  } else if (to.number != from.number) {
    put(word_of(A::orr, {}) | registers(to.number, from.number, from.number));
  }
}

void Writer::load_constant(Register to, std::uint32_t constant) {
  if (are_equal(w_->loop.constants[constant], {})) return clear(to);
  const int offset = w_->pool.offset_of(constant, register_size);
  is_far_ ? load(sized(to, register_size), Address::in(Address::Base::constants, offset))
          : put_relative(S::ldr_literal | to.number, constants_, offset);
}

void Writer::write_native(SequenceEmitter& sequence, Reg reg) {
  Inst inst = w_->loop[reg];
  if (inst.kind != Inst::Kind::native) return write_structure(reg);
  auto& [tied, a, b, unused] = inst.sources;
  auto word = static_cast<Word>(inst.immediate);
  // A selection can overwrite any of its three sources.
  if (const Reg target = sequence.target_of(reg); inst.is(A::bsl)) {
    const auto merit = [&](Reg source) { return source == target ? 2 : sequence.dies(source) ? 1 : 0; };
    if (merit(b) > merit(tied) && merit(b) >= merit(a)) {
      word = word_of(A::bit, {});
      std::swap(tied, b);
    } else if (merit(a) > merit(tied)) {
      word = word_of(A::bif, {});
      inst.sources = {a, b, tied, no_reg};
    }
  }
  const unsigned n = sequence.read(a).number;
  const unsigned m = b == no_reg ? 0 : sequence.read(b).number;
  const std::optional<Register> listed = place_in_list(sequence, reg, tied);
  put(word | registers((listed ? *listed : sequence.destination(reg, inst, tied)).number, n, m));
}

unsigned Writer::in_register(Scalar scalar) {
  if (scalar.reg) return scalar.reg->number;
  set(general(x17), scalar.number);
  return x17;
}

void Writer::compare(Register a, Scalar b, Lane lane) {
  if (!b.reg && b.number >= 0 && b.number < immediate_limit)
    return put(in_lane(lane, S::cmp_number | b.number << 10 | registers(0, a.number)));
  put(in_lane(lane, S::cmp | registers(0, a.number, in_register(b))));
}

void Writer::compute_in(Lane lane, Op op, Register to, Register a, Scalar b) {
  if (op == Op::cast) {
    const int size = size_of(lane);
    if (lane == Lane::u32) return copy(sized(to, size), a);
    const S extension = !is_signed(lane) ? (size == 1 ? S::uxtb : S::uxth)
                        : size == 1      ? S::sxtb
                        : size == 2      ? S::sxth
                                         : S::sxtw;
    return put(extension | registers(to.number, a.number));
  }
  if (!b.reg && lane == Lane::u64) {
    if (op == Op::add || op == Op::sub)
      return add_number(to.number, a.number, op == Op::add ? b.number : -b.number);
    if (op == Op::mul && b.number > 0 && std::has_single_bit(static_cast<unsigned>(b.number)))
      return compute(Op::shl, to, a, log2_of(b.number));
    if (op == Op::shr) return put(S::lsr_number | registers(to.number, a.number, b.number));
  }
  if (!b.reg && op == Op::mul && b.number == -1)
    return put(in_lane(lane, S::sub_x | registers(to.number, zero_register, a.number)));
  if (!b.reg && op == Op::shl)
    return put(in_lane(lane, S::add_x | b.number << 10 | registers(to.number, zero_register, a.number)));
  if (op == Op::lt) {
    compare(a, b);
    return put(S::csetm_below | to.number);
  }
  const unsigned other = in_register(op == Op::rotl ? -b.number & (ir::width_of(lane) - 1) : b);
  const auto write = [&](S row) { put(in_lane(lane, row | registers(to.number, a.number, other))); };
  switch (op) {
    case Op::add: return write(S::add_x);
    case Op::sub: return write(S::sub_x);
    case Op::mul: return write(S::mul_x);
    case Op::div: return write(S::udiv);
    case Op::bit_and: return write(S::and_x);
    case Op::bit_or: return write(S::orr_x);
    case Op::bit_xor: return write(S::eor_x);
    case Op::shl: return write(S::lsl);
    case Op::shr: return write(is_signed(lane) ? S::asr : S::lsr);
    case Op::rotl: return write(S::ror);
    default:  // min and max
      put(S::cmp | (op == Op::min ? registers(0, a.number, other) : registers(0, other, a.number)));
      put(S::csel | condition_code(Op::lt, lane) << 12U | registers(to.number, a.number, other));
  }
}

void Writer::copy_if(Lane lane, Op op, Register a, Scalar b, bool negates, Register to, Register from) {
  compare(a, b, lane);
  put(S::csel | (condition_code(op, lane) ^ (negates ? 1 : 0)) << 12U |
      registers(to.number, from.number, to.number));
}

Label Writer::new_label() {
  labels_.push_back(0);
  return static_cast<Label>(labels_.size() - 1);
}

void Writer::bind(Label label) {
  labels_[static_cast<std::size_t>(label)] = size();
  block_ = words_.size();
  in_x17_.reset();
}

void Writer::begin_main_loop() {
  constexpr std::size_t fetch_block = 32;
  while (size() % fetch_block != 0) put(S::nop | 0);
}

void Writer::branch(Word word, Word opposite, Label label) {
  if (!is_far_) return put_relative(word, label);
  put(opposite | 2U << 5U);
  jump(label);
}

void Writer::jump_if(Condition condition, Register a, Scalar b, Label label) {
  const Word if_zero = S::cbz | a.number;
  const Word unless_zero = S::cbnz | a.number;
  if (!b.reg && b.number == 0 && condition == Condition::equal) return branch(if_zero, unless_zero, label);
  if (!b.reg && b.number == 0 && condition == Condition::not_equal)
    return branch(unless_zero, if_zero, label);
  condition == Condition::disjoint ? put(S::tst | registers(0, a.number, in_register(b))) : compare(a, b);
  // By Condition: eq, ne, lo, hs, gt and eq. The lowest bit negates one.
  const Word code = std::array<Word, 6>{0, 1, 3, 2, 12, 0}[static_cast<std::size_t>(condition)];
  branch(S::b_if | code, S::b_if | (code ^ 1U), label);
}

void Writer::jump_if_none(Register mask, Register scratch, Label label) {
  put(S::fmov_to_x | registers(scratch.number, mask.number));
  put(S::upper_to_x | registers(x16, mask.number));
  put(S::orr_x | registers(scratch.number, scratch.number, x16));
  jump_if(Condition::equal, scratch, 0, label);
}

RegisterSet Writer::to_save(Bank bank) const {
  return (w_->allocator.used()[bank] | (bank == Bank::vector ? clobbered_ : 0)) & abi_->callee_saved[bank];
}

/// They lie below the frame record. Of a vector register, only the lower half is the caller's.
void Writer::save_or_restore(bool restores) {
  int offset = 0;
  for (const Bank bank : {Bank::general, Bank::vector}) {
    for (RegisterSet rest = to_save(bank); rest != 0; rest &= rest - 1)
      access(restores, {bank, static_cast<std::uint8_t>(std::countr_zero(rest))},
             Address::at(general(frame_pointer)) + (offset -= 8));
  }
}

void Writer::resolve(const Reference& reference) {
  const auto distance = static_cast<int>(labels_[static_cast<std::size_t>(reference.label)] -
                                         sizeof(Word) * reference.position) +
                        reference.offset;
  Word* word = &words_[reference.position];
  if (*word == static_cast<Word>(S::b)) {
    *word |= distance / 4 & 0x03FF'FFFF;
  } else if (is_far_) {
    if (distance >= immediate_limit * immediate_limit) throw Refusal{"it needs more than 16 MiB of code"};
    word[1] |= distance / immediate_limit << 10;
    word[2] |= distance % immediate_limit << 10;
  } else {
    if (std::abs(distance) >= 1 << 20) throw OutOfReach{};
    *word |= (distance / 4 & 0x7'FFFF) << 5;
  }
}

Code Writer::finish() {
  const int saved = 8 * (std::popcount(to_save(Bank::general)) + std::popcount(to_save(Bank::vector)));
  const int frame = rounded_up(slots_.size() + saved, 16);
  // The return address never leaves x30, so there is none on the stack to sign or to overwrite.
  save_or_restore(true);
  if (frame > 0) add_number(stack_pointer, frame_pointer, 0);
  put(S::pop_frame | 0);
  put(S::ret | 0);
  const std::size_t text_end = size();

  const auto is_used = [&](Label label) {
    return std::ranges::count(references_, label, &Reference::label) > 0;
  };
  const auto constants = static_cast<std::size_t>(rounded_up(static_cast<int>(text_end), register_size));
  const std::size_t constants_end = is_used(constants_) ? constants + w_->pool.bytes().size() : text_end;
  const auto tables = static_cast<std::size_t>(rounded_up(static_cast<int>(constants_end), code_alignment));
  labels_[static_cast<std::size_t>(constants_)] = constants;
  labels_[static_cast<std::size_t>(tables_)] = tables;
  for (const Reference& reference : references_) resolve(reference);

  put(S::bti | 0);
  put(S::push_frame | 0);
  add_number(frame_pointer, stack_pointer, 0);
  // Touching each page in turn keeps a large frame from stepping over the stack's guard page.
  constexpr int probe_step = immediate_limit - 16;
  for (int rest = frame; rest > 0; rest -= probe_step) {
    add_number(stack_pointer, stack_pointer, -std::min(rest, probe_step));
    if (rest > probe_step) store(Address::in(Address::Base::frame, 0), general(zero_register));
  }
  save_or_restore(false);

  // The prologue goes before the body, which stays at a boundary. Words of zero trap.
  const std::size_t prologue = size() - text_end;
  const auto start = static_cast<std::size_t>(rounded_up(static_cast<int>(prologue), code_alignment));
  Code code;
  code.entry = start - prologue;
  code.text_end = start + text_end;
  code.stack_bytes = frame_record + frame;
  const auto place = [&](std::size_t at, const void* from, std::size_t bytes) {
    code.bytes.resize(at + bytes);
    if (bytes > 0) std::memcpy(&code.bytes[at], from, bytes);
  };
  place(code.entry, &words_[text_end / sizeof(Word)], prologue);
  place(start, words_.data(), text_end);
  if (is_used(constants_)) place(start + constants, w_->pool.bytes().data(), w_->pool.bytes().size());
  if (is_used(tables_)) {
    place(start + tables, w_->loop.tables.data(), w_->loop.tables.size());
    place(code.bytes.size(), w_->program.data.data(), w_->program.data.size());
  }
  if (w_->trace != nullptr) w_->trace->shift(start);
  return code;
}

}  // namespace loopsmith::arm64
