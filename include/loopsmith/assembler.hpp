// The run-time assembler: exact instructions, automatic registers. This header includes the library's xbyak.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

#include <loopsmith/export.h>
#include <loopsmith/assemble.hpp>
#include <loopsmith/assembler/operands.hpp>
#include <loopsmith/assembler/routine.hpp>
#include <loopsmith/detail/xbyak.hpp>
#include <loopsmith/options.hpp>

namespace loopsmith {

namespace assembler {
class Body;
}

/// What a Routine's generator writes to. It has every xbyak instruction, and replaces xbyak's labels, jumps,
/// calls and returns with its own, which keep track of where variables are.
///
/// An instruction may use only registers that were asked for on its behalf, or that are pinned or reserved.
/// rbp and r11 belong to the assembler, as do ebp, esi and edi in 32-bit code. The moves that it adds leave
/// the flags alone. Misuse throws Error.
class LOOPSMITH_API Assembler : public xbyak::CodeGenerator {
 public:
  explicit Assembler(assembler::Body& body);

  [[nodiscard]] const Target& target() const;
  [[nodiscard]] bool has(Feature feature) const { return target().has(feature); }
  /// Leaves this request to the routine's fallback. So does any instruction that the target lacks.
  void refuse(std::string_view reason);

  // Variables. A name shows in the listing.

  /// A variable with no value yet, whose home is on the stack.
  template <Variable V>
  [[nodiscard]] V var(std::string_view name = {}) {
    return V{declare(V::family, nullptr, name)};
  }
  /// A variable that caches the memory at `home`. Changes reach it when the variable is spilled, and at the
  /// latest before a call to C or a return.
  template <Variable V>
  [[nodiscard]] V var(const Home& home, std::string_view name = {}) {
    return V{declare(V::family, &home, name)};
  }

  /// The variable in a register, for the next instruction to read or change.
  template <Variable V>
  [[nodiscard]] typename V::Register r(V variable) {
    return typename V::Register(request(variable.handle, detail::Access::read));
  }
  /// A register in which the next instruction gives the variable a whole new value.
  template <Variable V>
  [[nodiscard]] typename V::Register x(V variable) {
    return typename V::Register(request(variable.handle, detail::Access::overwrite));
  }
  /// The variable wherever it is. Of several in one instruction, at most one is left in memory.
  template <Variable V>
  [[nodiscard]] RegisterOrMemory m(V variable) {
    if (const std::optional<xbyak::Address> home = request_memory(variable.handle)) return {*home};
    return {r(variable)};
  }
  /// A register that is the caller's until it is freed.
  template <Variable V>
  [[nodiscard]] typename V::Register t() {
    return typename V::Register(temporary(V::family));
  }

  // The same five for each family: var32, r32, x32, m32, t32, and so on.
#define LOOPSMITH_FAMILY(suffix, V)                                                                        \
  [[nodiscard]] V var##suffix(std::string_view name = {}) { return var<V>(name); }                         \
  [[nodiscard]] V var##suffix(const Home& home, std::string_view name = {}) { return var<V>(home, name); } \
  [[nodiscard]] V::Register r##suffix(V variable) { return r(variable); }                                  \
  [[nodiscard]] V::Register x##suffix(V variable) { return x(variable); }                                  \
  [[nodiscard]] RegisterOrMemory m##suffix(V variable) { return m(variable); }                             \
  [[nodiscard]] V::Register t##suffix() { return t<V>(); }
  LOOPSMITH_FAMILY(32, Var32)
  LOOPSMITH_FAMILY(ptr, VarPtr)
  LOOPSMITH_FAMILY(64, Var64)
  LOOPSMITH_FAMILY(128, Var128)
  LOOPSMITH_FAMILY(256, Var256)
  LOOPSMITH_FAMILY(512, Var512)
  LOOPSMITH_FAMILY(mask, VarMask)
#undef LOOPSMITH_FAMILY

  /// Sends the value home and gives up its register, even if it is pinned.
  void spill(AnyVar variable);
  /// Gives up the register without saving the value.
  void free(AnyVar variable);
  /// Gives back a temporary or reserved register.
  void free(const xbyak::Reg& reg);
  /// Spills every variable that is not pinned.
  void spill_all();
  /// Frees every variable and temporary.
  void free_all();

  // Fixed registers.

  /// Keeps the variable in one register, which any instruction may use, until unpin, spill or free.
  template <Variable V>
  typename V::Register pin(V variable) {
    return typename V::Register(pin_to(variable.handle, nullptr));
  }
  template <Variable V>
  void pin(V variable, const typename V::Register& reg) {
    pin_to(variable.handle, &reg);
  }
  void unpin(AnyVar variable);
  /// Makes a temporary of this very register.
  void reserve(const xbyak::Reg& reg);
  /// Ends a temporary by making its contents the variable's value. No move is needed.
  template <Variable V>
  void assign(V variable, const typename V::Register& temporary) {
    adopt(variable.handle, temporary);
  }

  // Memory.

