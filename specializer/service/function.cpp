#include <loopsmith/function.hpp>

#include <array>
#include <string>

#include <loopsmith/error.hpp>

#include "specializer/service/checked_call.hpp"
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

void FunctionBase::wait() const { Entry::of(*this).wait(lease_); }

std::size_t FunctionBase::stack_bytes() const { return Entry::of(*this).stack_bytes(); }

void FunctionBase::pin() const { Entry::of(*this).pin(lease_); }

const Signature& DynamicFunction::signature() const { return *Entry::of(*this).signature; }

void DynamicFunction::operator()(std::span<const Slot> parameters) const {
  const std::size_t expected = signature().parameter_count();
  if (parameters.size() != expected) {
    service::throw_misuse(name(), "called with " + std::to_string(parameters.size()) +
                                      " parameters instead of " + std::to_string(expected));
  }
  pointer()(parameters.data(), context());
}

void DynamicFunction::call(std::span<const CallArgument> operands, std::size_t count) const {
  service::checked_call(*this, operands, std::array{count});
}

void DynamicFunction::call(std::span<const CallArgument> operands, std::size_t width,
                           std::size_t height) const {
  service::checked_call(*this, operands, std::array{width, height});
}

}  // namespace loopsmith
