// Builds a Loop from operations on whole registers. Each target derives from Selector to choose its
// instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "specializer/optimizer/reductions.hpp"
#include "specializer/vector/byte_map.hpp"

namespace loopsmith::vector {

class Body;
class Selector;
struct View;

/// A register read as lanes of one type. A mask is lanes of all ones or all zeros.
struct Vec {
  Selector* selector = nullptr;
  Reg reg = no_reg;
  Lane lane = Lane::u8;

  [[nodiscard]] Vec as(Lane other) const { return {selector, reg, other}; }
  [[nodiscard]] Vec as_unsigned() const { return as(ir::unsigned_of(lane)); }
  [[nodiscard]] Vec as_signed() const { return as(ir::signed_of(lane)); }
  [[nodiscard]] int size() const { return size_of(lane); }
  [[nodiscard]] int width() const { return ir::width_of(lane); }
  /// A constant of this type with `bits` in every lane.
  [[nodiscard]] Vec like(std::uint64_t bits) const;
  [[nodiscard]] Vec like_float(double value) const { return like(ir::float_bits(lane, value)); }
};

/// How a table is held in registers: part i has the `period` bytes from i * period, again and again.
struct TableForm {
  int period = 0;
  int parts = 0;
  bool permutes = false;  ///< An index reaches across the whole register, rather than within its span.
  bool wraps = false;     ///< The lookup ignores the bits of an index above those that number the entries.
};

/// How the terms of an integer sum are added up.
struct SumForm {
  Lane input;    ///< The lanes that hold the inputs of a term.
  Lane partial;  ///< Each of these adds up the terms whose inputs share its bytes.
};

/// Equal instructions are made once. Those that nothing uses are never scheduled.
class Selector {
 public:
  Selector(const Target& target, const Machine& machine) : target_(target), loop_{.machine = machine} {}
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  [[nodiscard]] Loop& loop() { return loop_; }
  /// Gives what has been built, and starts afresh.
  [[nodiscard]] Loop take_loop();
  /// Goes on with a loop that was taken.
  void resume(Loop loop);
  [[nodiscard]] const Inst& operator[](Reg reg) const { return loop_[reg]; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const Machine& machine() const { return loop_.machine; }
  [[nodiscard]] int width() const { return loop_.machine.width; }
  [[nodiscard]] bool has_masks() const { return loop_.machine.has_masks(); }

  /// The node that instructions made from now on belong to.
  void set_origin(ir::Ref node) { origin_ = node; }

  /// Adds an instruction of any kind. Its level is at least that of its sources.
  Reg add(const Inst& inst);

  Reg constant(const Bytes& bytes, Bank bank);
  Reg constant(const Bytes& bytes) { return constant(bytes, bank_for(Lane::u8)); }
  Vec splat(Lane lane, std::uint64_t bits);
  Reg mask_constant(std::uint64_t bits);
  /// The bits of every lane, if `x` is such a constant.
  [[nodiscard]] std::optional<std::uint64_t> splat_bits(Vec x) const;

  /// The bytes of a register, if it is a constant.
  [[nodiscard]] const Bytes* bytes_of(Reg reg) const {
    return loop_[reg].kind == Inst::Kind::constant ? &loop_.constants[loop_[reg].id] : nullptr;
  }

  /// Records bytes that the intervals prove to be zero.
  void note_zeros(Reg reg, std::uint64_t bytes) { loop_.insts[reg].zeros |= bytes; }

  void note_shared(Reg reg) { loop_.insts[reg].is_shared = true; }

  [[noreturn]] void refuse(std::string_view operation, Lane lane) const {
    throw Refusal{lack_of(operation, lane)};
  }

  struct Sources {
    Reg tied = no_reg;
    Reg a = no_reg;
    Reg b = no_reg;
    Reg mask = no_reg;
  };

  // The target's part. Whatever it cannot express is a Refusal.

  /// Why there is no such operation.
  [[nodiscard]] virtual std::string lack_of(std::string_view operation, Lane lane) const;
  [[nodiscard]] virtual Bank bank_for(Lane) const { return Bank::vector; }
  /// The same bytes in another bank, where integers and floats have different ones.
  virtual Reg in_bank(Bank, Reg reg) { return reg; }

  /// Whether it is one instruction.
  [[nodiscard]] virtual bool has(Opcode opcode, Lane lane) const = 0;
  virtual Vec native(Opcode opcode, Lane lane, Sources sources, int immediate) = 0;
  Vec native(Opcode opcode, Lane lane, Sources sources) { return native(opcode, lane, sources, 0); }

  /// A lanewise operation of the language, expanded if need be. The result has the lane of `a`.
  virtual Vec apply(Op op, Vec a, Vec b, Vec c) = 0;
  /// `then` where `mask` is set; the mask has lanes of the same size.
  virtual Vec select(Vec mask, Vec then, Vec otherwise) = 0;
  /// A node in a form that beats the lanewise one on this target, if there is one.
  virtual std::optional<View> special_form(Body& body, const ir::Node& node) = 0;

  /// The register that CodeWriter::jump_if_none() tests for a mask, if it can. A mask register has no bit set
  /// but those of the lanes.
  virtual std::optional<Reg> condition(Vec mask) { return mask.reg; }
  /// A mask of the lanes that either has, for a condition and not for a select.
  virtual Vec either(Vec a, Vec b) { return apply(Op::bit_or, a, b, {}); }
  /// The lanes of `x` that a mask register chooses, moved down to the lowest. Only for targets with masks.
  virtual Vec compress(Reg, Vec x) { refuse("compress", x.lane); }

  /// A mask whose lanes are the bits of a word from `first` up, if that is quicker than testing each.
  virtual std::optional<Vec> mask_of_bits(Reg /*word*/, int /*first*/, Lane) { return std::nullopt; }
  /// A word with a bit for each lane of the masks in turn, if the target can make one. Higher bits are zero,
  /// unless it has mask registers.
  virtual std::optional<Reg> bits_of_masks(std::span<const Vec> /*masks*/) { return std::nullopt; }

  /// A register whose bytes are as the first `size` picks of `map` say. If those are not all of it, each span
  /// is like the first.
  virtual Reg shuffle(const ByteMap& map, int size) = 0;
  /// The two registers whose lower halves `reg` does nothing but join.
  [[nodiscard]] virtual std::optional<std::array<Reg, 2>> halves_of(Reg) const { return std::nullopt; }
  /// A cast to or from a float. Of two sizes of lane, the smaller is in the low half of its register.
  virtual Vec convert(Lane to, Vec x) = 0;
  /// The lowest lanes of `x` extended to fill a register, if that is one instruction.
  virtual std::optional<Vec> extend(Lane to, Vec x) = 0;
  /// Signed lanes saturated to half their size: in each span those of `x`, then those of `y`.
  virtual Vec pack(Lane to, Vec x, Vec y) = 0;

  /// None if the `size` bytes of the table that `read` reads are better left in memory.
  [[nodiscard]] virtual std::optional<TableForm> table_form(const ir::Program& program, const ir::Node& read,
                                                            int size) const = 0;
  virtual Vec look_up(const TableForm& form, std::span<const Vec> parts, Vec index) = 0;

  /// For sums of differences, of products and of bytes; for other values, if the target can widen them.
  [[nodiscard]] virtual std::optional<SumForm> sum_form(const optimizer::Reduction& sum) const = 0;
  /// `partial` plus the terms of `x` and `y`, in a form that sum_form() gave.
  virtual Vec accumulate(optimizer::Reduction::Term term, Vec partial, Vec x, Vec y) = 0;

 private:
  [[nodiscard]] Reg* find(const Inst& inst);
  Reg insert(const Inst& inst, Reg* slot);
  void rebuild_table();

  Target target_;
  Loop loop_;
  Scratch<Reg> table_;  // Open addressing over the instructions; at most half full.
  ir::Ref origin_ = 0;
};

[[nodiscard]] inline Vec apply(Op op, Vec a, Vec b = {}) { return a.selector->apply(op, a, b, {}); }
[[nodiscard]] inline Vec select(Vec mask, Vec then, Vec otherwise) {
  return mask.selector->select(mask, then, otherwise);
}
[[nodiscard]] inline Vec native(Opcode opcode, Vec a, Vec b, int immediate = 0) {
  return a.selector->native(opcode, a.lane, {.a = a.reg, .b = b.reg}, immediate);
}
[[nodiscard]] inline Vec native(Opcode opcode, Vec b, int immediate = 0) {
  return b.selector->native(opcode, b.lane, {.b = b.reg}, immediate);
}

inline Vec operator+(Vec a, Vec b) { return apply(Op::add, a, b); }
inline Vec operator-(Vec a, Vec b) { return apply(Op::sub, a, b); }
inline Vec operator*(Vec a, Vec b) { return apply(Op::mul, a, b); }
inline Vec operator&(Vec a, Vec b) { return apply(Op::bit_and, a, b); }
inline Vec operator|(Vec a, Vec b) { return apply(Op::bit_or, a, b); }
inline Vec operator^(Vec a, Vec b) { return apply(Op::bit_xor, a, b); }
inline Vec operator<(Vec a, Vec b) { return apply(Op::lt, a, b); }
inline Vec operator&(Vec a, std::uint64_t bits) { return a & a.like(bits); }
inline Vec operator^(Vec a, std::uint64_t bits) { return a ^ a.like(bits); }
inline Vec operator~(Vec a) { return a ^ ~std::uint64_t{0}; }
inline Vec operator<<(Vec a, int count) { return apply(Op::shl, a, a.like(count)); }
inline Vec operator>>(Vec a, int count) { return apply(Op::shr, a, a.like(count)); }

}  // namespace loopsmith::vector
