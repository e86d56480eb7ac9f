// The x86 instructions behind vector::CodeWriter.
#pragma once

#include <deque>
#include <optional>

#include "specializer/targets/x86/frame.hpp"
#include "specializer/vector/workspace.hpp"

namespace loopsmith::x86 {

class Writer final : public CodeWriter, private MaskWriter {
 public:
  Writer(Features features, const Abi& abi) : e_(features), frame_(abi) {}

  [[nodiscard]] Slots& slots() { return frame_; }
  /// Adds the epilogue, the constants and the prologue.
  [[nodiscard]] Code finish();

  void begin(Workspace& workspace) override;
  [[nodiscard]] std::size_t size() const override { return e_.getSize(); }
  void load(Register to, const Address& from) override { e_.load(to, operand(from)); }
  void store(const Address& to, Register from) override { e_.store(operand(to), from); }
  void broadcast(Register to, const Address& from, int size) override {
    e_.broadcast(to, operand(from), size);
  }
  void insert(Register to, int at, const Address& from, int size) override;
  void extract(Register to, Register from, int at) override;
  void join(Register low, Register high, int size) override;
  void copy(Register to, Register from) override;
  void clear(Register vector) override { e_.clear(vector); }
  void load_constant(Register to, std::uint32_t constant) override;
  void write_native(SequenceEmitter& sequence, Reg reg) override;  // natives.cpp
  [[nodiscard]] MaskWriter* masks() override { return this; }

  // scalars.cpp
  void set(Register to, std::int64_t number) override;
  void take_address(Register to, const Address& address) override;
  void compute_in(Lane lane, Op op, Register to, Register a, Scalar b) override;
  void copy_if(Lane lane, Op op, Register a, Scalar b, bool negates, Register to, Register from) override;
  [[nodiscard]] vector::Label new_label() override;
  void bind(vector::Label label) override;
  void end_main_loop(std::size_t bytes, std::size_t operations) override;
  void jump(vector::Label label) override;
  void jump_if(Condition condition, Register a, Scalar b, vector::Label label) override;
  void jump_if_none(Register mask, Register scratch, vector::Label label) override;

 private:
  /// Something that follows the code.
  struct Appendix {
    Xbyak::Label label;
    bool is_used = false;
    std::size_t origin = 0;  // In 32-bit code, the offset that the distance to it is measured from.
  };

  void set_lowest(Register mask, Register count, Register scratch) override;
  void store_lanes(const Address& to, Register from, Register mask) override;
  void shift_down(Register to, Register mask, int bits) override;
  void count_set(Register to, Register mask) override;
  void load(Register to, const Address& from, Register mask, int unit, int size, bool broadcast) override;
  void store(const Address& to, Register from, Register mask, int unit) override;

  [[nodiscard]] Xbyak::Address operand(const Address& address,
                                       const Xbyak::AddressFrame& size = Xbyak::util::ptr);
  [[nodiscard]] std::optional<Xbyak::Address> as_memory(SequenceEmitter& sequence, const Inst& inst);
  void point_to(Appendix& appendix, const Word& to);
  void place(Appendix& appendix, std::size_t alignment);
  void shift(Lane lane, Op op, Register to, Register a, Scalar count);
  void extend(Lane lane, Register to, Register from);
  void take_extreme(Op op, const Word& to, Scalar b);
  void divide(const Word& to, int divisor);
  /// A jump forwards has to be long enough for any distance.
  [[nodiscard]] Xbyak::CodeGenerator::LabelType reach(vector::Label label);

  Emitter e_;
  Frame frame_;
  Workspace* w_ = nullptr;
  Scratch<Xbyak::Label> labels_;
  Scratch<std::uint8_t> is_bound_;
  std::size_t phase_ = 0;  // How far past a cache line the body is to begin.
  Appendix constants_;
  Appendix tables_;
  Variable constants_address_ = {};  // 32-bit code has no addresses relative to itself.
  std::pair<std::size_t, int> flags_ =
      {};  // The end of the last instruction that set the flags, and its register.
};

}  // namespace loopsmith::x86
