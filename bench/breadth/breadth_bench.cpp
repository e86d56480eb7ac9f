// Kernels as a user would write them, beside the same loops in C++.
#include <cstdio>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <loopsmith/loopsmith.hpp>

#include "bench/harness/buffer.hpp"
#include "bench/harness/builds.hpp"
#include "bench/harness/harness.hpp"
#include "subjects.hpp"

namespace breadth {
namespace {

template <class T>
void randomize(bench::Buffer& buffer, Range range) {
  if (std::is_integral_v<T> && range.low == range.high) {
    buffer.fill<T>([](auto& random) { return random(); });
    return;
  }
  if (range.low == range.high) range = {-1, 1};
  std::uniform_real_distribution<double> uniform(range.low, range.high);
  using Wide = std::conditional_t<std::is_integral_v<T>, i64, T>;  // Through which narrow integers wrap.
  buffer.fill<T>([&](auto& random) { return static_cast<Wide>(uniform(random)); });
}

// The arrays of one subject, and the case that is being made of them.
class Trial {
 public:
  Trial(const bench::Settings& settings, const char* name, const void* baked, bool plane)
      : settings_(settings), case_{.name = name, .elements = static_cast<double>(settings.elements())} {
    // Rows begin on cache lines, unless the width is odd.
    const size_t padding = settings.width % 2 == 0 ? 64 : 2 * margin;
    call_ = {baked, {}, settings.width, settings.height, settings.width + (plane ? padding : 0)};
    before_ = plane ? 2 * call_.pitch : 64;
  }

  /// Gives the first element.
  template <class A, class T = typename A::Element>
  T* add_array(Range inputs) {
    constexpr ls::Argument argument = A::declaration;
    const size_t size = argument.type.size();
    const size_t elements = argument.is_array() ? call_.height * call_.pitch : 1;
    bench::Buffer& buffer = buffers_.emplace_back((elements + 2 * before_) * size, settings_.offset * size);
    randomize<T>(buffer, inputs);
    if (argument.role != ls::Role::in) case_.outputs.emplace_back(buffer.as<T>());
    return static_cast<T*>(call_.arrays.at(buffers_.size() - 1) = &buffer.as()[before_ * size]);
  }

  [[nodiscard]] const Call& call() const { return call_; }

  void run(bench::Table& table, bench::Contender ours, size_t subject, double tolerance) {
    case_.contenders.push_back(std::move(ours));
    for (const bool fixed : {false, true}) {
      for (const auto* build : bench::Build<Loops>::against(settings_.isa)) {
        const Loop& loop = build->loops.at(subject);
        case_.contenders.emplace_back(
            std::string(build->compiler) + (fixed ? ", fixed" : ""),
            [run = fixed ? loop.fixed : loop.run_time, call = call_] { run(call); }, tolerance,
            fixed ? "Ratio to fixed" : "Ratio");
      }
    }
    table.add(case_);
  }

 private:
  const bench::Settings& settings_;
  bench::Case case_;
  Call call_{};
  size_t before_;  // Elements ahead of the first, and after the last.
  std::vector<bench::Buffer> buffers_;
};

template <class S, class... Parameters>
constexpr auto as_lambda(void (*)(Parameters...)) {
  return [](Parameters... parameters) { S::describe(parameters...); };
}

// The parameters of the generated function for one array.
template <class S, class A, class T>
auto parameters_for(T* first, const Call& call) {
  if constexpr (is_plane<S> && A::declaration.is_array()) {
    return std::tuple(first, static_cast<std::ptrdiff_t>(call.pitch * A::declaration.type.size()));
  } else {
    return std::tuple(first);
  }
}

template <class S, size_t... K>
void compare(const bench::Settings& settings, bench::Table& table, size_t position,
             std::index_sequence<K...>) {
  if (!settings.wants(S::name)) return;
  static constexpr ls::Kernel kernel{S::name, as_lambda<S>(&S::describe)};
  const auto function = std::apply(
      [&](const auto&... baked) {
        constexpr ls::Shape shape = is_plane<S> ? ls::Shape::plane : ls::Shape::line;
        return ls::Specializer::shared().specialize<shape>({.isa = settings.isa}, kernel, baked...);
      },
      S::baked);
  if (!function.fallback_reason().empty())
    std::fprintf(stderr, "%s: %s\n", S::name, function.fallback_reason().c_str());
  if (settings.listing) {
    std::printf("%s\n%s\n", function.ir().c_str(), function.listing().c_str());
    return;
  }

  Trial trial(settings, S::name, &S::baked, is_plane<S>);
  const std::tuple arrays{trial.add_array<Array<S, K>>(S::inputs)...};
  const auto extent = [&] {
    if constexpr (is_plane<S>) {
      return std::tuple(settings.width, settings.height, function.context());
    } else {
      return std::tuple(settings.elements(), function.context());
    }
  }();
  const auto parameters =
      std::tuple_cat(parameters_for<S, Array<S, K>>(std::get<K>(arrays), trial.call())..., extent);
  trial.run(table, {"loopsmith", [run = function.pointer(), parameters] { std::apply(run, parameters); }},
            position, S::tolerance);
}

void suite(const bench::Settings& settings) {
  bench::Table table(settings);
  size_t position = 0;
  std::apply(
      [&]<class... S>(S...) {
        (compare<S>(settings, table, position++, std::make_index_sequence<array_count<S>>{}), ...);
      },
      Subjects{});
  table.print();
}

}  // namespace
}  // namespace breadth

int main(int argc, char** argv) {
  return bench::run(argc, argv, {.width = 256, .height = 16}, breadth::suite);
}
