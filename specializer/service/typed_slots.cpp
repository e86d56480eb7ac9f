// Calls of a DynamicFunction that check the type of each parameter.
#include <array>
#include <string>

#include <loopsmith/function.hpp>

#include "specializer/ir/program.hpp"
#include "specializer/service/misuse.hpp"

namespace loopsmith {
namespace {

using Kind = TypedSlot::Kind;

/// Turns the given parameters into slots, one after another.
class SlotWriter {
 public:
  SlotWriter(const DynamicFunction& function, std::span<const TypedSlot> given, Slot* slots)
      : function_(function), given_(given), slots_(slots) {}

  void value(Lane lane, const char* meaning) {
    const TypedSlot& given = given_[next_];
    if (given.kind != Kind::value) refuse(meaning, name_of(lane), "a pointer");
    const Lane own = *given.lane;
    if (own == lane) return put(given.slot);
    if (!is_integer(own) || !is_integer(lane)) refuse(meaning, name_of(lane), name_of(own));

    const auto bits = given.slot.as<std::uint64_t>();
    const std::int64_t number = is_signed(own) ? ir::sign_extended(own, bits) : 0;
    if (number < 0 ? !is_signed(lane) || static_cast<std::uint64_t>(~number) >= ir::top_bit(lane)
                   : bits > ir::highest_bits(lane))
      refuse(meaning, name_of(lane), number < 0 ? std::to_string(number) : std::to_string(bits));
    put((number < 0 ? static_cast<std::uint64_t>(number) : bits) & ir::all_ones(lane));
  }

  void pointer(Lane lane, bool is_written, const char* meaning) {
    const TypedSlot& given = given_[next_];
    const auto refuse_as = [&](const std::string& found) {
      refuse(meaning, "a pointer to " + name_of(lane), found);
    };
    if (given.kind == Kind::value) refuse_as(name_of(*given.lane));
    if (given.lane && *given.lane != lane) refuse_as("to " + name_of(*given.lane));
    if (is_written && given.kind == Kind::pointer_to_const) refuse_as("to const");
    put(given.slot);
  }

 private:
  void put(Slot slot) { slots_[next_++] = slot; }

  [[noreturn]] void refuse(const char* meaning, const std::string& wanted, const std::string& found) const {
    service::throw_misuse(function_.name(), "parameter " + std::to_string(next_ + 1) + ", " + meaning +
                                                ", must be " + wanted + ", not " + found);
  }

  const DynamicFunction& function_;
  std::span<const TypedSlot> given_;
  Slot* slots_;
  std::size_t next_ = 0;
};

}  // namespace

void DynamicFunction::operator()(std::span<const TypedSlot> parameters) const {
  constexpr Lane size = lane_of<std::size_t>;
  const Signature& expected = signature();
  if (parameters.size() != expected.parameter_count()) {
    service::throw_misuse(name(), "called with " + std::to_string(parameters.size()) +
                                      " parameters instead of " + std::to_string(expected.parameter_count()));
  }
  const bool on_plane = expected.shape == Shape::plane;
  std::array<Slot, Signature::most_parameters_of_one * limits::arguments + 2> slots;
  SlotWriter writer(*this, parameters, slots.data());
  for (const Argument& argument : expected.arguments) {
    if (argument.role == Role::uniform) {
      writer.value(argument.type.lane, "a uniform");
      continue;
    }
    writer.pointer(argument.stored_lane(), argument.is_output(),
                   argument.is_output() ? "an output" : "an input");
    if (argument.is_array() && on_plane) writer.value(lane_of<std::ptrdiff_t>, "a stride");
    if (argument.is_packed()) writer.value(size, "a bit offset");
    if (argument.is_counted()) writer.value(size, "the entries of a table");
    if (argument.role == Role::kept) writer.pointer(size, true, "the count of a kept list");
  }
  writer.value(size, on_plane ? "the width" : "the count");
  if (on_plane) writer.value(size, "the height");
  pointer()(slots.data(), context());
}

}  // namespace loopsmith
