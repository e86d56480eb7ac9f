// Subjects from the coding of video, pictures and sound.
#pragma once

#include "subject.hpp"

namespace breadth {

struct HalfPixel : Subject {
  static constexpr const char* name = "six-tap half pixel";
  static void describe(ls::Out<u8> out, ls::In<u8> in) {
    in.declare_margins({.left = 2, .right = 3});
    const auto p = [&](int dx) { return ls::cast<i32>(in.at(dx)); };
    const auto total = p(-2) - 5 * p(-1) + 20 * p(0) + 20 * p(1) - 5 * p(2) + p(3);
    out = ls::cast<u8>(ls::clamp((total + 16) >> 5, 0, 255));
  }
  static void loop(u8* __restrict out, const u8* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u8* p = in + i;
      const auto total = static_cast<i16>(p[-2] + p[3] - 5 * (p[-1] + p[2]) + 20 * (p[0] + p[1]) + 16);
      out[i] = static_cast<u8>(limit<i16>(static_cast<i16>(total >> 5), 0, 255));
    }
  }
};

struct BiPrediction : Subject {
  static constexpr const char* name = "weighted prediction";
  static constexpr std::tuple baked{45, 19, -3};
  static void describe(int first, int second, int offset, ls::Out<u8> out, ls::In<u8> a, ls::In<u8> b) {
    const auto mixed = (ls::cast<i32>(a) * first + ls::cast<i32>(b) * second + 32) >> 6;
    out = ls::cast<u8>(ls::clamp(mixed + offset, 0, 255));
  }
  static void loop(int first, int second, int offset, u8* __restrict out, const u8* a, const u8* b,
                   size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto mixed = static_cast<i16>(a[i] * first + b[i] * second + 32);
      out[i] = static_cast<u8>(limit<i16>(static_cast<i16>((mixed >> 6) + offset), 0, 255));
    }
  }
};

struct DeadZone : Subject {
  static constexpr const char* name = "dead-zone quantizer";
  static constexpr std::tuple baked{22};
  static constexpr Range inputs{-2048, 2048};
  static void describe(int step, ls::Out<i16> out, ls::In<i16> in) {
    const auto level = (ls::abs(ls::cast<i32>(in)) + step / 3) / step;
    out = ls::cast<i16>(ls::select(in < 0, -level, level));
  }
  static void loop(int step, i16* __restrict out, const i16* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto size = static_cast<u16>(std::abs(in[i]) + step / 3);
      const auto level = static_cast<i16>(size / static_cast<u16>(step));
      out[i] = static_cast<i16>(in[i] < 0 ? -level : level);
    }
  }
};

struct AddResidual : Subject {
  static constexpr const char* name = "add a 10-bit residual";
  static constexpr Range inputs{-1024, 1024};
  static void describe(ls::Out<u16> out, ls::In<i16> predicted, ls::In<i32> residual) {
    out = ls::cast<u16>(ls::clamp(ls::cast<i32>(predicted) + ((residual + 32) >> 6), 0, 1023));
  }
  static void loop(u16* __restrict out, const i16* predicted, const i32* residual, size_t n) {
    for (size_t i = 0; i < n; ++i)
      out[i] = static_cast<u16>(limit(predicted[i] + ((residual[i] + 32) >> 6), 0, 1023));
  }
};

struct Lifting : Subject {
  static constexpr const char* name = "lossless YCoCg";
  static void describe(ls::Out<i16> y, ls::Out<i16> co, ls::Out<i16> cg, ls::In<u8, 4> in) {
    const auto c = ls::cast<i32>(in);
    const auto orange = c[0] - c[2];
    const auto middle = c[2] + (orange >> 1);
    const auto green = c[1] - middle;
    y = ls::cast<i16>(middle + (green >> 1));
    co = ls::cast<i16>(orange);
    cg = ls::cast<i16>(green);
  }
  static void loop(i16* __restrict y, i16* __restrict co, i16* __restrict cg, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      co[i] = static_cast<i16>(channel(in[i], 0) - channel(in[i], 2));
      const auto middle = static_cast<i16>(channel(in[i], 2) + (co[i] >> 1));
      cg[i] = static_cast<i16>(channel(in[i], 1) - middle);
      y[i] = static_cast<i16>(middle + (cg[i] >> 1));
    }
  }
};

