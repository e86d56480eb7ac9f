// Loops in which each element depends on the one before, other than by a sum.
#include "trial.hpp"

namespace forms {
namespace {

using ls::Carried;
using ls::In;
using ls::Out;

void smooth(Trial& trial) {
  static constexpr ls::Kernel kernel{"smooth", [](Out<float> out, In<float> in, ls::Uniform<float> rate) {
                                       Carried<float> mean(0.0F);
                                       mean = mean + rate * (in - mean);
                                       out = mean;
                                     }};
  trial.run_alike(ls::specialize(trial.fast(), kernel), &RecurrenceLoops::smooth, 1e-5,
                  trial.output<float>(trial.count()), trial.input<float>(trial.count(), -1, 1), 0.05F);
}

void fill_forward(Trial& trial) {
  static constexpr ls::Kernel kernel{"fill_forward", [](Out<i32> out, In<i32> in) {
                                       Carried<i32> last(0);
                                       last = ls::select(in >= 0, in, last);
                                       out = last;
                                     }};
  trial.run_alike(ls::specialize(trial.exact(), kernel), &RecurrenceLoops::fill_forward, 0,
                  trial.output<i32>(trial.count()), trial.input<i32>(trial.count(), -1000, 1000));
}

void hash_prefixes(Trial& trial) {
  static constexpr ls::Kernel kernel{"hash_prefixes", [](Out<u32> out, In<u8> in) {
                                       Carried<u32> hash(0);
                                       hash = hash * 31 + ls::cast<u32>(in);
                                       out = hash;
                                     }};
  trial.run_alike(ls::specialize(trial.exact(), kernel), &RecurrenceLoops::hash_prefixes, 0,
                  trial.output<u32>(trial.count()), trial.input<u8>(trial.count(), 0, 256));
}

void predict(Trial& trial) {
  static constexpr ls::Kernel kernel{"predict", [](Out<i32> out, In<i32> residuals) {
                                       Carried<i32> last(0);
                                       Carried<i32> older(0);
                                       out = residuals + ((last * 1500 - older * 700) >> 10);
                                       older = last;
                                       last = out;
                                     }};
  trial.run_alike(ls::specialize(trial.exact(), kernel), &RecurrenceLoops::predict, 0,
                  trial.output<i32>(trial.count()), trial.input<i32>(trial.count(), -1000, 1000));
}

void compress(Trial& trial) {
  static constexpr ls::Kernel kernel{"compress", [](Out<float> out, In<float> in) {
                                       Carried<float> excess(0.0F);
                                       excess = ls::max(ls::log(ls::abs(in) + 1e-6F) + 1.0F, excess * 0.99F);
                                       out = in * ls::exp(excess * -0.75F);
                                     }};
  trial.run_alike(ls::specialize(trial.exact(), kernel), &RecurrenceLoops::compress, 1e-5,
                  trial.output<float>(trial.count()), trial.input<float>(trial.count(), -1, 1));
}

}  // namespace

std::vector<Job> recurrence_jobs() {
  return {{"Moving average, fast", 1, smooth},
          {"Forward fill", 1, fill_forward},
          {"Hashes of prefixes", 1, hash_prefixes},
          {"Linear prediction", 0.95, predict},
          {"Compressor", 1, compress}};
}

}  // namespace forms
