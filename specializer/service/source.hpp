// What a cache entry is compiled from.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include <loopsmith/detail/request.hpp>
#include <loopsmith/options.hpp>
#include <loopsmith/signature.hpp>

#include "specializer/ir/program.hpp"
#include "specializer/targets/compile.hpp"

namespace loopsmith::service {

/// A function that does the work without generated code, and its last argument.
struct Fallback {
  detail::AnyFunction pointer = nullptr;
  void* context = nullptr;
  std::size_t stack_bytes = 0;
};

/// It lives as long as its entry, so it must own everything that it uses.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// The memory that it holds now, itself included.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  /// These two are null if it is not written in the kernel language.
  [[nodiscard]] virtual const Signature* signature() const { return nullptr; }
  [[nodiscard]] virtual const ir::Program* program() const { return nullptr; }

  /// Never called for the scalar target. After an asynchronous request, it runs on another thread.
  [[nodiscard]] virtual targets::Code compile() const = 0;
  /// Called at most once, and only if needed. The source keeps the context alive.
  [[nodiscard]] virtual Fallback make_fallback() = 0;
};

/// A request that missed the cache. Its detail::Recipe sets `source`, on the requesting thread.
struct Order {
  Target target;
  Shape shape = Shape::line;
  std::unique_ptr<Source> source;
};

}  // namespace loopsmith::service