struct Unsharp : Subject {
  static constexpr const char* name = "unsharp mask";
  static constexpr std::tuple baked{80, 4};
  static void describe(int percent, int threshold, ls::Out<u8> out, ls::In<u8> in, ls::In<u8> blurred) {
    const auto own = ls::cast<i32>(in);
    const auto detail = own - ls::cast<i32>(blurred);
    const auto sharp = ls::clamp(own + detail * percent / 100, 0, 255);
    out = ls::cast<u8>(ls::select(ls::abs(detail) > threshold, sharp, own));
  }
  static void loop(int percent, int threshold, u8* __restrict out, const u8* in, const u8* blurred,
                   size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto detail = static_cast<i16>(in[i] - blurred[i]);
      const auto sharp = static_cast<i16>(in[i] + static_cast<i16>(detail * percent) / 100);
      out[i] = std::abs(detail) > threshold ? static_cast<u8>(limit<i16>(sharp, 0, 255)) : in[i];
    }
  }
};

struct StereoWidth : Subject {
  static constexpr const char* name = "stereo width";
  static constexpr std::tuple baked{1.4F};
  static void describe(float width, ls::Out<float, 2> out, ls::In<float, 2> in) {
    const auto middle = (in[0] + in[1]) / 2;
    const auto side = (in[0] - in[1]) / 2 * width;
    out = ls::combine(middle + side, middle - side);
  }
  static void loop(float width, float* __restrict out, const float* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const float middle = (in[2 * i] + in[2 * i + 1]) / 2;
      const float side = (in[2 * i] - in[2 * i + 1]) / 2 * width;
      out[2 * i] = middle + side;
      out[2 * i + 1] = middle - side;
    }
  }
};

struct PredictorCost : Subject {
  static constexpr const char* name = "cost of two predictors";
  static void describe(ls::Result<u64> first, ls::Result<u64> second, ls::In<i16> in) {
    in.declare_margins({.left = 2});
    const auto s = [&](int dx) { return ls::cast<i32>(in.at(dx)); };
    first = ls::sum(ls::cast<u64>(ls::abs(s(0) - s(-1))));
    second = ls::sum(ls::cast<u64>(ls::abs(s(0) - 2 * s(-1) + s(-2))));
  }
  static void loop(u64* __restrict first, u64* __restrict second, const i16* in, size_t n) {
    u64 slopes = 0;
    u64 bends = 0;
    for (size_t i = 0; i < n; ++i) {
      const i16* s = in + i;
      slopes += static_cast<u32>(std::abs(s[0] - s[-1]));
      bends += static_cast<u32>(std::abs(s[0] - 2 * s[-1] + s[-2]));
    }
    *first = slopes;
    *second = bends;
  }
};

struct Deinterlace : Subject {
  static constexpr const char* name = "deinterlace along edges";
  static void describe(ls::Out<u8> out, ls::In<u8> above, ls::In<u8> below) {
    above.declare_margins({.left = 1, .right = 1});
    below.declare_margins({.left = 1, .right = 1});
    const auto gap = [&](int dx) {
      return ls::abs(ls::cast<i32>(above.at(dx)) - ls::cast<i32>(below.at(-dx)));
    };
    const auto mean = [&](int dx) {
      return (ls::cast<i32>(above.at(dx)) + ls::cast<i32>(below.at(-dx)) + 1) / 2;
    };
    const auto slanted = ls::select(gap(-1) < gap(1), mean(-1), mean(1));
    out = ls::cast<u8>(ls::select(gap(0) <= ls::min(gap(-1), gap(1)), mean(0), slanted));
  }
  static void loop(u8* __restrict out, const u8* above, const u8* below, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u8* a = above + i;
      const u8* b = below + i;
      const auto gap = [&](int dx) { return static_cast<u8>(std::abs(a[dx] - b[-dx])); };
      const auto mean = [&](int dx) { return static_cast<u8>((a[dx] + b[-dx] + 1) >> 1); };
      const u8 slanted = gap(-1) < gap(1) ? mean(-1) : mean(1);
      out[i] = gap(0) <= std::min(gap(-1), gap(1)) ? mean(0) : slanted;
    }
  }
};

struct TenBitsToEight : Subject {
  static constexpr const char* name = "RGB10A2 to RGBA";
  static void describe(ls::Out<u8, 4> out, ls::In<u32> in) {
    const auto colour = [&](int shift) { return (((in >> shift) & 1023) * 255 + 511) / 1023; };
    out = ls::cast<u8>(ls::combine(colour(0), colour(10), colour(20), (in >> 30) * 85));
  }
  static void loop(u32* __restrict out, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto colour = [&](int shift) { return (((in[i] >> shift) & 1023) * 255 + 511) / 1023; };
      out[i] = pack(colour(0), colour(10), colour(20), (in[i] >> 30) * 85);
    }
  }
};

}  // namespace breadth
