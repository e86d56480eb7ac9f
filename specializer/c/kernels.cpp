// The C interface to kernels as text.
#include <array>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

#include <loopsmith/direct.hpp>
#include <loopsmith/specializer.hpp>
#include <loopsmith/text.hpp>

#include "specializer/c/boundary.hpp"
#include "specializer/service/checked_call.hpp"

using namespace loopsmith;
using namespace loopsmith::c;

static_assert(twins(LS_BOOL, Lane::boolean) && twins(LS_F64, Lane::f64) && twins(LS_KEPT, Role::kept));
static_assert(sizeof(ls_slot) == sizeof(Slot) && alignof(ls_slot) == alignof(Slot));

struct ls_kernel {
  TextKernel text;
};

struct ls_function {
  TextKernel text;
  DynamicKernel kernel;
  Options options;
  DynamicFunction packed;
  std::string isa;
  std::string fallback_reason;

  // Made when first asked for.
  mutable std::mutex lock = {};
  mutable DirectFunction direct = {};
  mutable std::string listing = {};
};

namespace {

Binding binding_of(const ls_binding& given) {
  const std::string_view name = &required(given.name, "the name of a binding");
  if (given.text != nullptr) return {name, std::string_view(given.text)};
  const Lane lane = enumerator(given.type, Lane::f64, "type");
  if (given.count > limits::baked_table_bytes)
    throw Error("'" + std::string(name) + "' has too many numbers");
  const auto* bytes = static_cast<const std::byte*>(given.numbers);
  return {name, lane, items(bytes, given.count * size_of(lane), "the value of a binding")};
}

template <Shape S>
ls_status specialize_as(const ls_kernel* kernel, const ls_binding* bindings, size_t binding_count,
                        const ls_options* options, ls_function** function) {
  return create(function, [&] {
    const TextKernel& text = required(kernel, "the kernel").text;
    std::vector<Binding> values;
    for (const ls_binding& binding : items(bindings, binding_count, "the array of bindings")) {
      values.push_back(binding_of(binding));
    }
    const DynamicKernel bound = text.bind(values);
    const Options wanted = options_of(options);
    const DynamicFunction packed = Specializer::shared().specialize<S>(wanted, bound);
    return new ls_function{
        text, bound, wanted, packed, std::string(name_of(packed.isa())), packed.fallback_reason()};
  });
}

/// The buffers of a call, as the validator reads them.
template <class Buffer>
struct Operands {
  std::span<const Buffer> buffers;
  const ls_function& callee;

  [[nodiscard]] std::size_t size() const { return buffers.size(); }
  [[nodiscard]] CallArgument operator[](std::size_t i) const {
    // ls_buffer has one pointer for all roles; only outputs are written through it.
    CallArgument operand(std::span<std::byte>{}, buffers[i].stride);
    operand.slot = buffers[i].data;
    operand.bytes = buffers[i].size;
    if constexpr (std::is_same_v<Buffer, ls_typed_buffer>) add_what_is_stated(operand, i);
    return operand;
  }

  void add_what_is_stated(CallArgument& operand, std::size_t i) const {
    operand.bit_offset = buffers[i].bit_offset;
    operand.kept_count = buffers[i].kept_count;
    const Lane lane = enumerator(buffers[i].type, Lane::f64, "type");
    const Argument& argument = callee.kernel.arguments()[i];
    if (argument.role == Role::uniform) {
      // The validator takes a uniform as plain bytes, or as a value, which is how it learns of a wrong type.
      if (lane == argument.type.lane) return;
      operand.kind = CallArgument::Kind::value;
    }
    operand.lane = lane;
  }
};

template <class Buffer, class... Extent>
ls_status call(const ls_function* function, const Buffer* buffers, size_t buffer_count,
               Extent... extent) noexcept {
  return guarded([&] {
    const ls_function& callee = required(function, "the function");
    service::checked_call(callee.packed,
                          Operands<Buffer>{items(buffers, buffer_count, "the array of buffers"), callee},
                          std::array{extent...}, callee.text.argument_names());
  });
}

const Argument& argument_of(const ls_function* function, std::size_t index) {
  const std::span arguments = required(function, "the function").kernel.arguments();
  if (index >= arguments.size()) refuse_number("argument", static_cast<std::int64_t>(index));
  return arguments[index];
}

void require_code(const FunctionBase& function) {
  if (function.isa() != Isa::scalar) return;
  const std::string reason = function.fallback_reason();
  throw NoCode("there is no machine code: " + (reason.empty() ? "the scalar path was asked for" : reason));
}

}  // namespace

ls_status ls_kernel_parse(const char* text, size_t size, const char* origin, ls_kernel** kernel) {
  return create(kernel, [&] {
    const std::span source = items(text, size, "the text");
    return new ls_kernel{TextKernel::parse({source.data(), source.size()}, origin ? origin : "text")};
  });
}

ls_status ls_kernel_read(const char* path, ls_kernel** kernel) {
  return create(kernel, [path] { return new ls_kernel{TextKernel::read(&required(path, "the path"))}; });
}

