// The validator gives one answer, whether or not it may assume that the arguments are plain.
#include <loopsmith/detail/call_validator.hpp>

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "tests/service/kernels.hpp"
#include "tests/support/errors.hpp"

namespace loopsmith::testing {
namespace {

using test::error_of;

constexpr Kernel varied{"varied", [](Builder& builder) {
                          auto out = builder.add<Out<std::int16_t>>();
                          const auto in = builder.add<In<std::int16_t>>();
                          auto bytes = builder.add<InOut<std::uint8_t, 2>>();
                          const auto narrow = builder.add<In<std::uint8_t>>();
                          const auto table = builder.add<Table<std::int16_t>>();
                          const auto fixed = builder.add<Table<std::int16_t, 2>>();
                          const auto offset = builder.add<Uniform<std::int16_t>>();
                          auto total = builder.add<Result<std::int16_t>>();
                          out = table[narrow] + fixed[narrow] + offset;
                          bytes = bytes + 1;
                          total = sum(in);
                        }};

constexpr std::size_t argument_count = 8;
constexpr std::size_t room = 64;  // For each operand.

// Operands that are right, but for a few random changes.
std::vector<CallArgument> nearly_right(const Signature& signature, std::size_t width, std::size_t height,
                                       std::span<std::byte> memory, std::mt19937& random) {
  const auto rarely = [&] { return random() % 24 == 0; };
  const auto nudge = [&] { return rarely() ? static_cast<std::ptrdiff_t>(random() % 5) - 2 : 0; };
  std::vector<CallArgument> operands;
  for (const Argument& argument : signature.arguments) {
    const auto row = static_cast<std::ptrdiff_t>(argument.type.size() * (argument.is_array() ? width : 2));
    const std::ptrdiff_t stride = rarely() ? -row : row + nudge();
    const std::ptrdiff_t rows = argument.is_array() ? static_cast<std::ptrdiff_t>(height) : 1;
    const std::size_t place = rarely() ? random() % argument_count : operands.size();
    const auto size = static_cast<std::size_t>(std::max<std::ptrdiff_t>(row * rows + nudge(), 0));
    CallArgument operand(memory.subspan(room * (place + 1) + nudge(), size), stride);
    if ((argument.role == Role::uniform) != rarely()) operand = std::int16_t{7};
    if (rarely() && operand.kind == CallArgument::Kind::writable)
      operand.kind = CallArgument::Kind::read_only;
    if (rarely()) operand.lane = Lane::i16;
    operands.push_back(operand);
  }
  return operands;
}

TEST(CallValidator, AssumingPlainArgumentsChangesNothing) {
  const DynamicFunction line = specialize(varied);
  const DynamicFunction plane = specialize_2d(varied);
  std::vector<std::byte> memory(room * (argument_count + 2));
  std::mt19937 random(4);
  int accepted = 0;
  for (std::size_t trial = 0; trial < 60'000; ++trial) {
    const std::size_t dimensions = trial % 3;
    const DynamicFunction& function = dimensions == 2 ? plane : line;
    const Signature& signature = function.signature();
    const std::array<std::size_t, 2> sizes{random() % 4, dimensions == 2 ? random() % 4 : 1};
    const auto extent = std::span(sizes).first(dimensions);
    const std::vector<CallArgument> operands = nearly_right(signature, sizes[0], sizes[1], memory, random);

    std::vector<Slot> quick(signature.parameter_count(), 0);
    std::vector<Slot> full = quick;
    detail::CallValidator<true, std::dynamic_extent, std::vector<CallArgument>> plain(
        signature.arguments, signature.arguments.data(), operands, extent);
    const bool is_sound = plain.bind(quick.data());
    const std::string error = error_of([&] { detail::bind(function, operands, extent, full.data()); });
    ASSERT_EQ(error == "no error", is_sound) << trial << ": " << error;
    if (!is_sound) continue;
    ++accepted;
    ASSERT_EQ(std::memcmp(quick.data(), full.data(), full.size() * sizeof(Slot)), 0) << trial;
  }
  EXPECT_GT(accepted, 10'000);
}

}  // namespace
}  // namespace loopsmith::testing
