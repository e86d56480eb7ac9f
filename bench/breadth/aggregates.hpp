// Subjects with several reductions, or with a reduction beside a store.
#pragma once

#include "subject.hpp"

namespace breadth {

struct ColumnSummary : Subject {
  static constexpr const char* name = "minimum, maximum and sum";
  static void describe(ls::Result<i64> least, ls::Result<i64> most, ls::Result<i64> total, ls::In<i32> x) {
    least = ls::min_of(x);
    most = ls::max_of(x);
    total = ls::sum(x);
  }
  static void loop(i64* least, i64* most, i64* total, const i32* x, size_t n) {
    i32 low = INT32_MAX;
    i32 high = INT32_MIN;
    i64 sum = 0;
    for (size_t i = 0; i < n; ++i) {
      low = std::min(low, x[i]);
      high = std::max(high, x[i]);
      sum += x[i];
    }
    *least = low;
    *most = high;
    *total = sum;
  }
};

struct Moments : Subject {
  static constexpr const char* name = "moments of valid values";
  static constexpr Range inputs{0, 2};
  static constexpr double tolerance = 1e-9;
  static void describe(ls::Result<double> total, ls::Result<double> squares, ls::Result<double> count,
                       ls::In<double> x, ls::In<bool> valid) {
    const auto t = ls::select(valid, x, 0);
    total = ls::sum(t);
    squares = ls::sum(t * t);
    count = ls::count(valid);
  }
  static void loop(double* total, double* squares, double* count, const double* x, const u8* valid,
                   size_t n) {
    double sum = 0;
    double sum_of_squares = 0;
    i64 found = 0;
#pragma omp simd reduction(+ : sum, sum_of_squares, found)
    for (size_t i = 0; i < n; ++i) {
      const double value = x[i];
      const double t = valid[i] != 0 ? value : 0;
      sum += t;
      sum_of_squares += t * t;
      found += valid[i] != 0 ? 1 : 0;
    }
    *total = sum;
    *squares = sum_of_squares;
    *count = static_cast<double>(found);
  }
};

struct WidenAndSum : Subject {
  static constexpr const char* name = "widen and sum";
  static void describe(ls::Out<u32> out, ls::Result<u32> total, ls::In<u8> in) {
    out = ls::cast<u32>(in);
    total = ls::sum(in);
  }
  static void loop(u32* __restrict out, u32* total, const u8* in, size_t n) {
    u32 sum = 0;
    for (size_t i = 0; i < n; ++i) sum += out[i] = in[i];
    *total = sum;
  }
};

struct FloatSum : Subject {
  static constexpr const char* name = "f32 sum";
  static constexpr double tolerance = 1e-3;
  static void describe(ls::Result<float> total, ls::In<float> x) { total = ls::sum(x); }
  static void loop(float* total, const float* x, size_t n) {
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(64)
    for (size_t i = 0; i < n; ++i) sum += x[i];
    *total = sum;
  }
};

}  // namespace breadth
