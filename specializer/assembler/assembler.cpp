// The public assembler's members. Each first lets the body catch up with what xbyak has emitted.
#include <loopsmith/assembler.hpp>

#include <string>
#include <utility>
#include <vector>

#include "cache/unload.hpp"
#include "specializer/assembler/body.hpp"
#include "specializer/assembler/source.hpp"

namespace loopsmith {
namespace {

using assembler::Body;
using assembler::Variables;
using x86::Bank;
using x86::Register;

// xbyak only ever holds the few instructions since the last request.
constexpr std::size_t initial_buffer_size = 256;

struct PlainMemory final : Xbyak::Allocator {
  [[nodiscard]] bool useProtect() const override { return false; }
};

Xbyak::Allocator* plain_memory() {
  static constinit cache::Lasting<PlainMemory> memory;
  return &memory.get();
}

Register register_of(const Xbyak::Reg& reg) {
  const auto number = static_cast<std::uint8_t>(reg.getIdx() - (reg.isHigh8bit() ? 4 : 0));
  if (reg.isREG()) return {Bank::general, number};
  if (reg.isMMX()) return {Bank::narrow, number};
  if (reg.isOPMASK()) return {Bank::mask, number};
  if (!reg.isXMM() && !reg.isYMM() && !reg.isZMM())
    throw Error("only general, MMX, vector and mask registers are allocated");
  return {Bank::vector, number, static_cast<std::uint8_t>(reg.getBit() / 8)};
}

}  // namespace

Assembler::Assembler(Body& body)
    : CodeGenerator(initial_buffer_size, Xbyak::AutoGrow, plain_memory()), body_(&body) {}

const Target& Assembler::target() const { return body_->target; }

void Assembler::catch_up() {
  if (getSize() == 0) return;
  if (hasUndefinedLabel()) throw Error("xbyak's labels cannot be used here: use label() and data()");
  body_->accept({getCode(), getSize()});
  resetSize();
}

Body& Assembler::statement() {
  catch_up();
  body_->end_instruction();
  return *body_;
}

void Assembler::refuse(std::string_view reason) {
  statement().refuse(std::string(reason.empty() ? "the generator declined" : reason));
}

detail::Handle Assembler::declare(Family family, const Home* home, std::string_view name) {
  catch_up();
  body_->require(family);
  if (const auto* indirect = home ? std::get_if<Home::Indirect>(&home->place) : nullptr) {
    static_cast<void>(body_->variable(indirect->base.handle));
  }
  return body_->handle_for(body_->variables.declare(family, home, name));
}

int Assembler::request(detail::Handle variable, detail::Access access) {
  catch_up();
  const Variables::Id id = body_->variable(variable);
  return (access == detail::Access::read ? body_->variables.read(id) : body_->variables.overwrite(id)).number;
}

std::optional<Xbyak::Address> Assembler::request_memory(detail::Handle variable) {
  catch_up();
  return body_->variables.in_memory(body_->variable(variable));
}

int Assembler::temporary(Family family) {
  catch_up();
  body_->require(family);
  return body_->variables.temporary(family).number;
}

void Assembler::spill(AnyVar variable) { statement().variables.spill(body_->variable(variable.handle)); }
void Assembler::free(AnyVar variable) { statement().variables.free(body_->variable(variable.handle)); }
void Assembler::free(const Xbyak::Reg& reg) { statement().variables.release(register_of(reg)); }
void Assembler::spill_all() { statement().variables.spill_all(); }
void Assembler::free_all() { statement().variables.free_all(); }
void Assembler::unpin(AnyVar variable) { statement().variables.unpin(body_->variable(variable.handle)); }
void Assembler::reserve(const Xbyak::Reg& reg) { statement().variables.reserve(register_of(reg)); }

int Assembler::pin_to(detail::Handle variable, const Xbyak::Reg* reg) {
  const std::optional<Register> wanted = reg ? std::optional(register_of(*reg)) : std::nullopt;
  return statement().variables.pin(body_->variable(variable), wanted).number;
}

void Assembler::adopt(detail::Handle variable, const Xbyak::Reg& reg) {
  const Variables::Id id = body_->variable(variable);
  statement().variables.adopt(id, register_of(reg));
  body_->flow.note_overwritten(id);
}

Data Assembler::add_data(std::span<const std::byte> bytes, bool terminate) {
  return body_->add_data(bytes, terminate);
}

Xbyak::RegExp Assembler::local(std::size_t bytes) {
  return body_->output.take_stack(std::max<std::size_t>(bytes, 1));
}

Label Assembler::label(std::string_view name) { return {body_->handle_for(body_->flow.new_label(name))}; }

void Assembler::bind(Label label, std::span<const AnyVar> loop_variables) {
  std::vector<Variables::Id> ids;
  ids.reserve(loop_variables.size());
  for (const AnyVar variable : loop_variables) ids.push_back(body_->variable(variable.handle));
  statement().flow.bind(body_->label(label.handle), ids);
}

void Assembler::jmp(Label label) {
  statement().peephole.flags_escape();
  body_->flow.jump(body_->label(label.handle));
}

void Assembler::branch(std::initializer_list<std::uint8_t> opcode, Label label) {
  std::vector<std::uint8_t> whole = opcode;
  whole.push_back(0);
  statement().account_for(*inspect::Instruction::decode(whole));
  body_->peephole.flags_escape();
  body_->flow.branch(opcode, body_->label(label.handle));
}

void Assembler::call_local(Label subroutine) {
  statement().peephole.flags_escape();
  body_->moves_stack_pointer = true;
  body_->flow.call_local(body_->label(subroutine.handle));
}

void Assembler::ret_local() {
  statement().peephole.flags_escape();
  body_->flow.return_local();
}

void Assembler::amd3dnow(std::uint8_t suffix, const Xbyak::Mmx& to, const Xbyak::Operand& from) {
  if (!to.isMMX() || !(from.isMMX() || from.isMEM())) throw Error("3DNow! instructions take MMX registers");
  const auto bytes = body_->output.encoded([&](x86::Emitter& e) { e.amd3dnow(suffix, to, from); });
  db(bytes.data(), bytes.size());
}

void Assembler::femms() {
  const auto bytes = body_->output.encoded([](x86::Emitter& e) { e.femms(); });
  db(bytes.data(), bytes.size());
}

detail::Handle Assembler::call_c(const detail::CallOperand& function,
                                 std::span<const detail::CallOperand> arguments, detail::Scalar result,
                                 bool variadic) {
  const auto check = [&](const detail::CallOperand& operand) {
    if (const auto* handle = std::get_if<detail::Handle>(&operand.value))
      static_cast<void>(body_->variable(*handle));
  };
  check(function);
  for (const detail::CallOperand& argument : arguments) check(argument);
  if (const auto* address = std::get_if<std::uint64_t>(&function.value); address && *address == 0) {
    throw Error("call() is given a null pointer");
  }
  statement().peephole.flags_die();
  const std::optional<Variables::Id> id = body_->calls.call(function, arguments, result, variadic);
  if (!id) return {};
  body_->flow.note_overwritten(*id);
  return body_->handle_for(*id);
}

void Assembler::ret() { statement().leave(nullptr); }

void Assembler::ret(AnyVar result) {
  const Family family = body_->variables.family_of(body_->variable(result.handle));
  if (body_->result.size != 0 && family != assembler::family_of(body_->result)) {
    throw Error("ret() is given a variable whose family does not suit the fallback's result");
  }
  const detail::CallOperand operand{body_->result, result.handle};
  statement().leave(&operand);
}

void Assembler::ret_integer(std::uint64_t result) {
  if (body_->result.is_float) throw Error("ret() is given an integer, but the fallback returns a float");
  const detail::CallOperand operand{body_->result, result};
  statement().leave(&operand);
}

void Assembler::align(std::size_t boundary) { statement().output.layout.align(boundary); }

void Assembler::annotate(std::string_view text) {
  catch_up();
  body_->output.layout.note(inspect::Note::Kind::line, std::string(text));
}

void Assembler::keep_neutral(bool keep) { statement().keeps_neutral = keep; }

assembler::Assembled assembler::write_routine(const Target& target, const x86::Abi& abi,
                                              detail::Scalar result,
                                              std::span<const detail::Scalar> parameters,
                                              detail::Callback<Assembler&, const detail::Handle*> generate,
                                              cpu::Extensions extensions) {
  Body body(target, abi, result, extensions);
  std::vector<detail::Handle> handles;
  for (const Variables::Id id : body.calls.receive(parameters)) handles.push_back(body.handle_for(id));
  try {
    Assembler assembler(body);
    generate(assembler, handles.data());
    assembler.keep_neutral(false);  // Called only to pass the last instructions to the body.
  } catch (const Xbyak::Error& error) {
    if (!body.is_refused()) throw Error(std::string("xbyak rejects an instruction: ") + error.what());
  } catch (const Error&) {
    if (!body.is_refused()) throw;
  }
  // Errors after a refusal were ignored above: code for another target need not be valid for this one.
  return body.finish();
}

void detail::order_routine(service::Order& order, std::string_view name, Scalar result,
                           std::span<const Scalar> parameters, Callback<Assembler&, const Handle*> generate,
                           BoundFallback fallback) {
  const auto assemble = [&](assembler::Assembled& assembled) {
    assembled = assembler::write_routine(order.target, x86::host_abi(), result, parameters, generate);
  };
  assembler::fill_order(order, name, Callback<assembler::Assembled&>::to(assemble), std::move(fallback));
}

}  // namespace loopsmith
