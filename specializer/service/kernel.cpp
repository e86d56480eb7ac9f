// The untyped side of ls::Kernel: the source of an entry that is written in the kernel language.
#include <loopsmith/kernel.hpp>

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "specializer/scalar/interpreter.hpp"
#include "specializer/service/packed_nodes.hpp"
#include "specializer/service/source.hpp"
#include "specializer/targets/describe.hpp"

namespace loopsmith::detail {
namespace {

class KernelSource final : public service::Source {
 public:
  KernelSource(ir::Program program, AnyFunction scalar_entry)
      : program_(std::move(program)), scalar_entry_(scalar_entry) {}
  ~KernelSource() override {
    if (whole_ != &program_) delete whole_;
  }

  [[nodiscard]] std::string_view name() const override { return program_.name; }
  [[nodiscard]] const Signature* signature() const override { return &program_.signature; }
  [[nodiscard]] targets::Code compile() const override { return targets::compile(*program()); }

  [[nodiscard]] const ir::Program* program() const override {
    const ir::Program* whole = whole_;
    if (whole) return whole;
    auto fresh = std::make_unique<ir::Program>(program_);
    fresh->nodes = packed_.unpack();
    return whole_.compare_exchange_strong(whole, fresh.get()) ? fresh.release() : whole;
  }

  [[nodiscard]] std::size_t bytes() const override {
    return sizeof *this + program_.bytes() + packed_.bytes() +
           (interpreter_ ? sizeof *interpreter_ + interpreter_->bytes() : 0);
  }

  void compact() override {
    if (interpreter_) return;
    packed_ = service::PackedNodes(program_.nodes);
    program_.nodes = std::vector<ir::Node>();
    program_.signature.arguments.shrink_to_fit();
    whole_.store(nullptr, std::memory_order_relaxed);
  }

  [[nodiscard]] service::Fallback make_fallback() override {
    interpreter_ = std::make_unique<scalar::Interpreter>(program_);
    return {scalar_entry_, interpreter_.get()};
  }

 private:
  ir::Program program_;  ///< After compact(), its nodes are in packed_.
  service::PackedNodes packed_;
  /// program_ until compact(), and afterwards a copy with its nodes, which is made when first asked for.
  mutable std::atomic<const ir::Program*> whole_ = &program_;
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
  static constinit std::atomic<std::uint64_t> last = 0;
  std::uint64_t unassigned = 0;
  identity.compare_exchange_strong(unassigned, ++last);
  return identity;
}

void Name::refuse(std::string_view text) {
  throw Error("kernel '" + std::string(text.substr(0, longest)) + "...': a name may have at most " +
              std::to_string(longest) + " bytes");
}

}  // namespace loopsmith::detail
