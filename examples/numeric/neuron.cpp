// Trains one logistic neuron to tell rising signals from falling ones, then runs it on 8-bit integers.
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>

#include <loopsmith/numeric.hpp>

namespace numeric = loopsmith::numeric;

namespace {

constexpr std::size_t inputs = 256;
using Signal = std::array<float, inputs>;

void train_and_run() {
  Signal time{};
  for (std::size_t i = 0; i < inputs; ++i) time[i] = 2.0F * static_cast<float>(i) / inputs - 1;
  std::array<Signal, 2> signals{};
  numeric::polynomial<float>(std::array{0.1F, -0.6F, 0.2F})(signals[0], time);
  numeric::polynomial<float>(std::array{0.0F, 0.3F, 0.1F, 0.5F})(signals[1], time);

  const auto dot = numeric::dot<float>();
  const auto sigmoid = numeric::sigmoid<float>();
  const auto axpy = numeric::axpy<float>();
  Signal weights{};
  std::array<float, 2> outputs{};
  for (int round = 0; round < 100; ++round) {
    for (const int label : {0, 1}) dot(&outputs[label], weights, signals[label]);
    sigmoid(outputs, outputs);
    for (const int label : {0, 1})
      axpy(weights, signals[label], 0.05F * (static_cast<float>(label) - outputs[label]));
  }

  constexpr float scale = 1.0F / 127;
  const auto quantize = numeric::quantize<std::int8_t>(scale, 0);
  std::array<std::int8_t, inputs> small_weights{};
  std::array<std::int8_t, inputs> small_signal{};
  quantize(small_weights, weights);
  for (const int label : {0, 1}) {
    std::int64_t total = 0;
    quantize(small_signal, signals[label]);
    numeric::dot<std::int8_t>()(&total, small_weights, small_signal);
    float output = static_cast<float>(total) * scale * scale;
    sigmoid(&output, &output, 1);
    std::printf("%s: %.4f with floats, %.4f with bytes\n", label == 1 ? "rising " : "falling", outputs[label],
                output);
  }
}

}  // namespace

int main() try { train_and_run(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
