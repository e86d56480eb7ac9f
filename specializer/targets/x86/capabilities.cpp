// Single instructions are found in the encoding table. Sequences are priced by the length of their expansion.
#include "specializer/targets/x86/capabilities.hpp"

#include <algorithm>

#include "specializer/ir/program.hpp"
#include "specializer/targets/x86/encodings.hpp"

namespace loopsmith::x86 {
namespace {

/// The instruction that does `op` as the optimizer prices it.
Opcode opcode_of(Op op) {
  switch (op) {
    case Op::shl: return Native::shl_by_immediate;
    case Op::shr: return Native::shr_by_immediate;
    case Op::rotl:
    case Op::rotr: return Native::rotl_by_immediate;
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::trunc: return Native::round_by_mode;
    case Op::select: return Native::blend_by_vector;
    default: return op;
  }
}

class Capabilities final : public ir::Capabilities {
 public:
  explicit Capabilities(const Target& target) : target_(target) {}

  [[nodiscard]] int register_bytes() const override {
    return target_.has(Feature::avx512) ? 64
           : target_.has(Feature::avx2) ? 32
           : target_.has(Feature::sse2) ? 16
                                        : 8;
  }

  [[nodiscard]] Price price(Op op, Lane lane) const override {
    if (lane == Lane::boolean) lane = Lane::u8;
    const bool is_native = encodes(opcode_of(op), lane) ||
                           (op == Op::lt && (encodes(Native::gt, lane) || encodes(Native::compare_lt, lane)));
    if (!is_native) {
      const int length = is_float(lane) ? float_expansion(op, lane) : integer_expansion(op, lane);
      return {length, length};
    }
    if (op == Op::div || op == Op::sqrt) return {8, lane == Lane::f32 ? 12 : 16, true};
    if (op == Op::mul && is_integer(lane) && size_of(lane) == 8) return {3, 15, true};
    const bool multiplies = op == Op::mul || op == Op::mul_high || op == Op::mul_round ||
                            op == Op::dot_words || op == Op::dot_bytes;
    return {1, is_float(lane) || multiplies ? 4 : 1, true};
  }

  [[nodiscard]] bool estimates_denormals() const override { return target_.has(Feature::avx512); }

  [[nodiscard]] Price conversion_price(Lane from, Lane to) const override {
    const bool truncates = to == Lane::i32 && is_float(from);
    const Encoding* row = truncates ? encoding(Op::to_int, from) : encoding(conversion_from(from), to);
    if (row == nullptr || size_of(from) < (is_integer(from) ? 4 : 2)) return {};
    // SSE keeps its integers in the MMX registers.
    return row->is(traits::mmx_source | traits::mmx_result) ? Price{2, 6} : Price{1, 4, true};
  }

  [[nodiscard]] int lookup_cost(int entry_bytes, std::size_t entries) const override {
    const Lane lane = integer_lane(entry_bytes, false);
    const int loads = 4 * register_bytes() / entry_bytes;
    if (entries > 256) return loads;
    const int bytes = static_cast<int>(entries) * entry_bytes;
    const int registers = (bytes + register_bytes() - 1) / register_bytes();
    const int reach = encodes(Native::permute_pair_by_tied, lane) ? 2
                      : encodes(Native::permute, lane)            ? 1
                                                                  : 0;
    if (entry_bytes > 1) {
      // Beyond the reach of one permute, each further one takes a blend. AVX2 has one port for permutes,
      // and several for everything else.
      if (reach == 0 || registers > 4) return loads;
      return reach == 1 ? 3 * registers - 1 : std::max(2 * ((registers + 1) / 2) - 1, 2);
    }
    if (!encodes(Native::shuffle_bytes, lane)) return loads;
    // pshufb reads 16 entries; each further part takes a subtraction, a pshufb and an xor.
    const int shuffles = 3 * ((bytes + 15) / 16) - 2;
    return reach == 0 ? shuffles : std::min(shuffles, registers <= reach ? 2 : 6);
  }

  [[nodiscard]] bool has_ieee_floats() const override { return target_.isa != Isa::amd3dnow; }

 private:
  [[nodiscard]] const Encoding* encoding(Opcode opcode, Lane lane) const {
    const bool is_vector = target_.has(is_float(lane) ? Feature::sse : Feature::sse2);
    return find_encoding(opcode, lane, is_vector ? Bank::vector : Bank::narrow, target_.features);
  }

  [[nodiscard]] bool encodes(Opcode opcode, Lane lane) const { return encoding(opcode, lane) != nullptr; }

  [[nodiscard]] int float_expansion(Op op, Lane lane) const {
    if (!encodes(Op::add, lane)) return unavailable;
    switch (op) {
      case Op::fma:
      case Op::scale: return unavailable;
      case Op::neg:
      case Op::abs: return 1;
      case Op::select: return 3;
      default: return 8;
    }
  }

  [[nodiscard]] int integer_expansion(Op op, Lane lane) const {
    const int size = size_of(lane);
    if (!encodes(Op::add, lane)) return unavailable;
    switch (op) {
      case Op::div:
      case Op::rem:
      case Op::dot_bytes: return unavailable;
      case Op::mul: return 6;
      case Op::mul_high:
        if (size == 4 && !encodes(Native::mul_even, Lane::u64)) return unavailable;
        return size == 8 ? (is_signed(lane) ? 18 : 14) : 6;
      case Op::mul_round: return cost(Op::mul, lane) + cost(Op::mul_high, lane) + 5;
      case Op::popcount: return 6 + size;
      case Op::add_sat:
      case Op::sub_sat: return is_signed(lane) ? 10 : cost(Op::min, lane) + 2;
      case Op::join:
      case Op::byte_swap:
      case Op::neg: return 1;
      case Op::shl:
      case Op::shr: return encodes(Native::map_bits, lane) ? 1 : op == Op::shr && is_signed(lane) ? 4 : 2;
      case Op::min:
      case Op::max: return size <= 2 && !is_signed(lane) ? 2 : cost(Op::lt, lane) + cost(Op::select, lane);
      case Op::lt: return size == 8 && !encodes(Native::gt, Lane::i64) ? 7 : 2;
      default: return 3;
    }
  }

  Target target_;
};

}  // namespace

std::unique_ptr<const ir::Capabilities> capabilities_of(const Target& target) {
  return std::make_unique<Capabilities>(target);
}

}  // namespace loopsmith::x86
