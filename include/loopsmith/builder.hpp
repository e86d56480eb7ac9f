// Kernels whose arguments and shape are known only at run time.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <loopsmith/export.h>
#include <loopsmith/arguments.hpp>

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

/// Declares arguments one by one; they become parameters in that order. Operations on the calling thread
/// belong to its newest unfinished Builder. A description may also take `ls::Builder&` after its baked
/// parameters, and is then keyed by those and run only on a cache miss.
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
  [[nodiscard]] Result<Any> result(Lane lane) {
    return Result<Any>(declare({.role = Role::result, .type = lane}));
  }
  [[nodiscard]] Uniform<Any> uniform(Type type);
  [[nodiscard]] Table<Any> table(Type type, std::size_t entries = dynamic_size);

  /// Ends the description. Throws Error if an output was never assigned.
  [[nodiscard]] DynamicKernel finish();

 private:
  [[nodiscard]] ir::Graph& graph() const;
  [[nodiscard]] detail::Declared declare(const Argument& argument) const;

  std::unique_ptr<ir::Graph> owned_;
  ir::Graph* graph_;  // Null once finished.
};

}  // namespace loopsmith
