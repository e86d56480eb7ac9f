// The parts of a checked call that are too rare to inline: windows that interleave, and the messages.
#include "specializer/service/checked_call.hpp"

#include <loopsmith/expr.hpp>

#include "specializer/service/misuse.hpp"

namespace loopsmith {
namespace {

using detail::CallFault;
using std::to_string;

// Whether any row of `area` meets the bytes from `first` up to `end`.
bool meets(const detail::Footprint& area, std::uintptr_t first, std::uintptr_t end) {
  if (end <= area.start || first >= area.start + area.bytes) return false;
  if (first < area.start + area.row_bytes) return true;
  const std::size_t next_row = (first - area.start - area.row_bytes) / area.pitch + 1;
  return area.start + next_row * area.pitch < end;
}

std::string label_of(std::size_t argument, std::span<const std::string> names) {
  return "argument " + (names.empty() ? to_string(argument + 1) : "'" + names[argument] + "'");
}

std::string cause_of(const CallFault& fault, const Argument& argument, const CallArgument& operand,
                     std::span<const std::string> names) {
  using enum CallFault::Kind;
  const Type type = argument.is_packed() ? Lane::u8 : argument.type;
  const std::string label = label_of(fault.argument, names);
  const std::size_t lane_size = size_of(type.lane);
  switch (fault.kind) {
    case no_count:
      return "no array has one item for each element, so their lengths do not give the count; pass it last";
    case lane:
      return label + " must be of type " + name_of(Type(type.lane)) + ", not " + name_of(Type(*operand.lane));
    case needs_value: return label + " must be a value, not a buffer";
    case needs_buffer: return label + " must be a buffer, not a value";
    case uniform_size:
      return label + " is a uniform " + name_of(type) + ", but its buffer has " + to_string(operand.bytes) +
             " bytes";
    case const_output: return label + " is written, so cannot be const";
    case null: return label + " is null";
    case partial_element: return label + " does not hold a whole number of " + name_of(type) + " elements";
    case length:
      return label + " has a length of " + to_string(operand.bytes / lane_size) + " where this call needs " +
             to_string(fault.number / lane_size + (fault.number % lane_size != 0 ? 1 : 0));
    case short_table:
      return label + " is a table of " + to_string(operand.bytes / type.size()) +
             " entries where the kernel needs at least " + to_string(fault.number);
    case stride:
      return label + " has rows of " + to_string(fault.number) + " bytes, which overlap at a stride of " +
             to_string(operand.stride);
    case positions:
      return label + " has positions for " + to_string(argument.positions.count) + " columns, not for " +
             to_string(fault.number);
    case bit_offset: return label + " does not hold bit fields, so cannot have a bit offset";
    case no_kept_count: return label + " is a kept list, so needs a place for its count";
    case stray_kept_count: return label + " is not a kept list, so has no count";
    case kept_count_overlap: return "the count of " + label + " overlaps " + label_of(fault.number, names);
    case overlap: break;
  }
  return label + " overlaps " + label_of(fault.number, names) +
         "; an output may only be the very same array as an input without margins";
}

}  // namespace

void service::refuse_form(const Entry& entry, std::size_t operand_count) {
  const std::size_t expected = entry.signature->arguments.size();
  if (operand_count != expected) {
    throw_misuse(entry.source().name(),
                 "called with " + to_string(operand_count) + " arguments instead of " + to_string(expected));
  }
  throw_misuse(entry.source().name(), entry.signature->shape == Shape::plane
                                          ? "it is two-dimensional and takes a width and a height"
                                          : "it is one-dimensional and takes a count");
}

void service::refuse_call(const Entry& entry, CallFault fault, const CallArgument& operand,
                          std::span<const std::string> names) {
  const Argument& argument = entry.signature->arguments[fault.argument];
  throw_misuse(entry.source().name(), cause_of(fault, argument, operand, names));
}

bool detail::rows_overlap(Footprint a, Footprint b) noexcept {
  for (std::size_t row = 0; row < (a.pitch == 0 ? 1 : a.rows); ++row) {
    const std::uintptr_t first = a.start + row * a.pitch;
    if (meets(b, first, first + a.row_bytes)) return true;
  }
  return false;
}

void detail::bind(const FunctionBase& function, std::span<const CallArgument> operands,
                  std::span<const std::size_t> extent, Slot* parameters) {
  service::bind_or_refuse<false>(service::Entry::of(function), operands, extent, parameters, {});
}

}  // namespace loopsmith
