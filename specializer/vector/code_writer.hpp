// What a target emits code with: moves, arithmetic on general registers, jumps, and its own instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "specializer/vector/loop.hpp"

namespace loopsmith::vector {

class SequenceEmitter;
class Workspace;

struct Address {
  enum class Base : std::uint8_t {
    reg,
    frame,      ///< The function's stack slots.
    arguments,  ///< The parameters that the caller put on the stack.
    constants,  ///< Workspace::pool.
    tables,     ///< Loop::tables, and then Program::data. Only to take the address of.
  };

  Base base = Base::reg;
  Register reg = {};
  std::optional<Register> index = {};
  int scale = 1;  ///< 1, 2, 4 or 8.
  int offset = 0;

  [[nodiscard]] static Address at(Register pointer) { return {.reg = pointer}; }
  [[nodiscard]] static Address in(Base area, int start) { return {.base = area, .offset = start}; }
  [[nodiscard]] Address plus(Register count, int size = 1) const { return {base, reg, count, size, offset}; }
  [[nodiscard]] Address operator+(int bytes) const { return {base, reg, index, scale, offset + bytes}; }
};

/// A general register or a number.
struct Scalar {
  Scalar(Register held) : reg(held) {}
  Scalar(int constant) : number(constant) {}

  std::optional<Register> reg;
  int number = 0;
};

/// Of two general registers. Only `greater` reads them as signed; `disjoint` is that no bit is set in both.
enum class Condition : std::uint8_t { equal, not_equal, below, not_below, greater, disjoint };

enum class Label : std::uint32_t {};

/// For a target whose masks confine an access to some of its lanes, which have `unit` bytes each.
class MaskWriter {
 public:
  /// Sets the lowest `count` bits, or all of them. The count is below 256.
  virtual void set_lowest(Register mask, Register count, Register scratch) = 0;
  virtual void shift_down(Register to, Register mask, int bits) = 0;
  virtual void count_set(Register to, Register mask) = 0;
  /// Loads `size` bytes, with zeros outside the mask, and repeats them across the register if asked.
  virtual void load(Register to, const Address& from, Register mask, int unit, int size, bool broadcast) = 0;
  virtual void store(const Address& to, Register from, Register mask, int unit) = 0;

 protected:
  ~MaskWriter() = default;
};

/// The body is written first; only then is the size of its frame known. Each access may have any alignment.
class CodeWriter {
 public:
  /// Called before anything else. The workspace outlives every other call.
  virtual void begin(Workspace& workspace) = 0;
  /// Bytes written so far.
  [[nodiscard]] virtual std::size_t size() const = 0;

  /// `size` bytes of the register, which is at least 4 for a vector. A load clears the rest.
  virtual void load(Register to, const Address& from) = 0;
  virtual void store(const Address& to, Register from) = 0;
  /// Stores the lanes of 4 bytes whose top bit is set in `mask`. Only if Machine::stores_lanes.
  virtual void store_lanes(const Address& /*to*/, Register /*from*/, Register /*mask*/) {}
  /// `size` bytes, from 4 to a span, again and again.
  virtual void broadcast(Register to, const Address& from, int size) = 0;
  /// `size` bytes, from Machine::narrowest_insert to 8, into the first span at byte `at`.
  virtual void insert(Register to, int at, const Address& from, int size) = 0;
  /// The word at byte `at` of the first span, or to a vector register the span at that byte. Only if
  /// Workspace::extracts_words().
  virtual void extract(Register /*to*/, Register /*from*/, int /*at*/) {}
  /// Puts the lowest `size` bytes of `high` after those of `low`.
  virtual void join(Register low, Register high, int size) = 0;
  /// All of a register within a vector bank. To or from a general one, `to.size` bytes, zero-extended: 4 or
  /// 8, or between general registers from Machine::narrowest_copy.
  virtual void copy(Register to, Register from) = 0;
  virtual void clear(Register vector) = 0;
  /// One of Loop::constants.
  virtual void load_constant(Register to, std::uint32_t constant) = 0;
  /// An instruction of the kind `native` or a structure access, with the registers that it asks `sequence`
  /// for.
  virtual void write_native(SequenceEmitter& sequence, Reg reg) = 0;
  [[nodiscard]] virtual MaskWriter* masks() { return nullptr; }

  virtual void set(Register to, std::int64_t number) = 0;
  virtual void take_address(Register to, const Address& address) = 0;
  /// On whole general registers, without sign: add, sub, mul, div, min, max, bit_and, bit_or, bit_xor, shl,
  /// shr, and lt, which gives all ones or zero. `to` is the register of `b` only if it is that of `a` too. A
  /// divisor is a number.
  void compute(Op op, Register to, Register a, Scalar b) { compute_in(Lane::u64, op, to, a, b); }
  /// Those but div, min, max and lt may also be in a signed lane, and in one of 4 bytes, which clears the
  /// rest. `rotl` is by a number, and `cast` extends a lane of any size to the whole register.
  virtual void compute_in(Lane lane, Op op, Register to, Register a, Scalar b) = 0;
  /// Copies all of `from` if a comparison of two lanes holds, or with `negates` if it does not. It is eq, lt,
  /// or sub, which stands for a negative difference.
  virtual void copy_if(Lane lane, Op op, Register a, Scalar b, bool negates, Register to, Register from) = 0;

  [[nodiscard]] virtual Label new_label() = 0;
  virtual void bind(Label label) = 0;
  /// The main loop begins or ends here, which lets the target place it where it is quick to fetch.
  virtual void begin_main_loop() {}
  virtual void end_main_loop(std::size_t /*bytes*/, std::size_t /*operations*/) {}
  virtual void jump(Label label) = 0;
  virtual void jump_if(Condition condition, Register a, Scalar b, Label label) = 0;
  /// Jumps if no lane of a mask is set. That is a vector whose lanes are all ones or zero, or a mask
  /// register.
  virtual void jump_if_none(Register mask, Register scratch, Label label) = 0;

 protected:
  ~CodeWriter() = default;
};

}  // namespace loopsmith::vector
