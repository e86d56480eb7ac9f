// Handles to specialized code.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <loopsmith/export.h>
#include <loopsmith/buffers.hpp>
#include <loopsmith/debugging.hpp>
#include <loopsmith/detail/call_validator.hpp>
#include <loopsmith/detail/parameters.hpp>
#include <loopsmith/detail/request.hpp>
#include <loopsmith/options.hpp>
#include <loopsmith/signature.hpp>

namespace loopsmith {

/// What every handle offers. A handle keeps its code alive, even beyond its Specializer. It may be copied,
/// and used by any number of threads. An empty one must not be called; its queries throw Error.
class LOOPSMITH_API FunctionBase {
 public:
  constexpr FunctionBase() = default;
  explicit FunctionBase(cache::Lease lease) noexcept : lease_(std::move(lease)) {}

  /// False for a handle that was default-constructed or moved from.
  explicit operator bool() const noexcept { return static_cast<bool>(lease_); }

  [[nodiscard]] std::string_view name() const;
  /// The tier that really runs.
  [[nodiscard]] Isa isa() const;
  /// Empty unless the scalar path had to step in.
  [[nodiscard]] std::string fallback_reason() const;

  /// False while an asynchronous request is still being compiled.
  [[nodiscard]] bool ready() const;
  /// Returns once ready(). Compiles on this thread if no other has begun.
  void wait() const;

  /// The most stack that a call uses, on the path that runs now. Of an assembler routine, it leaves out the
  /// functions that it calls, and is 0 for its fallback and for assembly text.
  [[nodiscard]] std::size_t stack_bytes() const;

  /// Keeps the code, and keeps it in the cache through eviction and clear(), until the process ends or the
  /// shared object that requested it is unloaded.
  void pin() const;

  /// The machine code in Intel syntax, with source operations and annotations. Throws Error if there is none.
  [[nodiscard]] std::string listing() const;
  /// The optimized kernel, one operation to a line. Throws Error for an assembler routine.
  [[nodiscard]] std::string ir() const;
  /// Throws Error if there is no machine code.
  [[nodiscard]] LoopStatistics loop_statistics() const;

  /// The last argument of pointer().
  [[nodiscard]] void* context() const noexcept { return callable().context; }

  [[nodiscard]] const cache::Lease& lease() const noexcept { return lease_; }

 protected:
  [[nodiscard]] detail::AnyFunction address() const noexcept {
    return callable().pointer.load(std::memory_order_acquire);
  }
  [[nodiscard]] const detail::Callable& callable() const noexcept {
    return *static_cast<const detail::Callable*>(lease_.get());
  }

 private:
  cache::Lease lease_;
};

template <class Prototype>
class BasicFunction;

/// A handle to a function of known C type.
template <class R, class... Parameters>
class BasicFunction<R(Parameters...)> : public FunctionBase {
 public:
  using Pointer = R (*)(Parameters..., void* context);
  using Native = R (*)(Parameters...);
  using FunctionBase::FunctionBase;

  /// One indirect call, which takes no lock and allocates nothing.
  R operator()(Parameters... parameters) const { return pointer()(parameters..., context()); }

  /// With context(), a C-style pair that works on every path for as long as the code is kept alive.
  [[nodiscard]] Pointer pointer() const noexcept { return reinterpret_cast<Pointer>(address()); }