  /// Copies a value, an array or a contiguous range into read-only memory behind the code, aligned to its
  /// size up to 64 bytes. A string keeps or gains its terminating zero.
  template <class T>
  [[nodiscard]] Data data(const T& value) {
    if constexpr (std::ranges::contiguous_range<T>) {
      static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<T>>);
      const bool string = std::is_class_v<T> && std::is_convertible_v<T, std::string_view>;
      return add_data(std::as_bytes(std::span(value)), string);
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      return add_data(std::as_bytes(std::span(&value, 1)), false);
    }
  }
  /// 64 bytes of one value, which serve as a constant of any width.
  template <LaneType T>
  [[nodiscard]] Data splat(T value) {
    std::array<T, 64 / sizeof(T)> lanes;
    lanes.fill(value);
    return data(lanes);
  }
  /// Stack space for the whole routine, aligned to its size up to 16 bytes.
  [[nodiscard]] xbyak::RegExp local(std::size_t bytes);

  // Control flow.

  [[nodiscard]] Label label(std::string_view name = {});
  /// Places the label here. Variables that are in registers now, and the ones listed, are in the same
  /// registers whenever a later jump comes back.
  template <Variable... V>
  void L(Label label, V... loop_variables) {
    bind(label, std::array<AnyVar, sizeof...(V)>{loop_variables...});
  }
  void jmp(Label label);

#define LOOPSMITH_JUMP(name, ...) \
  void name(Label label) { branch({__VA_ARGS__}, label); }
#define LOOPSMITH_3DNOW(name, suffix) \
  void name(const xbyak::Mmx& to, const xbyak::Operand& from) { amd3dnow(suffix, to, from); }
#include <loopsmith/assembler/instructions.inc>
  void femms();

  /// Calls a C function, which must not throw. Each argument is a variable, a Data or a constant; a Var128
  /// that is passed for `...` holds a double. Variables and temporaries keep their values. The result, if
  /// there is one, is a new variable.
  template <class R, class... Parameters, class... Arguments>
  auto call(R (*function)(Parameters...), const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) == sizeof...(Parameters), "wrong number of arguments");
    return call_as<R, Parameters...>(function, false, arguments...);
  }
  template <class R, class... Parameters, class... Arguments>
  auto call(R (*function)(Parameters..., ...), const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) >= sizeof...(Parameters), "too few arguments");
    return call_as<R, Parameters...>(function, true, arguments...);
  }
  /// Through a pointer that is known only when the routine runs: `call<int(int)>(pointer, x)`.
  template <class Prototype, class... Arguments>
  auto call(VarPtr pointer, const Arguments&... arguments) {
    return [&]<class R, class... Parameters>(R (*)(Parameters...)) {
      static_assert(sizeof...(Arguments) == sizeof...(Parameters), "wrong number of arguments");
      return call_as<R, Parameters...>(pointer, false, arguments...);
    }(static_cast<Prototype*>(nullptr));
  }

  /// Leaves the routine, from any depth of the stack. A routine without a result need not end with one.
  void ret();
  void ret(AnyVar result);
  void ret(std::integral auto result) { ret_integer(static_cast<std::uint64_t>(result)); }

  /// A subroutine shares the routine's variables. To recurse, push and pop the ones that matter.
  void call_local(Label subroutine);
  void ret_local();

  // Layout and listing.

  /// Pads with no-ops to a power of two up to 64.
  void align(std::size_t boundary);
  /// A comment above the next instruction in the listing.
  void annotate(std::string_view text);
  /// Whether self-moves and neutral operations, such as adding 0, are kept from here on.
  void keep_neutral(bool keep);

 private:
  /// Hands the instructions emitted since the last time to the body.
  void catch_up();
  /// Also lets go of any operands that were asked for.
  assembler::Body& statement();
  void ret_integer(std::uint64_t result);
  detail::Handle declare(Family family, const Home* home, std::string_view name);
  int request(detail::Handle variable, detail::Access access);
  std::optional<xbyak::Address> request_memory(detail::Handle variable);
  int temporary(Family family);
  int pin_to(detail::Handle variable, const xbyak::Reg* reg);
  void adopt(detail::Handle variable, const xbyak::Reg& reg);
  Data add_data(std::span<const std::byte> bytes, bool terminate);
  void bind(Label label, std::span<const AnyVar> loop_variables);
  void branch(std::initializer_list<std::uint8_t> opcode, Label label);
  void amd3dnow(std::uint8_t suffix, const xbyak::Mmx& to, const xbyak::Operand& from);
  detail::Handle call_c(const detail::CallOperand& function, std::span<const detail::CallOperand> arguments,
                        detail::Scalar result, bool variadic);

  template <class R, class... Parameters, class Function, class... Arguments>
  auto call_as(Function function, bool variadic, const Arguments&... arguments) {
    const auto operands =
        detail::operands_for<Parameters...>(std::index_sequence_for<Arguments...>{}, arguments...);
    [[maybe_unused]] const detail::Handle result =
        call_c(detail::operand_for<void>(function), operands, detail::scalar_of<R>(), variadic);
    if constexpr (!std::is_void_v<R>) return VarFor<R>{result};
  }

  assembler::Body* body_;
};

}  // namespace loopsmith
