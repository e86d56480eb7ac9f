#include "specializer/x86/tail.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <tuple>

namespace loopsmith::x86 {
namespace {

using Xbyak::util::ptr;

const Argument& argument_of(const Workspace& w, std::uint32_t stream) {
  return w.argument_of(w.loop.streams[stream]);
}

/// ceil(count / 2^shift) * pitch + bias, in a temporary.
Word valid_bytes(Workspace& w, int pitch, int shift, int bias) {
  Emitter& e = w.emitter;
  Word elements = as_general(w.allocator.read(w.count));
  const Word bytes = w.temporary();
  if (shift > 0) {
    e.lea(bytes, ptr[elements + ((1 << shift) - 1)]);
    e.shr(bytes, shift);
    elements = bytes;
  }
  if (pitch <= 8 && std::has_single_bit(static_cast<unsigned>(pitch))) {
    e.lea(bytes, ptr[elements * pitch + bias]);
  } else {
    e.imul(bytes, elements, pitch);
    if (bias != 0) e.add(bytes, bias);
  }
  return bytes;
}

/// Copies streams of one length as memcpy would: the largest power of two that fits, from each end.
void copy_alike(Workspace& w, std::span<const std::uint32_t> streams, bool inwards) {
  Emitter& e = w.emitter;
  const Argument& argument = argument_of(w, streams[0]);
  const int pitch = argument.type.size();
  const int bias = w.loop.streams[streams[0]].reach * pitch;
  const int fewest = pitch + bias;
  const int most = ((w.loop.short_step - 2 + (1 << argument.x_shift)) >> argument.x_shift) * pitch + bias;

  const Word bytes = valid_bytes(w, pitch, argument.x_shift, bias);
  const Register word = w.allocator.temporary(Bank::general, word_size);
  const bool has_vectors = w.loop.width >= 16 && most >= 16;
  const Register vector = has_vectors ? w.allocator.temporary(Bank::vector, 16) : word;
  std::optional<Word> base;
  for (const std::uint32_t stream : streams) {
    if (!base && !w.allocator.find(w.pointers[stream])) base = w.temporary();
  }

  Xbyak::Label done;
  for (int chunk = power_at_most(most);; chunk /= 2) {
    const bool last = chunk <= fewest;
    Xbyak::Label smaller;
    if (!last) {
      e.cmp(bytes, chunk);
      e.jb(smaller, Emitter::T_NEAR);
    }
    Register carrier = chunk >= 16 ? vector : word;
    carrier.size =
        static_cast<std::uint8_t>(std::min(chunk, carrier.bank == Bank::vector ? w.loop.width : word_size));
    // Unless the length can only be the chunk itself.
    const bool both_ends = bias != 0 || chunk != pitch;
    for (const std::uint32_t stream : streams) {
      const std::optional<Register> pointer = w.allocator.find(w.pointers[stream]);
      if (!pointer) e.mov(*base, w.home(w.pointers[stream]));
      const Xbyak::RegExp array = pointer ? as_general(*pointer) : *base;
      const Xbyak::RegExp copy = Frame::slot(w.copies[stream]);
      const auto move = [&](const Xbyak::RegExp& offset) {
        e.load(carrier, (inwards ? array : copy) + offset);
        e.store(ptr[(inwards ? copy : array) + offset], carrier);
      };
      for (int at = 0; at < chunk; at += carrier.size) {
        move(at);
        if (both_ends) move(bytes + at - chunk);
      }
    }
    if (last) break;
    e.jmp(done, Emitter::T_NEAR);
    e.L(smaller);
  }
  e.L(done);
  w.allocator.next_instruction();
}

void copy_streams(Workspace& w, bool inwards) {
  Scratch<std::uint32_t> streams;
  for (std::uint32_t stream = 0; stream < w.copies.size(); ++stream) {
    if (w.copies[stream] >= 0 && (inwards ? w.loop.streams[stream].loads : w.loop.streams[stream].stores))
      streams.push_back(stream);
  }
  const auto length_of = [&](std::uint32_t stream) {
    return std::tuple(argument_of(w, stream).type.size(), argument_of(w, stream).x_shift,
                      w.loop.streams[stream].reach);
  };
  std::ranges::sort(streams, {}, [&](std::uint32_t stream) { return std::pair(length_of(stream), stream); });
  for (auto first = streams.begin(); first != streams.end();) {
    const auto last = std::find_if(
        first, streams.end(), [&](std::uint32_t stream) { return length_of(stream) != length_of(*first); });
    copy_alike(w, {first, last}, inwards);
    first = last;
  }
}

}  // namespace

Xbyak::Opmask MaskedAccess::mask_for(const Inst& inst) {
  Workspace& w = *w_;
  Emitter& e = w.emitter;
  const Argument& argument = argument_of(w, inst.id);
  const int pitch = argument.type.size();
  const Extent extent{pitch, argument.x_shift, w.loop.streams[inst.id].reach * pitch - inst.immediate};
  const auto known = std::ranges::find(masks_, extent, &std::pair<Extent, Variable>::first);
  if (known != masks_.end()) return as_mask(w.allocator.read(known->second));

  const Word bytes = valid_bytes(w, pitch, extent.shift, extent.bias);
  const Word bits = w.temporary();
  // bzhi reads only the low byte of its count.
  if (pitch + extent.bias < 0) {
    e.xor_(bits.cvt32(), bits.cvt32());
    e.test(bytes, bytes);
    e.cmovs(bytes, bits);
  }
  if (w.loop.short_step * pitch + extent.bias > UINT8_MAX) {
    e.mov(bits.cvt32(), widest_register);
    e.cmp(bytes, bits);
    e.cmova(bytes, bits);
  }
  e.mov(bits, -1);
  e.bzhi(bits, bits, bytes);
  masks_.emplace_back(extent, w.create(Bank::mask));
  const Register mask = w.allocator.write(masks_.back().second);
  e.to_vector(mask, as_register(bits));
  return as_mask(mask);
}

void MaskedAccess::load(Register to, const Inst& inst) {
  Emitter& e = w_->emitter;
  const Xbyak::Opmask mask = mask_for(inst);
  const Xbyak::Xmm part = as_vector({to.bank, to.number, inst.size});
  e.vmovdqu8(part | mask | Xbyak::util::T_z, ptr[w_->address_in(inst.id, inst.immediate)]);
  if (!inst.broadcast) return;
  const Xbyak::Zmm whole(to.number);
  inst.size == 4   ? e.vpbroadcastd(whole, part)
  : inst.size == 8 ? e.vpbroadcastq(whole, part)
                   : e.vshufi32x4(whole, whole, whole, 0);
}

void MaskedAccess::store(const Inst& inst, Register from) {
  const Xbyak::Opmask mask = mask_for(inst);
  w_->emitter.vmovdqu8(ptr[w_->address_in(inst.id, inst.immediate)] | mask,
                       as_vector({from.bank, from.number, inst.size}));
}

void copy_tail_in(Workspace& w) {
  w.copies.assign(w.loop.streams.size(), -1);
  for (std::uint32_t stream = 0; stream < w.copies.size(); ++stream) {
    const Argument& argument = argument_of(w, stream);
    const int bytes =
        ((w.loop.short_step >> argument.x_shift) + w.loop.streams[stream].reach) * argument.type.size();
    if (argument.is_array()) w.copies[stream] = w.frame.take(bytes);
  }
  copy_streams(w, true);
}

void copy_tail_out(Workspace& w) {
  copy_streams(w, false);
  w.copies.clear();
}

}  // namespace loopsmith::x86
