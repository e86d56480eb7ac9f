// Checked calls whose arguments are known only at run time.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

#include <loopsmith/detail/call_validator.hpp>
#include <loopsmith/function.hpp>

#include "specializer/service/entry.hpp"

namespace loopsmith::service {

/// These throw the Error that explains a refused call. `names`, if not empty, has one for each argument.
[[noreturn]] void refuse_form(const Entry& entry, std::size_t operand_count);
[[noreturn]] void refuse_call(const Entry& entry, detail::CallFault fault, const CallArgument& operand,
                              std::span<const std::string> names);

template <bool Plain, class Operands>
[[gnu::always_inline]] inline void bind_or_refuse(const Entry& entry, const Operands& operands,
                                                  std::span<const std::size_t> extent, Slot* parameters,
                                                  std::span<const std::string> names) {
  const Signature& signature = *entry.signature;
  const std::span arguments(signature.arguments);
  if (operands.size() != arguments.size() || (signature.shape == Shape::plane) != (extent.size() == 2)) {
    refuse_form(entry, operands.size());
  }
  detail::CallValidator<Plain, std::dynamic_extent, Operands> validator(arguments, arguments.data(), operands,
                                                                        extent);
  if (!validator.bind(parameters))
    refuse_call(entry, validator.fault(), operands[validator.fault().argument], names);
}

/// Checks the operands and calls the function, or throws Error having written nothing.
template <class Operands, std::size_t Dimensions>
void checked_call(const DynamicFunction& function, const Operands& operands,
                  std::array<std::size_t, Dimensions> extent, std::span<const std::string> names = {}) {
  const Entry& entry = Entry::of(function);
  std::array<Slot, Signature::most_parameters_of_one * limits::arguments + Dimensions> parameters;
  if (entry.has_plain_arguments) {
    bind_or_refuse<true>(entry, operands, extent, parameters.data(), names);
  } else {
    bind_or_refuse<false>(entry, operands, extent, parameters.data(), names);
  }
  function.pointer()(parameters.data(), function.context());
}

}  // namespace loopsmith::service
