// The untyped side of ls::Kernel: the source of an entry that is written in the kernel language.
#include <loopsmith/kernel.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "specializer/scalar/interpreter.hpp"
#include "specializer/service/source.hpp"
#include "specializer/targets/describe.hpp"

namespace loopsmith::detail {
namespace {

class KernelSource final : public service::Source {
 public:
  KernelSource(ir::Program program, AnyFunction scalar_entry)
      : program_(std::move(program)), scalar_entry_(scalar_entry) {}

  [[nodiscard]] std::string_view name() const override { return program_.name; }
  [[nodiscard]] const Signature* signature() const override { return &program_.signature; }
  [[nodiscard]] targets::Code compile() const override { return targets::compile(program_); }
  [[nodiscard]] const ir::Program* program() const override { return &program_; }

  [[nodiscard]] std::size_t bytes() const override {
    return sizeof *this + program_.bytes() +
           (interpreter_ ? sizeof *interpreter_ + interpreter_->bytes() : 0);
  }

  [[nodiscard]] service::Fallback make_fallback() override {
    interpreter_ = std::make_unique<scalar::Interpreter>(program_);
    return {scalar_entry_, interpreter_.get(), interpreter_->stack_bytes()};
  }

 private:
  ir::Program program_;
  AnyFunction scalar_entry_;
  std::unique_ptr<scalar::Interpreter> interpreter_;
};

}  // namespace

void order_kernel(service::Order& order, std::string_view name, Convention convention, Callback<> describe,
                  AnyFunction scalar_entry) {
  const auto body = [](void* callback) { (*static_cast<Callback<>*>(callback))(); };
  order.source = std::make_unique<KernelSource>(
      targets::describe(name, order.target, order.shape, convention, body, &describe), scalar_entry);
}

void interpret(const Slot* parameters, void* context) noexcept {
  static_cast<const scalar::Interpreter*>(context)->run(parameters);
}

std::uint64_t assign_identity(std::atomic<std::uint64_t>& identity) noexcept {
  // Identities from two copies of the library can meet in one cache, so each copy counts from a point of its
  // own among 2^62. Copies that exist at the same time differ in address, and the others in time.
  static constinit std::atomic<std::uint64_t> last = 0;
  if (std::uint64_t unseeded = 0; last == unseeded) {
    const std::array<std::int64_t, 2> place_and_time{
        reinterpret_cast<std::intptr_t>(&last), std::chrono::steady_clock::now().time_since_epoch().count()};
    const cache::Run seed = std::as_bytes(std::span(place_and_time));
    last.compare_exchange_strong(unseeded, cache::hash_of({&seed, 1}) >> 2U);
  }
  std::uint64_t unassigned = 0;
  identity.compare_exchange_strong(unassigned, ++last);
  return identity;
}

void Name::refuse(std::string_view text) {
  throw Error("kernel '" + std::string(text.substr(0, longest)) + "...': a name may have at most " +
              std::to_string(longest) + " bytes");
}

}  // namespace loopsmith::detail
