// Packed video and the loops of a query engine.
#include "trial.hpp"

namespace forms {
namespace {

using ls::In;
using ls::Out;
using ls::Uniform;

void unpack_v210(Trial& trial) {
  static constexpr ls::Kernel kernel{
      "v210", [](Out<u16, 6> luma, Out<u16, 3> blue, Out<u16, 3> red, In<u32, 4> words) {
        luma = ls::cast<u16>(
            ls::swizzle<0, 1, 1, 2, 3, 3>(words) >> ls::Value<u32, 6>({10, 0, 20, 10, 0, 20}) & 1023);
        blue = ls::cast<u16>(ls::swizzle<0, 1, 2>(words) >> ls::Value<u32, 3>({0, 10, 20}) & 1023);
        red = ls::cast<u16>(ls::swizzle<0, 2, 3>(words) >> ls::Value<u32, 3>({20, 0, 10}) & 1023);
      }};
  const size_t n = trial.count();
  trial.run_alike(ls::specialize(trial.exact(), kernel), &ColumnLoops::unpack_v210, 0,
                  trial.output<u16>(6 * n), trial.output<u16>(3 * n), trial.output<u16>(3 * n),
                  trial.input<u32>(4 * n, 0, 1 << 30));
}

void sum_valid(Trial& trial) {
  static constexpr ls::Kernel kernel{"sum_valid",
                                     [](ls::Result<i64> total, In<i64> values, ls::PackedIn<bool, 1> valid) {
                                       total = ls::sum(ls::select(valid, values, 0));
                                     }};
  const size_t n = trial.count();
  auto* total = trial.output<i64>(1);
  const i64* values = trial.input<i64>(n, -1e9, 1e9);
  const u8* validity = trial.input<u8>((n + 7) / 8, 0, 256);
  const auto function = ls::specialize(trial.exact(), kernel);
  trial.run(
      function, [&] { function(total, values, validity, 0, n); }, &ColumnLoops::sum_valid,
      [&](auto* loop) { loop(total, values, validity, n); });
}

void compare(Trial& trial) {
  static constexpr ls::Kernel kernel{"compare", [](ls::PackedOut<bool, 1> bitmap, In<i32> values,
                                                   Uniform<i32> limit) { bitmap = values < limit; }};
  const size_t n = trial.count();
  auto* bitmap = trial.output<u8>((n + 7) / 8);
  const i32* values = trial.input<i32>(n, -1000, 1000);
  const auto function = ls::specialize(trial.exact(), kernel);
  trial.run(
      function, [&] { function(bitmap, 0, values, 0, n); }, &ColumnLoops::compare,
      [&](auto* loop) { loop(bitmap, values, 0, n); });
}

void select(Trial& trial) {
  static constexpr ls::Kernel kernel{"select",
                                     [](ls::Kept<u32> positions, In<i32> values, Uniform<i32> limit) {
                                       positions.keep(values < limit, ls::index<u32>());
                                     }};
  const size_t n = trial.count();
  const i32* values = trial.input<i32>(n, -1000, 1000);
  const auto kept = std::count_if(values, values + n, [](i32 value) { return value < 0; });
  trial.run_alike(ls::specialize(trial.exact(), kernel), &ColumnLoops::select, 0, trial.output<u32>(n, kept),
                  trial.output<size_t>(1), values, 0);
}

void prefix_sum(Trial& trial) {
  static constexpr ls::Kernel kernel{"prefix_sum", [](Out<i32> out, In<i32> in) {
                                       ls::Carried<i32> total(0);
                                       total = total + in;
                                       out = total;
                                     }};
  trial.run_alike(ls::specialize(trial.exact(), kernel), &ColumnLoops::prefix_sum, 0,
                  trial.output<i32>(trial.count()), trial.input<i32>(trial.count(), -1000, 1000));
}

void decode_deltas(Trial& trial) {
  static constexpr ls::Kernel kernel{"decode_deltas", [](Out<i32> out, In<u16> zigzag, Uniform<i32> first) {
                                       const ls::Value<i32> code = ls::cast<i32>(zigzag);
                                       ls::Carried<i32> value(first);
                                       value = value + ((code >> 1) ^ -(code & 1));
                                       out = value;
                                     }};
  trial.run_alike(ls::specialize(trial.exact(), kernel), &ColumnLoops::decode_deltas, 0,
                  trial.output<i32>(trial.count()), trial.input<u16>(trial.count(), 0, 2000), 77);
}

void divide_by_uniform(Trial& trial) {
  static constexpr ls::Kernel kernel{
      "divide_by_uniform", [](Out<i64> out, In<i64> in, Uniform<i64> divisor) { out = in / divisor; }};
  trial.run_alike(ls::specialize(trial.exact(), kernel), &ColumnLoops::divide_by_uniform, 0,
                  trial.output<i64>(trial.count()), trial.input<i64>(trial.count(), -1e15, 1e15),
                  i64{86'400'000});
}

void divide_by_column(Trial& trial) {
  static constexpr ls::Kernel kernel{"divide_by_column",
                                     [](Out<i64> out, In<i64> in, In<i64> divisors) { out = in / divisors; }};
  const size_t n = trial.count();
  trial.run_alike(ls::specialize(trial.exact(), kernel), &ColumnLoops::divide_by_column, 0,
                  trial.output<i64>(n), trial.input<i64>(n, -1e15, 1e15), trial.input<i64>(n, 1, 1e9));
}

}  // namespace

std::vector<Job> column_jobs() {
  return {{"v210 unpack, 6 pixels", 1.5, unpack_v210},
          {"Sum under a validity bitmap", 0.95, sum_valid},
          {"Compare into a bitmap", 0.95, compare},
          {"Selection vector", 0.95, select},
          {"Prefix sum", 2, prefix_sum},
          {"Delta decoding", 2, decode_deltas},
          {"i64 division by a uniform", 3, divide_by_uniform},
          {"i64 division by a column", 1, divide_by_column}};
}

}  // namespace forms