void ls_kernel_free(ls_kernel* kernel) { delete kernel; }

size_t ls_kernel_constant_count(const ls_kernel* kernel) {
  return kernel ? kernel->text.constants().size() : 0;
}

ls_status ls_kernel_constant(const ls_kernel* kernel, size_t index, ls_constant_info* info) {
  return guarded([&] {
    const std::span constants = required(kernel, "the kernel").text.constants();
    if (index >= constants.size()) refuse_number("constant", static_cast<std::int64_t>(index));
    const TextConstant& found = constants[index];
    required(info, "the pointer for the result") = {found.name.c_str(), static_cast<int32_t>(found.lane),
                                                    found.is_array, found.has_default};
  });
}

ls_status ls_specialize(const ls_kernel* kernel, const ls_binding* bindings, size_t binding_count,
                        const ls_options* options, ls_function** function) {
  return specialize_as<Shape::line>(kernel, bindings, binding_count, options, function);
}

ls_status ls_specialize_2d(const ls_kernel* kernel, const ls_binding* bindings, size_t binding_count,
                           const ls_options* options, ls_function** function) {
  return specialize_as<Shape::plane>(kernel, bindings, binding_count, options, function);
}

void ls_function_free(ls_function* function) { delete function; }

const char* ls_function_isa(const ls_function* function) { return function ? function->isa.c_str() : ""; }

const char* ls_function_fallback_reason(const ls_function* function) {
  return function ? function->fallback_reason.c_str() : "";
}

size_t ls_function_stack_bytes(const ls_function* function) {
  return function ? function->packed.stack_bytes() : 0;
}

ls_status ls_function_listing(const ls_function* function, const char** listing) {
  return create(listing, [function] {
    const ls_function& listed = required(function, "the function");
    require_code(listed.packed);
    const std::scoped_lock held(listed.lock);
    if (listed.listing.empty()) listed.listing = listed.packed.listing();
    return listed.listing.c_str();
  });
}

size_t ls_function_argument_count(const ls_function* function) {
  return function ? function->kernel.arguments().size() : 0;
}

ls_status ls_function_argument(const ls_function* function, size_t index, ls_argument_info* info) {
  return guarded([&] {
    const Argument& found = argument_of(function, index);
    const Margins margins = found.stored_margins();
    required(info, "the pointer for the result") = {
        .name = function->text.argument_names()[index].c_str(),
        .role = static_cast<int32_t>(found.role),
        .type = static_cast<int32_t>(found.type.lane),
        .channels = found.type.channels,
        .entries = static_cast<int32_t>(found.entries),
        .margins = {margins.left, margins.right, margins.top, margins.bottom},
        .subsampling = {found.rate.items == 1 ? found.rate.elements : 0, 1 << found.y_shift},
        .rate = {found.rate.items, found.rate.elements},
        .bits = found.bits,
        .positions = found.positions.count};
  });
}

ls_status ls_function_array_size(const ls_function* function, size_t index, size_t width, size_t height,
                                 size_t* row_bytes, size_t* rows) {
  return guarded([&] {
    const Argument& array = argument_of(function, index);
    if (!array.is_array()) throw Error("'" + function->text.argument_names()[index] + "' is not an array");
    const Margins margins = array.stored_margins();
    size_t& row_count = required(rows, "the pointer for the rows");
    required(row_bytes, "the pointer for the bytes") = array.row_bytes(width);
    row_count = detail::plus(array.rows_for(height), margins.top + margins.bottom);
  });
}

ls_status ls_call(const ls_function* function, const ls_buffer* buffers, size_t buffer_count, size_t count) {
  return call(function, buffers, buffer_count, count);
}

ls_status ls_call_2d(const ls_function* function, const ls_buffer* buffers, size_t buffer_count, size_t width,
                     size_t height) {
  return call(function, buffers, buffer_count, width, height);
}

ls_status ls_call_typed(const ls_function* function, const ls_typed_buffer* buffers, size_t buffer_count,
                        size_t count) {
  return call(function, buffers, buffer_count, count);
}

ls_status ls_call_typed_2d(const ls_function* function, const ls_typed_buffer* buffers, size_t buffer_count,
                           size_t width, size_t height) {
  return call(function, buffers, buffer_count, width, height);
}

ls_entry ls_function_pointer(const ls_function* function) {
  return function ? reinterpret_cast<ls_entry>(function->packed.pointer()) : nullptr;
}

void* ls_function_context(const ls_function* function) {
  return function ? function->packed.context() : nullptr;
}

ls_status ls_function_native(const ls_function* function, ls_native* native) {
  return create(native, [function] {
    const ls_function& source = required(function, "the function");
    const std::scoped_lock held(source.lock);
    if (!source.direct) {
      const Direct direct{source.kernel};
      source.direct = source.packed.signature().shape == Shape::line ? specialize(source.options, direct)
                                                                     : specialize_2d(source.options, direct);
    }
    require_code(source.direct);
    return source.direct.native();
  });
}
