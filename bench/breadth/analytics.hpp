// Subjects from the analysis of data: the outputs of models, columns, text and simulations.
#pragma once

#include <bit>
#include <limits>

#include "subject.hpp"

namespace breadth {

struct BoxOverlap : Subject {
  static constexpr const char* name = "intersection over union";
  using Box = std::array<float, 4>;  // The centre's x and y, the width and the height.
  static constexpr std::tuple baked{Box{.45f, .55f, .3f, .4f}};
  static constexpr Range inputs{0, 1};
  static void describe(Box best, ls::Out<float> out, ls::In<float, 4> box) {
    const auto shared = [&](int c) {
      const auto low = ls::max(box[c] - box[c + 2] / 2.0f, best[c] - best[c + 2] / 2);
      const auto high = ls::min(box[c] + box[c + 2] / 2.0f, best[c] + best[c + 2] / 2);
      return ls::max(high - low, 0.0f);
    };
    const auto both = shared(0) * shared(1);
    out = both / (box[2] * box[3] + best[2] * best[3] - both);
  }
  static void loop(Box best, float* __restrict out, const float* boxes, size_t n) {
    const auto least = [](float a, float b) { return a < b ? a : b; };
    const auto most = [](float a, float b) { return a > b ? a : b; };
    for (size_t i = 0; i < n; ++i) {
      const float* box = boxes + 4 * i;
      const auto shared = [&](int c) {
        const float low = most(box[c] - box[c + 2] / 2, best[c] - best[c + 2] / 2);
        const float high = least(box[c] + box[c + 2] / 2, best[c] + best[c + 2] / 2);
        return most(high - low, 0);
      };
      const float both = shared(0) * shared(1);
      out[i] = both / (box[2] * box[3] + best[2] * best[3] - both);
    }
  }
};

struct BestClass : Subject {
  static constexpr const char* name = "best of five classes";
  static constexpr int classes = 5;
  static constexpr std::tuple baked{0.25f};
  static void describe(float threshold, ls::Out<u8> label, ls::In<float, classes> scores) {
    ls::Value<float> best = scores[0];
    ls::Value<i32> winner = 0;
    for (int c = 1; c < classes; ++c) {
      winner = ls::select(scores[c] > best, c, winner);
      best = ls::max(scores[c], best);
    }
    label = ls::cast<u8>(ls::select(best >= threshold, winner, 255));
  }
  static void loop(float threshold, u8* __restrict label, const float* scores, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      float best = scores[classes * i];
      i32 winner = 0;
      for (int c = 1; c < classes; ++c) {
        const float score = scores[classes * i + c];
        winner = score > best ? c : winner;
        best = score > best ? score : best;
      }
      label[i] = static_cast<u8>(best >= threshold ? winner : 255);
    }
  }
};

struct Cosine : Subject {
  static constexpr const char* name = "int8 cosine similarity";
  static void describe(ls::Result<i32> dot, ls::Result<i32> a_squared, ls::Result<i32> b_squared,
                       ls::In<i8> a, ls::In<i8> b) {
    const auto x = ls::cast<i32>(a);
    const auto y = ls::cast<i32>(b);
    dot = ls::sum(x * y);
    a_squared = ls::sum(x * x);
    b_squared = ls::sum(y * y);
  }
  // The sums are unsigned so that they wrap as the kernel's do.
  static void loop(u32* dot, u32* a_squared, u32* b_squared, const i8* a, const i8* b, size_t n) {
    u32 ab = 0;
    u32 aa = 0;
    u32 bb = 0;
    for (size_t i = 0; i < n; ++i) {
      ab += static_cast<u32>(a[i] * b[i]);
      aa += static_cast<u32>(a[i] * a[i]);
      bb += static_cast<u32>(b[i] * b[i]);
    }
    *dot = ab;
    *a_squared = aa;
    *b_squared = bb;
  }
};

struct AddTax : Subject {
  static constexpr const char* name = "decimal amount with tax";
  static constexpr std::tuple baked{i64{825}};  // In hundredths of a percent.
  static constexpr Range inputs{-1e9, 1e10};
  // Halves of a cent are rounded away from zero.
  static void describe(i64 rate, ls::Out<i64> gross, ls::In<i64> cents) {
    const auto tax = cents * rate;
    gross = cents + ls::select(tax < 0, tax - 5000, tax + 5000) / 10'000;
  }
  static void loop(i64 rate, i64* __restrict gross, const i64* cents, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i64 tax = cents[i] * rate;
      gross[i] = cents[i] + (tax + (tax < 0 ? -5000 : 5000)) / 10'000;
    }
  }
};

struct Bin : Subject {
  static constexpr const char* name = "f64 column to bins";
  using Edges = std::array<double, 7>;
  static constexpr std::tuple baked{Edges{5, 10, 25, 50, 100, 250, 500}};
  static constexpr Range inputs{0, 600};
  static void describe(Edges edges, ls::Out<u8> bin, ls::In<double> x) {
    ls::Value<i32> passed = 0;
    for (const double edge : edges) passed += ls::cast<i32>(x >= edge);
    bin = ls::cast<u8>(passed);
  }
  static void loop(Edges edges, u8* __restrict bin, const double* x, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      i64 passed = 0;
      for (const double edge : edges) passed += x[i] >= edge;
      bin[i] = static_cast<u8>(passed);
    }
  }
};

