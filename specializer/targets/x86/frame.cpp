#include "specializer/targets/x86/frame.hpp"

#include <algorithm>
#include <bit>

namespace loopsmith::x86 {
namespace {

constexpr int page_size = 4096;

}  // namespace

Xbyak::RegExp Frame::argument(const ParameterPlace& place) const {
  return frame_pointer + (2 * abi_->pointer_size + place.stack_offset);
}

template <class Visit>
int Frame::for_each_saved(const PerBank<RegisterSet>& used, Visit visit) const {
  int bytes = 0;
  for (const Bank bank : {Bank::general, Bank::vector}) {
    const int size = bank == Bank::general ? abi_->pointer_size : 16;
    for (RegisterSet rest = used[bank] & abi_->callee_saved[bank]; rest != 0; rest &= rest - 1) {
      bytes = rounded_up(bytes + size, size);
      visit(
          Register{bank, static_cast<std::uint8_t>(std::countr_zero(rest)), static_cast<std::uint8_t>(size)},
          Xbyak::util::ptr[frame_pointer - bytes]);
    }
  }
  return bytes;
}

int Frame::saved_bytes(const PerBank<RegisterSet>& used) const {
  return for_each_saved(used, [](Register, const Xbyak::Address&) {});
}

int Frame::reserved_bytes(const PerBank<RegisterSet>& used) const {
  return rounded_up(size() + std::max(anchored_, saved_bytes(used)), 16);
}

Xbyak::RegExp Frame::take_anchored(int size) {
  const int alignment = std::min(static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))), 16);
  anchored_ = rounded_up(std::max(anchored_, saved_bytes(abi_->callee_saved)) + size, alignment);
  return frame_pointer - anchored_;
}

void Frame::emit_prologue(Emitter& emitter, const PerBank<RegisterSet>& used) const {
  emitter.endbr();
  emitter.push(frame_pointer);
  emitter.mov(frame_pointer, stack_pointer);
  int bytes = reserved_bytes(used);
  // Touching each page in turn keeps a large frame from stepping over the stack's guard page.
  constexpr int probe_step = page_size - 2 * widest;
  for (; bytes > probe_step; bytes -= probe_step) {
    emitter.sub(stack_pointer, probe_step);
    emitter.mov(emitter.byte[stack_pointer], 0);
  }
  if (bytes > 0) emitter.sub(stack_pointer, bytes);
  // 32-bit callers promise no alignment.
  if (alignment() > 16 || word_size == 4) emitter.and_(stack_pointer, -alignment());
  for_each_saved(used, [&](Register reg, const Xbyak::Address& address) { emitter.store(address, reg); });
}

void Frame::emit_epilogue(Emitter& emitter, const PerBank<RegisterSet>& used) const {
  if (used[Bank::narrow] != 0) emitter.has(Feature::amd3dnow) ? emitter.femms() : emitter.emms();
  if (used[Bank::vector] != 0 && emitter.vex()) emitter.vzeroupper();
  for_each_saved(used, [&](Register reg, const Xbyak::Address& address) { emitter.load(reg, address); });
  emitter.leave();
  emitter.ret();
}

// The format is that of "x64 exception handling" in Microsoft's documentation. Its offsets only count up
// from a frame's base, so the base is declared to lie just below the saved registers.
void Frame::append_function_table(Code& code, const PerBank<RegisterSet>& used,
                                  std::size_t prologue_size) const {
  enum Operation { push = 0, allocate = 1, set_frame = 3, save = 4, save_xmm = 8 };
  constexpr int after_push = 5;
  constexpr int after_move = 8;
  const int base = rounded_up(saved_bytes(used), 16);
  const int end = static_cast<int>(std::min<std::size_t>(prologue_size, UINT8_MAX));

  std::vector<int> steps;  // Last first.
  const auto step = [&](int position, Operation operation, int detail) {
    steps.push_back(position | operation << 8 | detail << 12);
  };
  for_each_saved(used, [&](Register reg, const Xbyak::Address& address) {
    step(end, reg.bank == Bank::vector ? save_xmm : save, reg.number);
    steps.push_back((base + static_cast<int>(address.getDisp())) / reg.size);
  });
  step(after_move, set_frame, 0);
  step(after_move, allocate, 0);
  steps.push_back(base / 8);
  step(after_push, push, frame_pointer.getIdx());

  const auto append = [&](std::size_t value, int size) {
    for (int i = 0; i < size; ++i) code.bytes.push_back(static_cast<std::uint8_t>(value >> (8 * i)));
  };
  const auto align = [&] { code.bytes.resize(rounded_up(static_cast<int>(code.bytes.size()), 4)); };
  align();
  const std::size_t unwind_info = code.bytes.size();
  constexpr int version = 1;
  for (const int byte : {version, end, static_cast<int>(steps.size()), base | frame_pointer.getIdx()})
    append(byte, 1);
  for (const int each : steps) append(each, 2);
  align();
  for (const std::size_t offset : {code.entry, code.text_end, unwind_info}) append(offset, 4);
}

Code Frame::finish(Emitter& emitter, const PerBank<RegisterSet>& used, std::size_t text_end,
                   std::size_t phase) const {
  const std::size_t body_size = emitter.getSize();
  emit_prologue(emitter, used);
  emitter.ready();
  const std::size_t prologue_size = emitter.getSize() - body_size;
  const std::size_t body_start = prologue_size + (phase - prologue_size) % widest;

  Code code;
  code.entry = body_start - prologue_size;
  code.text_end = body_start + text_end;
  code.stack_bytes = 2 * abi_->pointer_size + reserved_bytes(used) + alignment();
  constexpr std::uint8_t int3 = 0xCC;
  code.bytes.assign(body_start + body_size, int3);
  std::copy_n(emitter.getCode() + body_size, prologue_size, &code.bytes[code.entry]);
  std::copy_n(emitter.getCode(), body_size, &code.bytes[body_start]);
  if (abi_ == &win64) append_function_table(code, used, prologue_size);
  return code;
}

}  // namespace loopsmith::x86
