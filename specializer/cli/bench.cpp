#include <algorithm>
#include <chrono>
#include <cstring>
#include <iomanip>
#include <memory>
#include <random>
#include <vector>

#include <loopsmith/features.hpp>
#include <loopsmith/specializer.hpp>

#include "commands.hpp"

namespace loopsmith::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t entries_of_open_table = 256;
constexpr double most_bytes = 4e9;
constexpr std::size_t cache_line = 64;

/// Floats lie between 0.5 and 1.5, clear of the denormals and NaNs that slow some processors.
Slot random_lane(Lane lane, std::mt19937_64& random) {
  const double real = std::uniform_real_distribution(0.5, 1.5)(random);
  switch (lane) {
    case Lane::f64: return real;
    case Lane::f32: return static_cast<float>(real);
    case Lane::f16: return Half{static_cast<std::uint16_t>(0x3800 + random() % 0x600)};
    case Lane::boolean: return real < 1;
    default: return random() >> (64 - 8 * size_of(lane));
  }
}

/// Random contents for every argument of a kernel, and the parameters that pass them.
class Inputs {
 public:
  Inputs(const Signature& signature, std::size_t width, std::size_t height) {
    for (const Argument& argument : signature.arguments) {
      if (argument.role == Role::uniform) {
        parameters_.push_back(random_lane(argument.type.lane, random_));
      } else if (argument.is_array()) {
        const Margins& margins = argument.margins;
        const std::size_t columns = ((width - 1) >> argument.rate.shift()) + 1 + margins.left + margins.right;
        const std::size_t rows = ((height - 1) >> argument.y_shift) + 1 + margins.top + margins.bottom;
        const std::size_t size = argument.type.size();
        parameters_.emplace_back(allocate(argument, columns, rows) +
                                 (margins.top * columns + margins.left) * size);
        if (signature.shape == Shape::plane) parameters_.emplace_back(columns * size);
      } else {
        const bool open = signature.parameters_of(argument) == 2;
        parameters_.emplace_back(
            allocate(argument, open ? entries_of_open_table : std::max(argument.entries, 1U), 1));
        if (open) parameters_.emplace_back(entries_of_open_table);
      }
    }
    parameters_.emplace_back(width);
    if (signature.shape == Shape::plane) parameters_.emplace_back(height);
  }

  [[nodiscard]] const Slot* parameters() const { return parameters_.data(); }
  [[nodiscard]] bool is_updated_in_place() const { return !originals_.empty(); }

  void restore() {
    for (const auto& [place, bytes] : originals_) std::ranges::copy(bytes, place);
  }

 private:
  std::byte* allocate(const Argument& argument, std::size_t columns, std::size_t rows) {
    allocated_ += static_cast<double>(columns) * static_cast<double>(rows) * argument.type.size();
    if (allocated_ > most_bytes) throw Error("the arrays would take more than 4 GB; ask for fewer elements");
    const std::size_t size = columns * rows * argument.type.size();
    std::size_t room = size + cache_line;
    void* start = buffers_.emplace_back(room).data();
    auto* bytes = static_cast<std::byte*>(std::align(cache_line, size, start, room));
    const Lane lane = argument.type.lane;
    for (std::size_t at = 0; at < size; at += size_of(lane)) {
      const Slot value = random_lane(lane, random_);
      std::memcpy(bytes + at, &value, size_of(lane));
    }
    if (argument.role == Role::in_out) originals_.emplace_back(bytes, std::vector(bytes, bytes + size));
    return bytes;
  }

  std::mt19937_64 random_;
  double allocated_ = 0;
  std::vector<std::vector<std::byte>> buffers_;
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> originals_;
  std::vector<Slot> parameters_;
};

/// Elements a second in the quickest batch of calls.
double speed_of(const DynamicFunction& function, Inputs& inputs, std::size_t elements,
                Clock::duration budget) {
  // Long enough to hide the clock, but not so long that an array updated in place decays to denormals.
  const std::size_t calls =
      std::clamp<std::size_t>(100'000 / elements, 1, inputs.is_updated_in_place() ? 16 : 4096);
  auto best = Clock::duration::max();
  const auto deadline = Clock::now() + budget;
  for (int batches = 0; batches < 2 || Clock::now() < deadline; ++batches) {
    inputs.restore();
    const auto start = Clock::now();
    for (std::size_t i = 0; i < calls; ++i) function.pointer()(inputs.parameters(), function.context());
    best = std::min(best, std::max(Clock::now() - start, Clock::duration(1)));
  }
  return static_cast<double>(calls * elements) / std::chrono::duration<double>(best).count();
}

}  // namespace

void bench(const Request& request, const Workload& workload, std::ostream& out) {
  const Loaded loaded = request.load();
  const bool on_plane = loaded.shape == Shape::plane || workload.height > 0;
  const std::size_t width = workload.width > 0 ? workload.width : on_plane ? 256 : 4096;
  const std::size_t height = workload.height > 0 ? workload.height : on_plane ? 256 : 1;
  Options options = request.options();
  const std::vector<Isa> tiers = available_tiers(options);
  const std::span arguments = loaded.kernel.arguments();
  Inputs inputs({{arguments.begin(), arguments.end()}, on_plane ? Shape::plane : Shape::line}, width, height);

  out << loaded.kernel.name() << ": " << width << (on_plane ? " x " + std::to_string(height) : "")
      << " elements, " << (request.fast ? "fast" : "exact") << " precision\n"
      << "tier        Melement/s  over scalar\n"
      << std::fixed << std::setprecision(1);
  double scalar_speed = 0;
  for (const Isa tier : tiers) {
    options.isa = tier;
    const DynamicFunction function =
        on_plane ? specialize_2d(options, loaded.kernel) : specialize(options, loaded.kernel);
    out << std::left << std::setw(10) << name_of(options.isa) << std::right;
    if (function.isa() != options.isa) {
      out << "  takes the scalar path: " << function.fallback_reason() << '\n';
      continue;
    }
    const double speed =
        speed_of(function, inputs, width * height, std::chrono::milliseconds(workload.milliseconds));
    if (options.isa == Isa::scalar) scalar_speed = speed;
    out << std::setw(12) << speed / 1e6 << std::setw(12) << speed / scalar_speed << "x\n" << std::flush;
  }
}

}  // namespace loopsmith::cli