struct Unpack : Subject {
  static constexpr const char* name = "big-endian i16 with gaps";
  static constexpr std::tuple baked{0.0015, 273.15, i16{-32'767}};
  // As NetCDF packs measurements: scaled, offset, and with one value that marks those that are missing.
  static constexpr double missing = std::numeric_limits<double>::lowest();
  static void describe(double scale, double offset, i16 fill, ls::Out<double> out, ls::In<i16> in) {
    const auto raw = ls::byte_swap(in);
    out = ls::select(raw == fill, missing, ls::cast<double>(raw) * scale + offset);
  }
  static void loop(double scale, double offset, i16 fill, double* __restrict out, const u16* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto raw = static_cast<i16>(std::rotl(in[i], 8));
      const double value = raw * scale + offset;
      out[i] = raw == fill ? missing : value;
    }
  }
};

struct ParseDigits : Subject {
  static constexpr const char* name = "parse eight digits";
  static constexpr Range inputs{48, 58.2};  // Digits, and now and then a colon.
  static void describe(ls::Out<i32> number, ls::In<u8, 8> text) {
    const auto digits = ls::cast<i32>(text) - int{'0'};
    const auto is_digit = digits >= 0 && digits <= 9;
    auto value = digits[0];
    auto valid = is_digit[0];
    for (int k = 1; k < 8; ++k) {
      value = value * 10 + digits[k];
      valid = valid && is_digit[k];
    }
    number = ls::select(valid, value, -1);
  }
  // Four characters at a time, in a word.
  static void loop(i32* __restrict number, const u32* text, size_t n) {
    const auto above_nine = [](u32 digits) { return digits | (digits + 0x76767676U); };
    const auto value = [](u32 digits) {
      const u32 pairs = digits * 10 + (digits >> 8);
      return (pairs & 255) * 100 + (pairs >> 16 & 255);
    };
    for (size_t i = 0; i < n; ++i) {
      const u32 high = text[2 * i] ^ 0x30303030U;
      const u32 low = text[2 * i + 1] ^ 0x30303030U;
      const bool valid = ((above_nine(high) | above_nine(low)) & 0x80808080U) == 0;
      number[i] = valid ? static_cast<i32>(value(high) * 10'000 + value(low)) : -1;
    }
  }
};

struct Utf8Length : Subject {
  static constexpr const char* name = "UTF-8 length of UTF-16";
  static void describe(ls::Result<u64> total, ls::In<u16> unit) {
    const auto surrogate = unit >= 0xD800 && unit <= 0xDFFF;
    total = ls::sum(ls::select(unit < 0x80, 1, ls::select(unit < 0x800 || surrogate, 2, 3)));
  }
  // Within a block the sum fits 16 bits.
  static void loop(u64* total, const u16* units, size_t n) {
    constexpr size_t block = 16'384;
    u64 sum = n;
    for (size_t start = 0; start < n; start += block) {
      const size_t end = std::min(n, start + block);
      u16 extra = 0;
      for (size_t i = start; i < end; ++i) {
        const u16 unit = units[i];
        extra += static_cast<u16>(u16{unit >= 0x80} + u16{unit >= 0x800} - u16{(unit & 0xF800) == 0xD800});
      }
      sum += extra;
    }
    *total = sum;
  }
};

struct Heat : Subject {
  static constexpr const char* name = "f64 heat diffusion";
  static constexpr std::tuple baked{0.2};
  static constexpr Range inputs{250, 400};
  static void describe(double rate, ls::Out<double> next, ls::In<double> t) {
    t.declare_margins({1, 1, 1, 1});
    next = t + rate * (t.at(-1, 0) + t.at(1, 0) + t.at(0, -1) + t.at(0, 1) - 4.0 * t);
  }
  static void loop(double rate, double* __restrict next, const double* t, Row row) {
    for (std::ptrdiff_t x = 0; x < row.width; ++x)
      next[x] = t[x] + rate * (t[x - 1] + t[x + 1] + t[x - row.pitch] + t[x + row.pitch] - 4 * t[x]);
  }
};

struct LennardJones : Subject {
  static constexpr const char* name = "Lennard-Jones energy";
  using Point = std::array<float, 3>;
  static constexpr std::tuple baked{Point{1.5f, 4.25f, 2.75f}, 6.0f, 2.5f};
  static constexpr Range inputs{0, 6};
  static constexpr double tolerance = 1e-3;
  // Of one atom among the others, in reduced units, in a cube whose opposite faces are joined.
  static void describe(Point atom, float side, float cutoff, ls::Result<float> energy, ls::In<float> x,
                       ls::In<float> y, ls::In<float> z) {
    const auto apart = ls::combine(x - atom[0], y - atom[1], z - atom[2]);
    const auto d = apart - side * ls::round(apart * (1 / side));
    const auto squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    const auto attraction = 1.0f / (squared * squared * squared);
    energy = ls::sum(ls::select(squared < cutoff * cutoff, 4.0f * attraction * (attraction - 1.0f), 0.0f));
  }
  static void loop(Point atom, float side, float cutoff, float* energy, const float* x, const float* y,
                   const float* z, size_t n) {
    const auto nearest = [side](float apart) { return apart - side * std::rint(apart * (1 / side)); };
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < n; ++i) {
      const float dx = nearest(x[i] - atom[0]);
      const float dy = nearest(y[i] - atom[1]);
      const float dz = nearest(z[i] - atom[2]);
      const float squared = dx * dx + dy * dy + dz * dz;
      const float attraction = 1 / (squared * squared * squared);
      const float pair = 4 * attraction * (attraction - 1);
      sum += squared < cutoff * cutoff ? pair : 0;
    }
    *energy = sum;
  }
};

}  // namespace breadth
