// Kernels whose arguments and shape are known only at run time.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <loopsmith/export.h>
#include <loopsmith/arguments.hpp>
#include <loopsmith/recurrences.hpp>

namespace loopsmith {

namespace detail {
struct CurrentKernel {};
LOOPSMITH_LOCAL inline constexpr CurrentKernel current_kernel;
}  // namespace detail

/// A finished Builder: immutable, cheap to copy, and the same kernel as any other of equal content.
class LOOPSMITH_API DynamicKernel {
 public:
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::span<const Argument> arguments() const;
  /// The bytes that identify the kernel in a cache.
  [[nodiscard]] std::span<const std::byte> content() const;
  /// Repeats the description into the kernel being described, which must still be empty.
  void describe() const;

 private:
  friend class Builder;
  struct Recording;

  explicit DynamicKernel(std::shared_ptr<const Recording> recording);

  std::shared_ptr<const Recording> recording_;
};

/// Declares arguments one by one; they become parameters in that order. Several Builders may be open on one
/// thread, and an operation belongs to the one that its operands come from. A description may also take
/// `ls::Builder&` after its baked parameters, and is then keyed by those and run only on a cache miss.
class LOOPSMITH_API Builder {
 public:
  explicit Builder(std::string_view name);
  explicit Builder(detail::CurrentKernel);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  /// An argument of static type, such as `add<ls::In<float>>()`.
  template <class Parameter>
  [[nodiscard]] Parameter add() {
    return Parameter(declare(Parameter::declaration));
  }

  [[nodiscard]] In<Any> in(Type type) { return In<Any>(declare({.role = Role::in, .type = type})); }
  [[nodiscard]] Out<Any> out(Type type) { return Out<Any>(declare({.role = Role::out, .type = type})); }
  [[nodiscard]] InOut<Any> in_out(Type type) {
    return InOut<Any>(declare({.role = Role::in_out, .type = type}));
  }
  [[nodiscard]] In<Any> packed_in(Lane lane, int bits) {
    return In<Any>(declare_fields(Role::in, lane, bits));
  }
  [[nodiscard]] Out<Any> packed_out(Lane lane, int bits) {
    return Out<Any>(declare_fields(Role::out, lane, bits));
  }
  [[nodiscard]] Result<Any> result(Type type) {
    return Result<Any>(declare({.role = Role::result, .type = type}));
  }
  [[nodiscard]] State<Any> state(Type type) {
    return State<Any>(declare({.role = Role::state, .type = type}));
  }
  [[nodiscard]] Kept<Any> kept(Type type) { return Kept<Any>(declare({.role = Role::kept, .type = type})); }
  [[nodiscard]] Uniform<Any> uniform(Type type);
  [[nodiscard]] Table<Any> table(Type type, std::size_t entries = dynamic_size);

  /// Makes this the Builder of whatever has no operands to tell by: an inner loop whose count is a number, or
  /// a Carried that starts from one. Otherwise that is the Builder which was used last.
  void activate() const;

  /// Ends the description. Throws Error if an output was never assigned.
  [[nodiscard]] DynamicKernel finish();

 private:
  [[nodiscard]] ir::Graph& graph() const;
  [[nodiscard]] detail::Declared declare(const Argument& argument) const;
  [[nodiscard]] detail::Declared declare_fields(Role role, Lane lane, int bits) const;

  std::unique_ptr<ir::Graph> owned_;
  ir::Graph* graph_;  // Null once finished.
};

}  // namespace loopsmith
