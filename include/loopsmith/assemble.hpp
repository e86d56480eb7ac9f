// Functions from Intel-syntax text. This header does not include xbyak.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include <loopsmith/export.h>
#include <loopsmith/specializer.hpp>

namespace loopsmith {

/// Position-independent code, to be placed at a 64-byte boundary.
struct MachineCode {
  std::vector<std::uint8_t> bytes;
  std::size_t entry = 0;  ///< Of the label that `.globl` names, or else 0.
};

/// The bytes for `text`, whatever this CPU can run. Throws Error, which gives the line and the cause.
[[nodiscard]] LOOPSMITH_API MachineCode encode(std::string_view text);

/// A whole function as text, to be requested from a Specializer. It is keyed by its content.
template <class Prototype>
struct Assembly {
  std::string_view text;
  /// Runs if the text cannot. Without one, such a request throws Error.
  Prototype* fallback = nullptr;
  /// For errors, listings, gdb and perf.
  std::string_view title = "assembly";

  [[nodiscard]] std::string_view name() const { return title; }
  [[nodiscard]] auto content() const {
    return std::tuple(text, title, reinterpret_cast<std::uintptr_t>(fallback));
  }
};

namespace detail {

/// A function whose last argument is `context`.
struct BoundFallback {
  AnyFunction entry = nullptr;
  std::shared_ptr<void> context = {};
  std::size_t bytes = 0;  ///< That the context holds.
};

LOOPSMITH_API void order_assembly(service::Order& order, std::string_view name, std::string_view text,
                                  BoundFallback fallback);

template <class R, class... Parameters>
struct Recipe<Assembly<R(Parameters...)>, Shape::line> {
  using Baked = List<>;
  using Handle = BasicFunction<R(Parameters...)>;
  using Plain = R (*)(Parameters...);

  static void fill(service::Order& order, const Assembly<R(Parameters...)>& assembly) {
    BoundFallback fallback;
    if (assembly.fallback) {
      fallback = {reinterpret_cast<AnyFunction>(&enter_fallback), std::make_unique<Plain>(assembly.fallback)};
    }
    order_assembly(order, assembly.title, assembly.text, std::move(fallback));
  }

  static R enter_fallback(Parameters... parameters, void* context) {
    return (*static_cast<Plain*>(context))(parameters...);
  }
};

}  // namespace detail

/// Assembles and caches a function, as in `ls::assemble<int(int)>("lea eax, [rdi + 1]\nret")`. The text is
/// taken as it stands, and must keep to the platform's calling convention. Throws Error.
template <class Prototype>
[[nodiscard]] BasicFunction<Prototype> assemble(const Options& options, std::string_view text,
                                                Prototype* fallback = nullptr) {
  return specialize(options, Assembly<Prototype>{text, fallback});
}
template <class Prototype>
[[nodiscard]] BasicFunction<Prototype> assemble(std::string_view text, Prototype* fallback = nullptr) {
  return assemble<Prototype>(Options{}, text, fallback);
}

}  // namespace loopsmith
