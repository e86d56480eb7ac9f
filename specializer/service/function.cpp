#include <loopsmith/function.hpp>

#include <array>
#include <string>
#include <vector>

#include <loopsmith/error.hpp>

#include "cache/cache.hpp"
#include "specializer/service/entry.hpp"
#include "specializer/service/misuse.hpp"

namespace loopsmith {
namespace {

using service::Entry;

const cache::Lease& lease_of(const FunctionBase& function) {
  if (!function) throw Error("the function handle is empty: it was default-constructed or moved from");
  return function.lease();
}

}  // namespace

const Entry& Entry::of(const FunctionBase& function) { return of(lease_of(function)); }

std::string_view FunctionBase::name() const { return Entry::of(*this).source().name(); }

Isa FunctionBase::isa() const { return Entry::of(*this).isa(); }

std::string FunctionBase::fallback_reason() const { return Entry::of(*this).fallback_reason(); }

bool FunctionBase::ready() const { return Entry::of(*this).is_settled(); }

void FunctionBase::wait() const { service::wait_until_settled(lease_of(*this)); }

void FunctionBase::pin() const { cache::Cache::pin(lease_of(*this)); }

const Signature& DynamicFunction::signature() const { return *Entry::of(*this).source().signature(); }

void DynamicFunction::operator()(std::span<const Slot> parameters) const {
  const std::size_t expected = signature().parameter_count();
  if (parameters.size() != expected) {
    service::throw_misuse(name(), "called with " + std::to_string(parameters.size()) +
                                      " parameters instead of " + std::to_string(expected));
  }
  pointer()(parameters.data(), context());
}

template <std::size_t Dimensions>
void DynamicFunction::checked_call(std::span<const CallArgument> operands,
                                   std::array<std::size_t, Dimensions> extent) const {
  const Signature& expected = signature();
  const bool may_be_plain = takes_plain_calls() && operands.size() == expected.arguments.size() &&
                            expected.shape == (Dimensions == 1 ? Shape::line : Shape::plane);
  std::array<Slot, 2 * limits::arguments + Dimensions> parameters;
  if (!may_be_plain ||
      !detail::PlainCall<>(expected.arguments, operands, extent).try_bind(parameters.data())) {
    detail::bind(*this, operands, extent, parameters.data());
  }
  pointer()(parameters.data(), context());
}

void DynamicFunction::call(std::span<const CallArgument> operands, std::size_t count) const {
  checked_call<1>(operands, {count});
}

void DynamicFunction::call(std::span<const CallArgument> operands, std::size_t width,
                           std::size_t height) const {
  checked_call<2>(operands, {width, height});
}

}  // namespace loopsmith
