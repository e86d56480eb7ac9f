// A kernel made at run time, as machine code that takes plain C parameters.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <loopsmith/kernel.hpp>

namespace loopsmith {

/// Requests `kernel` with each parameter that Signature lists as a C argument, in place of the array of Slot.
/// That suits export and foreign function interfaces, but has no scalar path.
struct Direct {
  DynamicKernel kernel;

  [[nodiscard]] std::string_view name() const { return kernel.name(); }
  [[nodiscard]] std::span<const std::byte> content() const { return kernel.content(); }
};

class DirectFunction : public FunctionBase {
 public:
  using FunctionBase::FunctionBase;

  /// To be cast to the kernel's own prototype. Null if there is no machine code.
  [[nodiscard]] detail::AnyFunction native() const { return isa() == Isa::scalar ? nullptr : address(); }
};

template <Shape S>
struct detail::Recipe<Direct, S> {
  using Baked = List<>;
  using Handle = DirectFunction;

  static void fill(service::Order& order, const Direct& direct) {
    const auto describe = [&direct] { direct.kernel.describe(); };
    order_kernel(order, direct.name(), Convention::direct, Callback<>::to(describe), nullptr);
  }
};

}  // namespace loopsmith
