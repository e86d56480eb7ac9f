// The stack exists only while compiling: it is a list of the variables that hold its values, so a push
// costs nothing. Which variables get registers is left to the assembler.
#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <utility>

#include <loopsmith/assembler.hpp>

#include "machine.hpp"

namespace ls = loopsmith;

namespace stack_machine {
namespace {

class Compiler {
 public:
  Compiler(const Program& program, ls::Assembler& assembler, ls::VarPtr streams)
      : program_(program),
        a(assembler),
        input_(a.varptr({streams, offsetof(Streams, input)}, "input")),
        input_end_(a.varptr({streams, offsetof(Streams, input_end)}, "input_end")),
        output_(a.varptr({streams, offsetof(Streams, output)}, "output")),
        output_end_(a.varptr({streams, offsetof(Streams, output_end)}, "output_end")) {}

  void compile() {
    start();
    for (; position_ < program_.code().size(); ++position_) {
      if (program_.depth_at(position_) < 0) continue;
      if (labels_.contains(position_)) arrive();
      translate(program_.code()[position_]);
    }
    for (const auto& [check, target, resume] : equalities_) {
      a.L(check);
      a.jp(resume);
      a.jmp(target);
    }
    for (const auto& [status, label] : exits_) {
      a.L(label);
      a.ret(static_cast<int>(status));
    }
  }

 private:
  /// An index into values_: the registers, then a slot for each place on the stack, then the constants.
  using Value = std::size_t;

  struct Equality {
    ls::Label check;
    ls::Label target;
    ls::Label resume;
  };

  static Value slot(std::size_t depth) { return register_count + depth; }

  Xbyak::Xmm r(Value value) { return a.r128(values_[value]); }
  Xbyak::Xmm x(Value value) { return a.x128(values_[value]); }
  ls::RegisterOrMemory m(Value value) { return a.m128(values_[value]); }
  void copy(Value to, Value from) { a.movaps(x(to), m(from)); }
  Value constant(double number) const { return constants_.at(std::bit_cast<std::uint64_t>(number)); }
  ls::Label exit(Status status) { return exits_.try_emplace(status, a.label()).first->second; }

  void add_constant(double number) {
    if (!constants_.emplace(std::bit_cast<std::uint64_t>(number), values_.size()).second) return;
    values_.push_back(a.var128());
    a.movsd(x(values_.size() - 1), a.ptr[a.data(number)]);
  }

  void start() {
    for (const ls::VarPtr cursor : {input_, input_end_, output_, output_end_}) a.pin(cursor);
    for (Value value = 0; value < slot(deepest_stack); ++value) values_.push_back(a.var128());
    for (Value value = 0; value < register_count; ++value) a.xorps(x(value), x(value));
    for (std::size_t position = 0; position < program_.code().size(); ++position) {
      const auto [op, operand, number] = program_.code()[position];
      if (op == Op::constant) add_constant(number);
      if (op == Op::div) add_constant(0);
      if (op >= Op::jl && op <= Op::call) labels_.try_emplace(operand, a.label());
      if (op == Op::call)
        bytes_per_call_ = std::max(bytes_per_call_, 8 * std::max(program_.depth_at(position), 1));
    }
    if (bytes_per_call_ == 0) return;
    save_area_ = a.local(bytes_per_call_ * deepest_calls);
    // The program itself is called, so that a return too many has somewhere to go.
    const ls::Label program = a.label("program");
    a.mov(a.xptr(room_), bytes_per_call_ * deepest_calls);
    a.call_local(program);
    a.jmp(exit(Status::stray_return));
    a.L(program);
  }

  Value pop() {
    const Value value = stack_.back();
    stack_.pop_back();
    return value;
  }

  /// Frees the slots above the top of the stack, which then need no saving.
  void drop_spent_slots() {
    for (std::size_t depth = stack_.size(); depth < deepest_stack; ++depth) a.free(values_[slot(depth)]);
  }

  /// Copies the stack's values to their own slots: all of them, or those that are still in `shared`.
  void settle(std::optional<Value> shared = std::nullopt) {
    for (std::size_t depth = 0; depth < stack_.size(); ++depth) {
      if (stack_[depth] == slot(depth) || (shared && stack_[depth] != shared)) continue;
      copy(slot(depth), stack_[depth]);
      stack_[depth] = slot(depth);
    }
  }

  void arrive() {
    settle();
    stack_.resize(program_.depth_at(position_));
    for (std::size_t depth = 0; depth < stack_.size(); ++depth) stack_[depth] = slot(depth);
    a.L(labels_.at(position_));
  }

  /// Pushes the place for a result: the register that it is popped to next, unless that is `needed`.
  Value push_result(std::optional<Value> needed = std::nullopt) {
    const Instruction& next = program_.code()[position_ + 1];
    const auto destination = static_cast<Value>(next.operand);
    const bool direct = next.op == Op::pop && !labels_.contains(position_ + 1) && destination != needed;
    if (direct) settle(destination);
    return stack_.emplace_back(direct ? destination : slot(stack_.size()));
  }