  /// The machine code as a plain function; null on the scalar path.
  [[nodiscard]] Native native() const {
    return isa() == Isa::scalar ? nullptr : reinterpret_cast<Native>(address());
  }
};

namespace detail {

/// Checks the operands of a call against the function's signature and writes its parameters. Throws Error.
/// `extent` is the count, or the width and height; if it is empty, the lengths of the arrays give the count.
LOOPSMITH_API void bind(const FunctionBase& function, std::span<const CallArgument> operands,
                        std::span<const std::size_t> extent, Slot* parameters);

template <Shape S, class Arguments, class Flat, class Unchecked>
class KernelFunction;

template <Shape S, class... Arguments, class... Flat, class... Unchecked>
class KernelFunction<S, List<Arguments...>, List<Flat...>, List<Unchecked...>>
    : public BasicFunction<void(Flat...)> {
  static constexpr bool has_arrays =
      ((Arguments::declaration.is_array() || Arguments::declaration.role == Role::kept) || ...);

 public:
  using BasicFunction<void(Flat...)>::BasicFunction;

  /// Unchecked: pointers, or Rows on a plane, followed by the count, or the width and height.
  void operator()(Unchecked... parameters) const {
    const BasicFunction<void(Flat...)>& flat = *this;
    if constexpr (S == Shape::line) {
      flat(parameters...);
    } else {
      std::apply(flat, std::tuple_cat(flatten(parameters)...));
    }
  }

  /// Checked: a span for each array and table. Throws Error, having written nothing, if their lengths
  /// disagree, a table is too short, or an output overlaps another argument without being exactly an input.
  void operator()(typename Passing<Arguments, S>::Checked... arguments) const
    requires(S == Shape::line && has_arrays)
  {
    checked_call<>(arguments...);
  }

  /// Checked likewise, with the count given. The spans may be longer than it needs.
  void operator()(typename Passing<Arguments, S>::Checked... arguments, std::size_t count) const
    requires(S == Shape::line && has_arrays)
  {
    checked_call<std::size_t>(arguments..., count);
  }

  /// Checked likewise, with SpanRows for each array.
  void operator()(typename Passing<Arguments, S>::Checked... arguments, std::size_t width,
                  std::size_t height) const
    requires(S == Shape::plane && has_arrays)
  {
    checked_call<std::size_t, std::size_t>(arguments..., width, height);
  }

  /// What pointer() is on the scalar path.
  static void scalar_entry(Flat... parameters, void* context) {
    const std::array<Slot, sizeof...(Flat)> slots{Slot(parameters)...};
    interpret(slots.data(), context);
  }

 private:
  using Slots = std::array<Slot, sizeof...(Flat)>;
  using Operands = std::array<CallArgument, sizeof...(Arguments)>;
  LOOPSMITH_LOCAL static constexpr std::array<Argument, sizeof...(Arguments)> declarations{
      Arguments::declaration...};

  template <class... Sizes>
  [[gnu::always_inline]] void checked_call(typename Passing<Arguments, S>::Checked... arguments,
                                           Sizes... sizes) const {
    const Operands operands{Passing<Arguments, S>::operand(arguments)...};
    const std::array<std::size_t, sizeof...(Sizes)> extent{sizes...};
    constexpr bool may_be_plain = (is_plain_argument(Arguments::declaration) && ...);
    Slots slots;
    if (may_be_plain && *this && this->callable().has_plain_arguments) [[likely]] {
      CallValidator<true, sizeof...(Arguments), Operands> validator(
          declarations, this->callable().signature->arguments.data(), operands, extent);
      if (validator.bind(slots.data())) [[likely]]
        return call_with(slots, std::index_sequence_for<Flat...>{});
    }
    bind_and_call<Sizes...>(arguments..., sizes...);
  }

  // For arguments that are not plain, and for errors. It builds the operands again, so that the inlined check
  // above can keep its own in registers.
  template <class... Sizes>
  [[gnu::noinline]] void bind_and_call(typename Passing<Arguments, S>::Checked... arguments,
                                       Sizes... sizes) const {
    Slots slots;
    detail::bind(*this, Operands{Passing<Arguments, S>::operand(arguments)...},
                 std::array<std::size_t, sizeof...(Sizes)>{sizes...}, slots.data());
    call_with(slots, std::index_sequence_for<Flat...>{});
  }

  template <std::size_t... I>
  [[gnu::always_inline]] void call_with(const Slots& slots, std::index_sequence<I...>) const {
    this->pointer()(slots[I].template as<Flat>()..., this->context());
  }
};

template <Shape S, class... Arguments>
using FunctionOf = KernelFunction<S, List<Arguments...>, FlatParameters<S, Arguments...>,
                                  UncheckedParameters<S, Arguments...>>;

}  // namespace detail

/// The handle to a kernel with these arguments, as in `Function<Out<float>, In<float>, Uniform<float>>`.
template <class... Arguments>
using Function = detail::FunctionOf<Shape::line, Arguments...>;

/// The handle that specialize_2d gives.
template <class... Arguments>
using Function2d = detail::FunctionOf<Shape::plane, Arguments...>;

/// The handle to a kernel whose arguments were declared at run time, with a Builder.
class LOOPSMITH_API DynamicFunction : public BasicFunction<void(const Slot*)> {
 public:
  using BasicFunction::BasicFunction;

  [[nodiscard]] const Signature& signature() const;

  /// Calls with the parameters that Signature lists. Only their number is checked.
  void operator()(std::span<const Slot> parameters) const;
  /// Throws Error unless their number and types are right. An integer of another type must fit.
  void operator()(std::span<const TypedSlot> parameters) const;
  void operator()(std::initializer_list<TypedSlot> parameters) const { (*this)(std::span(parameters)); }

  /// Calls with one operand for each argument. Throws Error, having written nothing, unless each has the
  /// right type, is long enough, and overlaps no output that it should not.
  void call(std::span<const CallArgument> operands, std::size_t count) const;
  void call(std::span<const CallArgument> operands, std::size_t width, std::size_t height) const;
  void call(std::initializer_list<CallArgument> operands, std::size_t count) const {
    call(std::span(operands), count);
  }
  void call(std::initializer_list<CallArgument> operands, std::size_t width, std::size_t height) const {
    call(std::span(operands), width, height);
  }
};

}  // namespace loopsmith
