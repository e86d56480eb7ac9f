// Instruction selection for NEON. Widening, narrowing and accumulating instructions are found by looking back
// at what made each operand; whatever they replace is left unused, and so is never scheduled.
#pragma once

#include <optional>

#include "specializer/targets/arm64/instructions.hpp"
#include "specializer/vector/selector.hpp"

namespace loopsmith::arm64 {

/// The instruction that is `op` on this lane, if there is one. Comparisons take their operands swapped.
[[nodiscard]] std::optional<A> instruction_for(Op op, Lane lane);

[[nodiscard]] constexpr Lane halved(Lane lane) { return integer_lane(size_of(lane) / 2, is_signed(lane)); }
[[nodiscard]] constexpr Lane doubled(Lane lane) { return integer_lane(2 * size_of(lane), is_signed(lane)); }

/// Eight bytes of a register, as widening instructions read them.
struct Half {
  enum Side : std::uint8_t { lower = 1, upper = 2, either = 3 };

  Reg reg = no_reg;
  Side side = either;
};

class NeonSelector final : public Selector {
 public:
  NeonSelector(const ir::Program& program, const Machine& machine);

  using Selector::native;

  // selector.cpp
  [[nodiscard]] bool has(Opcode opcode, Lane lane) const override;
  /// The lane is the narrower one of an instruction that has two. `immediate` is a shift count or an index,
  /// plus `upper_half` for the variant that reads or writes the upper half.
  Vec native(Opcode opcode, Lane lane, Sources sources, int immediate) override;
  Vec apply(Op op, Vec a, Vec b, Vec c) override;
  Vec select(Vec mask, Vec then, Vec otherwise) override;

  // shuffles.cpp
  Reg shuffle(const ByteMap& map, int size) override;
  Vec pack(Lane to, Vec x, Vec y) override;
  /// Whole registers are loaded and widened by halves, which most instructions can do themselves.
  std::optional<Vec> extend(Lane, Vec) override { return std::nullopt; }

  // forms.cpp
  std::optional<View> special_form(Body& body, const ir::Node& node) override;
  Vec convert(Lane to, Vec x) override;
  [[nodiscard]] std::optional<SumForm> sum_form(const optimizer::Reduction& sum) const override;
  Vec accumulate(optimizer::Reduction::Term term, Vec partial, Vec x, Vec y) override;
  [[nodiscard]] std::optional<TableForm> table_form(const ir::Program& program, const ir::Node& read,
                                                    int size) const override;
  Vec look_up(const TableForm& form, std::span<const Vec> parts, Vec index) override;

  /// An instruction with its operands in the order of the manual. The result has the lane of `a`.
  Vec make(A op, Vec a, Vec b = {}, int immediate = 0) {
    return native(op, a.lane, {.a = a.reg, .b = b.reg}, immediate);
  }
  /// Likewise for one that reads its destination, and whose result has the lane of that.
  Vec update(A op, Vec tied, Vec a, Vec b = {}, int immediate = 0) {
    return native(op, a.lane, {.tied = tied.reg, .a = a.reg, .b = b.reg}, immediate).as(tied.lane);
  }

  /// The operands of an instruction that has been made.
  struct Match {
    Vec tied, a, b;
    int count;  ///< Of a shift.
    int half;   ///< 0 or `upper_half`.
  };
  /// If `op` made `x`, on lanes of `size` bytes.
  [[nodiscard]] std::optional<Match> match(Vec x, A op, int size);
  [[nodiscard]] std::optional<Match> match(Vec x, A op) { return match(x, op, x.size()); }
  /// Whether `x` is computed in each step for one use, so that its user may absorb or overwrite it.
  [[nodiscard]] bool is_temporary(Vec x) const;
  /// Whether the highest `bytes` of each lane are known to be zero.
  [[nodiscard]] bool has_zeros(Vec x, int bytes) const;

 private:
  /// What is known of floats, kept in Inst::id with the size of their lanes in Inst::size. Each implies those
  /// before it.
  enum Known : std::uint8_t { nothing, not_nan, not_minus_zero };

  // arithmetic.cpp
  std::optional<Half> unextended(Vec x, bool with_sign);
  Half low_halves(Vec x);
  std::optional<Vec> lengthen(A with_sign, A without, Vec a, Vec b);
  std::optional<Vec> absorb(Op op, Vec total, Vec x);
  Vec sum(Op op, Vec a, Vec b);
  Vec product(Vec a, Vec b);
  Vec long_product(Vec a, Vec b);
  Vec high_product(Vec a, Vec b);
  Vec shifted_left(Vec a, int count);
  Vec shifted_right(Vec a, int count);

  Vec bitwise(Op op, Vec a, Vec b);
  Vec on_floats(Op op, Vec a, Vec b, Vec c);
  Vec float_extreme(Op op, Vec a, Vec b);
  [[nodiscard]] Known known_of(Vec x) const;
  Vec knowing(Known known, Vec x);
  Vec to_integer(Lane to, Vec x);

  const ir::Program* program_;
  Scratch<float> uses_;  // By node: how often each of its lanes is read, on average.
};

}  // namespace loopsmith::arm64
