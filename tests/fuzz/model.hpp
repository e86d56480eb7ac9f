// What a sketch means, worked out one element at a time as the manual words it. Addressing, loops, state and
// effects share no code with the library, and operations come from tests/matrix/reference.hpp. Only a
// function that is written in the language, such as `exp`, is left to the scalar path: its bits are defined
// by that text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "specializer/scalar/interpreter.hpp"
#include "tests/fuzz/sketch.hpp"

namespace loopsmith::fuzz {

class Model {
 public:
  /// The sketch must be a valid kernel, and outlive the model.
  explicit Model(const Sketch& sketch);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  void run(std::span<const Slot> parameters);

 private:
  using Action = std::function<void()>;

  /// A statement while the model runs.
  struct Entry {
    std::vector<std::uint64_t> lanes;  ///< Its value; for a reduction, the result so far.
    std::vector<std::uint64_t> held;   ///< What a state or an accumulator has next; the best key so far.
    std::size_t kept = 0;
    std::size_t parameter = 0;
    Margins margins;
    std::vector<std::int32_t> starts;
    Action action;
    int next = 0;  ///< The statement to go on with.
  };

  [[nodiscard]] const Statement& statement(int at) const { return sketch_->statements[at]; }
  [[nodiscard]] Lane lane_of_value(int at) const { return statement(at).type.lane; }
  /// One channel is repeated across any number.
  [[nodiscard]] std::uint64_t channel(int at, std::size_t c) const {
    const std::vector<std::uint64_t>& lanes = entries_[at].lanes;
    return lanes[lanes.size() == 1 ? 0 : c];
  }
  [[nodiscard]] std::int64_t clamped(int at, std::size_t c, std::int64_t low, std::int64_t high) const;
  [[nodiscard]] std::uint64_t definite(int at, std::size_t c) const;
  [[nodiscard]] std::byte* pointer(int argument) const;
  [[nodiscard]] std::byte* row_of(int array, std::int64_t row) const;
  [[nodiscard]] std::size_t bit_of(int array, std::int64_t item) const;

  template <class LaneAt>
  [[nodiscard]] Action each_channel(int at, const LaneAt& lane_at);
  [[nodiscard]] Action value_action(int at);
  [[nodiscard]] Action movement(int at);
  [[nodiscard]] Action table_read(int at);
  [[nodiscard]] Action operation(int at);
  [[nodiscard]] Action composite(int at);
  [[nodiscard]] Action loop(int at);
  [[nodiscard]] Action effect_action(int at);
  [[nodiscard]] Action reduction(int at);

  void read(int input, std::int64_t dx, std::int64_t dy, std::span<std::uint64_t> lanes) const;
  void write(int output, int value) const;
  void evaluate(int first, int end) const;
  void start(int at);
  void finish(int at);

  const Sketch* sketch_;
  std::vector<Entry> entries_;
  std::vector<Action> effects_;
  std::deque<ir::Program> programs_;
  std::deque<scalar::Interpreter> functions_;
  std::span<const Slot> parameters_;
  std::int64_t width_ = 0;
  std::int64_t height_ = 0;
  std::int64_t x_ = 0;
  std::int64_t y_ = 0;
};

}  // namespace loopsmith::fuzz
