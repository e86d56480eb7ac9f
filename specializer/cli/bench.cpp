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
/// Integers in uniforms and tables are small, since one may be the count of an inner loop.
Slot random_lane(const Argument& argument, std::mt19937_64& random) {
  const Lane lane = argument.stored_lane();
  if (is_integer(lane) && argument.role == Role::uniform) return 16 + random() % 16;
  if (is_integer(lane) && argument.role == Role::table) return random() % 256;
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
        parameters_.push_back(random_lane(argument, random_));
      } else if (argument.is_array()) {
        const Margins margins = argument.stored_margins();
        const std::size_t stride = argument.row_bytes(width);
        const std::size_t size = argument.type.size();
        parameters_.emplace_back(
            allocate(argument, stride, argument.rows_for(height) + margins.top + margins.bottom) +
            margins.top * stride + margins.left * size);
        if (signature.shape == Shape::plane) parameters_.emplace_back(stride);
        if (argument.is_packed()) parameters_.emplace_back(std::size_t{0});
      } else if (argument.role == Role::kept) {
        parameters_.emplace_back(allocate(argument, argument.row_bytes(width), height));
        parameters_.emplace_back(&kept_count_);
      } else {
        const std::size_t entries = argument.is_counted()
                                        ? std::max<std::size_t>(entries_of_open_table, argument.longest_read)
                                        : std::max(argument.entries, 1U);
        parameters_.emplace_back(allocate(argument, argument.type.size(), entries));
        if (argument.is_counted()) parameters_.emplace_back(entries);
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
  std::byte* allocate(const Argument& argument, std::size_t row_bytes, std::size_t rows) {
    allocated_ += static_cast<double>(row_bytes) * static_cast<double>(rows);
    if (allocated_ > most_bytes) throw Error("the arrays would take more than 4 GB; ask for fewer elements");
    const std::size_t size = row_bytes * rows;
    std::size_t room = size + cache_line;
    void* start = buffers_.emplace_back(room).data();
    auto* bytes = static_cast<std::byte*>(std::align(cache_line, size, start, room));
    const Lane lane = argument.stored_lane();
    for (std::size_t at = 0; at < size; at += size_of(lane)) {
      const Slot value = random_lane(argument, random_);
      std::memcpy(bytes + at, &value, size_of(lane));
    }
    if (argument.role == Role::in_out || argument.role == Role::state)
      originals_.emplace_back(bytes, std::vector(bytes, bytes + size));
    return bytes;
  }

  std::mt19937_64 random_;
  double allocated_ = 0;
  std::size_t kept_count_ = 0;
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

/// `asked` unless it is 0. A row is no longer than any list of positions.
std::size_t width_for(std::span<const Argument> arguments, std::size_t asked, std::size_t usual) {
  std::size_t most = SIZE_MAX;
  for (const Argument& argument : arguments) {
    if (argument.has_positions()) most = std::min<std::size_t>(most, argument.positions.count);
  }
  if (asked > most) throw Error("the kernel has positions for only " + std::to_string(most) + " columns");
  return asked > 0 ? asked : std::min(usual, most);
}

}  // namespace

void bench(const Request& request, const Workload& workload, std::ostream& out) {
  const Loaded loaded = request.load();
  const bool on_plane = loaded.shape == Shape::plane || workload.height > 0;
  const std::span arguments = loaded.kernel.arguments();
  const std::size_t width = width_for(arguments, workload.width, on_plane ? 256 : 4096);
  const std::size_t height = workload.height > 0 ? workload.height : on_plane ? 256 : 1;
  Options options = request.options();
  const std::vector<Isa> tiers = available_tiers(options);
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
