#include "specializer/assembler/source.hpp"

#include <string>
#include <utility>

#include <loopsmith/float_environment.hpp>

#include "specializer/service/misuse.hpp"

namespace loopsmith::assembler {
namespace {

class AssembledSource final : public inspect::AnnotatedSource {
 public:
  AssembledSource(std::string_view name, Assembled assembled, detail::BoundFallback fallback)
      : name_(name), assembled_(std::move(assembled)), fallback_(std::move(fallback)) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] const std::vector<inspect::Note>& notes() const override { return assembled_.notes; }
  [[nodiscard]] targets::Code compile() const override { return assembled_.code; }

  [[nodiscard]] std::size_t bytes() const override {
    std::size_t total = sizeof *this + name_.size() + assembled_.code.bytes.capacity() + fallback_.bytes;
    for (const inspect::Note& note : notes()) total += sizeof note + note.text.size();
    return total;
  }

  [[nodiscard]] service::Fallback make_fallback() override {
    if (fallback_.entry) return {fallback_.entry, fallback_.context.get()};
    const targets::Code& code = assembled_.code;
    const std::string cause = !code.refusal.empty() ? code.refusal
                              : code.bytes.empty()  ? "the target is the scalar path"
                                                    : "its code cannot be made executable now";
    service::throw_misuse(name_, cause + ", and no fallback was given");
  }

 private:
  std::string name_;
  Assembled assembled_;
  detail::BoundFallback fallback_;
};

}  // namespace

void fill_order(service::Order& order, std::string_view name, detail::Callback<Assembled&> assemble,
                detail::BoundFallback fallback) {
  const DefaultFloatEnvironment environment;
  Assembled assembled;
  try {
    if (order.target.isa != Isa::scalar) assemble(assembled);
  } catch (const Error& error) {
    service::throw_misuse(name, error.what());
  }
  order.source = std::make_unique<AssembledSource>(name, std::move(assembled), std::move(fallback));
}

}  // namespace loopsmith::assembler
