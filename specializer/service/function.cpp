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

void bind_and_call(const DynamicFunction& function, std::span<const CallArgument> operands,
                   std::initializer_list<std::size_t> extent) {
  std::array<Slot, service::most_parameters> parameters;
  detail::bind(function, operands, extent, parameters.data());
  function.pointer()(parameters.data(), function.context());
}

}  // namespace

const Entry& Entry::of(const FunctionBase& function) { return of(lease_of(function)); }

std::string_view FunctionBase::name() const { return Entry::of(*this).source().name(); }

Isa FunctionBase::isa() const { return Entry::of(*this).isa(); }

std::string FunctionBase::fallback_reason() const { return Entry::of(*this).fallback_reason(); }

bool FunctionBase::ready() const { return Entry::of(*this).is_settled(); }

void FunctionBase::wait() const { service::wait_until_settled(lease_of(*this)); }

void FunctionBase::pin() const { cache::Cache::pin(lease_of(*this)); }

const Signature& DynamicFunction::signature() const { return Entry::of(*this).source().program()->signature; }

void DynamicFunction::operator()(std::span<const Slot> parameters) const {
  const std::size_t expected = signature().parameter_count();
  if (parameters.size() != expected) {
    service::throw_misuse(name(), "called with " + std::to_string(parameters.size()) +
                                      " parameters instead of " + std::to_string(expected));
  }
  pointer()(parameters.data(), context());
}

void DynamicFunction::call(std::span<const CallArgument> operands, std::size_t count) const {
  bind_and_call(*this, operands, {count});
}

void DynamicFunction::call(std::span<const CallArgument> operands, std::size_t width,
                           std::size_t height) const {
  bind_and_call(*this, operands, {width, height});
}

}  // namespace loopsmith
