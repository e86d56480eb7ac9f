// Variables, labels and the other things that an Assembler hands out. All are cheap to copy, and mean
// something only to the Assembler that made them.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <loopsmith/detail/xbyak.hpp>

namespace loopsmith {

enum class Family : std::uint8_t { general32, pointer, mmx, xmm, ymm, zmm, mask };

namespace detail {

struct Handle {
  std::uint32_t owner = 0;  ///< No assembler has the number 0.
  std::uint32_t index = 0;
};

enum class Access : std::uint8_t { read, overwrite };

}  // namespace detail

template <Family F, class R>
struct Var {
  static constexpr Family family = F;
  using Register = R;

  detail::Handle handle;
};

using Var32 = Var<Family::general32, xbyak::Reg32>;  ///< The upper half of its register is zero.
#ifdef LOOPSMITH_XBYAK64
using VarPtr = Var<Family::pointer, xbyak::Reg64>;  ///< A pointer, or an integer of that size.
#else
using VarPtr = Var32;
#endif
using Var64 = Var<Family::mmx, xbyak::Mmx>;
using Var128 = Var<Family::xmm, xbyak::Xmm>;  ///< A float or double is its lowest lane.
using Var256 = Var<Family::ymm, xbyak::Ymm>;
using Var512 = Var<Family::zmm, xbyak::Zmm>;
using VarMask = Var<Family::mask, xbyak::Opmask>;

template <class V>
concept Variable = std::same_as<V, Var<V::family, typename V::Register>>;

/// The kind of variable that holds a parameter or result of type T.
template <class T>
using VarFor = std::conditional_t<std::is_floating_point_v<T>, Var128,
                                  std::conditional_t<std::is_pointer_v<T> || (sizeof(T) > 4), VarPtr, Var32>>;

struct AnyVar {
  template <Variable V>
  AnyVar(V variable) : handle(variable.handle) {}

  detail::Handle handle;
};

struct Label {
  detail::Handle handle;
};

/// A place in a routine's constants, to be used as in `ptr[data + 16]`.
struct Data {
  [[nodiscard]] Data operator+(int bytes) const { return {offset + bytes}; }
#ifdef LOOPSMITH_XBYAK64
  using Address = std::remove_const_t<decltype(xbyak::util::rip + 0)>;
  operator Address() const { return xbyak::util::rip + offset; }
#else
  /// The routine points esi at its constants on entry.
  operator xbyak::RegExp() const { return xbyak::util::esi + offset; }
#endif

  int offset;
};

/// Memory that a variable stands for.
struct Home {
  struct Absolute {
    const void* address;
    bool writable;
  };
  struct Indirect {
    VarPtr base;
    int offset;
  };

  /// An object that outlives the routine's code. If it is const, so is the variable.
  template <class T>
    requires(!std::is_same_v<T, const char>)
  Home(T* object) : place(Absolute{object, !std::is_const_v<T>}) {}
  /// `offset` bytes from where `base` points. From here on, `base` must not be changed.
  Home(VarPtr base, int offset) : place(Indirect{base, offset}) {}
  /// A constant, which never needs to be saved.
  Home(Data data) : place(data) {}

  std::variant<Absolute, Indirect, Data> place;
};

/// Fits any operand that xbyak declares as `const Operand&`.
struct RegisterOrMemory {
  operator const xbyak::Operand&() const {
    if (const auto* reg = std::get_if<xbyak::Reg>(&operand)) return *reg;
    return std::get<xbyak::Address>(operand);
  }

  std::variant<xbyak::Reg, xbyak::Address> operand;
};

namespace detail {

/// The C type of a parameter or result.
struct Scalar {
  int size = 0;  ///< Zero for void.
  bool is_float = false;
  bool is_signed = false;
};

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_void_v<T>) {
    return {};
  } else if constexpr (std::is_enum_v<T>) {
    return scalar_of<std::underlying_type_t<T>>();
  } else {
    constexpr int size =
        std::is_pointer_v<T> ? sizeof(void*) : sizeof(std::conditional_t<std::is_pointer_v<T>, char, T>);
    static_assert((std::is_arithmetic_v<T> || std::is_pointer_v<T> || std::is_null_pointer_v<T>) && size <= 8,
                  "assembly can pass integers, enums, pointers, floats and doubles");
    static_assert(size <= int{sizeof(void*)} || std::is_floating_point_v<T>,
                  "32-bit assembly cannot pass a 64-bit integer");
    return {size, std::is_floating_point_v<T>, std::is_signed_v<T>};
  }
}

struct CallOperand {
  Scalar type;
  std::variant<Handle, Data, std::uint64_t> value;
};

/// The type that an argument has when no parameter gives it one.
template <class A>
auto promoted(const A& argument) {
  if constexpr (std::is_same_v<A, Var32>) {
    return 0;
  } else if constexpr (std::is_same_v<A, VarPtr> || std::is_same_v<A, Data>) {
    return static_cast<const void*>(nullptr);
  } else if constexpr (Variable<A> || std::is_floating_point_v<A>) {
    return 0.0;
  } else if constexpr (std::is_integral_v<A>) {
    return +argument;
  } else {
    return argument;
  }
}

/// `Parameter` is void for an argument that is passed for `...`.
template <class Parameter, class A>
CallOperand operand_for(const A& argument) {
  using P = std::conditional_t<std::is_void_v<Parameter>, decltype(promoted(argument)), Parameter>;
  if constexpr (Variable<A>) {
    static_assert(std::is_same_v<A, VarFor<P>>, "the variable's family does not suit the parameter's type");
    return {scalar_of<P>(), argument.handle};
  } else if constexpr (std::is_same_v<A, Data>) {
    static_assert(std::is_pointer_v<P>, "data is passed by its address");
    return {scalar_of<P>(), argument};
  } else {
    const P value = argument;
    std::uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const void*>(&value), scalar_of<P>().size);
    return {scalar_of<P>(), bits};
  }
}

template <class... Parameters, std::size_t... I, class... Arguments>
std::array<CallOperand, sizeof...(I)> operands_for(std::index_sequence<I...>, const Arguments&... arguments) {
  using Padded = std::tuple<std::type_identity<Parameters>..., std::type_identity<std::void_t<Arguments>>...>;
  return {operand_for<typename std::tuple_element_t<I, Padded>::type>(arguments)...};
}

}  // namespace detail
}  // namespace loopsmith