  void arithmetic(Op op) {
    const Value right = pop();
    const Value left = pop();
    if (op == Op::div) {
      a.ucomisd(r(right), m(constant(0)));
      jump_if_equal(exit(Status::division_by_zero));
    }
    if (a.has(ls::Feature::avx2)) {
      const Value result = push_result();
      if (op == Op::add) a.vaddsd(x(result), r(left), m(right));
      if (op == Op::sub) a.vsubsd(x(result), r(left), m(right));
      if (op == Op::mul) a.vmulsd(x(result), r(left), m(right));
      if (op == Op::div) a.vdivsd(x(result), r(left), m(right));
      return;
    }
    const Value result = push_result(right);
    copy(result, left);
    if (op == Op::add) a.addsd(r(result), m(right));
    if (op == Op::sub) a.subsd(r(result), m(right));
    if (op == Op::mul) a.mulsd(r(result), m(right));
    if (op == Op::div) a.divsd(r(result), m(right));
  }

  /// A NaN sets the zero flag too. That is rare, so it is sorted out elsewhere.
  void jump_if_equal(ls::Label target) {
    const Equality& pending = equalities_.emplace_back(Equality{a.label(), target, a.label()});
    a.je(pending.check);
    a.L(pending.resume);
  }

  void conditional_jump(Op op, ls::Label target) {
    const Value right = pop();
    const Value left = pop();
    settle();
    // Reversed, so that a NaN, which sets the carry flag, does not jump.
    a.ucomisd(r(right), m(left));
    drop_spent_slots();
    if (op == Op::jl) a.ja(target);
    if (op == Op::jle) a.jae(target);
    if (op == Op::je) jump_if_equal(target);
  }

  /// The subroutine reuses the slots, so their values wait in this call's part of the save area.
  void call(ls::Label subroutine) {
    const auto saved = [&](std::size_t depth) {
      return a.ptr[save_area_ + a.rptr(room_) + depth * sizeof(double)];
    };
    a.sub(a.rptr(room_), bytes_per_call_);
    a.jb(exit(Status::calls_too_deep));
    const std::vector<Value> waiting = std::exchange(stack_, {});
    for (std::size_t depth = 0; depth < waiting.size(); ++depth) a.movsd(saved(depth), r(waiting[depth]));
    drop_spent_slots();
    a.call_local(subroutine);
    for (std::size_t depth = 0; depth < waiting.size(); ++depth)
      a.movsd(x(stack_.emplace_back(slot(depth))), saved(depth));
    a.add(a.rptr(room_), bytes_per_call_);
  }

  /// The address of the stream's next number, having moved past it.
  Xbyak::Address advance(ls::VarPtr cursor, ls::VarPtr end, Status at_end) {
    a.cmp(a.rptr(cursor), a.rptr(end));
    a.je(exit(at_end));
    a.add(a.rptr(cursor), sizeof(double));
    return a.ptr[a.rptr(cursor) - sizeof(double)];
  }

  void translate(const Instruction& instruction) {
    const auto [op, operand, number] = instruction;
    switch (op) {
      case Op::constant: stack_.push_back(constant(number)); break;
      case Op::push: stack_.push_back(operand); break;
      case Op::pop: {
        const Value value = pop();
        settle(operand);
        copy(operand, value);
        break;
      }
      case Op::add:
      case Op::sub:
      case Op::mul:
      case Op::div: arithmetic(op); break;
      case Op::sqrt: {
        const Value value = pop();
        const Value result = push_result();
        a.sqrtsd(x(result), m(value));
        break;
      }
      case Op::jl:
      case Op::jle:
      case Op::je: conditional_jump(op, labels_.at(operand)); break;
      case Op::jmp:
        settle();
        a.jmp(labels_.at(operand));
        break;
      case Op::call: call(labels_.at(operand)); break;
      case Op::ret: bytes_per_call_ > 0 ? a.ret_local() : a.jmp(exit(Status::stray_return)); break;
      case Op::in: {
        const Xbyak::Address address = advance(input_, input_end_, Status::out_of_input);
        a.movsd(x(push_result()), address);
        break;
      }
      case Op::out: {
        const Xbyak::Address address = advance(output_, output_end_, Status::output_full);
        a.movsd(address, r(pop()));
        break;
      }
      case Op::halt: a.jmp(exit(Status::halted)); break;
    }
    drop_spent_slots();
  }

  const Program& program_;
  ls::Assembler& a;
  ls::VarPtr input_;
  ls::VarPtr input_end_;
  ls::VarPtr output_;
  ls::VarPtr output_end_;
  Xbyak::RegExp save_area_;
  ls::VarPtr room_ = a.varptr("room");  // What is left of the save area.
  int bytes_per_call_ = 0;              // Zero if there are no calls.
  std::vector<Equality> equalities_;
  std::vector<ls::Var128> values_;
  std::map<std::uint64_t, Value> constants_;  // By their bits.
  std::map<std::size_t, ls::Label> labels_;   // By position.
  std::map<Status, ls::Label> exits_;
  std::vector<Value> stack_;
  std::size_t position_ = 0;
};

const ls::Routine jit{"stack_machine",
                      [](const Program& program, ls::Assembler& a, ls::VarPtr streams) {
                        if (sizeof(void*) == 4) {
                          a.refuse("the JIT keeps more pointers in registers than 32-bit code has room for");
                        } else {
                          Compiler(program, a, streams).compile();
                        }
                      },
                      interpret};

}  // namespace

Compiled compile(const Program& program, const ls::Options& options) {
  return ls::specialize(options, jit, program);
}

}  // namespace stack_machine
