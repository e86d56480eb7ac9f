// Subjects from text, networks, genomes and ledgers.
#pragma once

#include "subject.hpp"

namespace breadth {

struct Rot13 : Subject {
  static constexpr const char* name = "ROT13";
  static constexpr Range inputs{32, 127};
  static void describe(ls::Out<u8> out, ls::In<u8> in) {
    const auto c = ls::cast<i32>(in);
    const auto turned = [&](int first) { return (c - first + 13) % 26 + first; };
    out = ls::cast<u8>(ls::select((c >= 'a') & (c <= 'z'), turned('a'),
                                  ls::select((c >= 'A') & (c <= 'Z'), turned('A'), c)));
  }
  static void loop(u8* __restrict out, const u8* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto letter = static_cast<u8>((in[i] | 32) - 'a');
      out[i] = static_cast<u8>(in[i] + (letter < 13 ? 13 : letter < 26 ? -13 : 0));
    }
  }
};

struct HexDecode : Subject {
  static constexpr const char* name = "hex decode";
  static constexpr Range inputs{48, 103};
  static void describe(ls::Out<u8> out, ls::In<u8, 2> in) {
    const auto digit = [](auto c) { return ls::select(c <= '9', c - '0', (c | 32) - 'a' + 10); };
    out = ls::cast<u8>(digit(ls::cast<i32>(in[0])) * 16 + digit(ls::cast<i32>(in[1])));
  }
  static void loop(u8* __restrict out, const u8* in, size_t n) {
    const auto digit = [](u8 c) { return static_cast<u8>(c <= '9' ? c - '0' : (c | 32) - 'a' + 10); };
    for (size_t i = 0; i < n; ++i) out[i] = static_cast<u8>(digit(in[2 * i]) * 16 + digit(in[2 * i + 1]));
  }
};

struct WordCount : Subject {
  static constexpr const char* name = "count words and lines";
  static constexpr Range inputs{8, 64};
  static void describe(ls::Result<u32> words, ls::Result<u32> lines, ls::In<u8> in) {
    in.declare_margins({.left = 1});
    const auto is_space = [](auto c) { return (c == ' ') | ((c >= 9) & (c <= 13)); };
    words = ls::count(is_space(in.at(-1)) & ~is_space(in.at(0)));
    lines = ls::count(in == '\n');
  }
  static void loop(u32* __restrict words, u32* __restrict lines, const u8* in, size_t n) {
    const auto is_space = [](u8 c) { return static_cast<u8>(c == ' ' || static_cast<u8>(c - 9) < 5); };
    u32 starts = 0;
    u32 ends = 0;
    for (size_t i = 0; i < n; ++i) {
      starts += is_space((in + i)[-1]) & (is_space(in[i]) ^ 1);
      ends += in[i] == '\n' ? 1 : 0;
    }
    *words = starts;
    *lines = ends;
  }
};

struct Checksum : Subject {
  static constexpr const char* name = "Internet checksum";
  static void describe(ls::Result<u64> total, ls::In<u8, 2> in) {
    total = ls::sum(ls::cast<u64>(in[0]) * 256 + ls::cast<u64>(in[1]));
  }
  static void loop(u64* __restrict total, const u16* in, size_t n) {
    u64 sum = 0;
    for (size_t i = 0; i < n; ++i) sum += static_cast<u16>(in[i] << 8 | in[i] >> 8);
    *total = sum;
  }
};

struct PrivateAddress : Subject {
  static constexpr const char* name = "classify IPv4 addresses";
  static void describe(ls::Out<u8> out, ls::In<u32> in) {
    const auto is_private = ((in >> 24) == 10) | ((in >> 20) == 0xAC1) | ((in >> 16) == 0xC0A8);
    out = ls::cast<u8>(
        ls::select(is_private, 1, ls::select((in >> 24) == 127, 2, ls::select((in >> 28) == 14, 3, 0))));
  }
  static void loop(u8* __restrict out, const u32* in, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const u32 a = in[i];
      const bool is_private = a >> 24 == 10 || a >> 20 == 0xAC1 || a >> 16 == 0xC0A8;
      out[i] = is_private ? 1 : a >> 24 == 127 ? 2 : a >> 28 == 14 ? 3 : 0;
    }
  }
};

struct Bases : Subject {
  static constexpr const char* name = "G/C content of good reads";
  static constexpr std::tuple baked{70};
  static constexpr Range inputs{65, 85};
  static void describe(int least, ls::Result<u32> good, ls::Result<u32> strong, ls::In<u8> base,
                       ls::In<u8> quality) {
    const auto is_good = (quality >= least) & (base != 'N');
    good = ls::count(is_good);
    strong = ls::count(is_good & ((base == 'G') | (base == 'C')));
  }
  static void loop(int least, u32* __restrict good, u32* __restrict strong, const u8* base, const u8* quality,
                   size_t n) {
    u32 all = 0;
    u32 some = 0;
    for (size_t i = 0; i < n; ++i) {
      const u8 is_good = static_cast<u8>(quality[i] >= least) & static_cast<u8>(base[i] != 'N');
      all += is_good;
      some += is_good & static_cast<u8>((base[i] | 4) == 'G');
    }
    *good = all;
    *strong = some;
  }
};

struct TaxBands : Subject {
  static constexpr const char* name = "progressive tax";
  static constexpr Range inputs{0, 20'000'000};
  static void describe(ls::Out<i32> out, ls::In<i32> cents) {
    const auto band = [&](int from, int to, int percent) {
      return (ls::clamp(cents, from, to) - from) * percent;
    };
    out = (band(1'257'000, 5'027'000, 20) + band(5'027'000, 12'514'000, 40) +
           band(12'514'000, 40'000'000, 45)) /
          100;
  }
  static void loop(i32* __restrict out, const i32* cents, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const auto band = [&](int from, int to, u32 percent) {
        return static_cast<u32>(limit(cents[i], from, to) - from) * percent;
      };
      out[i] = static_cast<i32>((band(1'257'000, 5'027'000, 20) + band(5'027'000, 12'514'000, 40) +
                                 band(12'514'000, 40'000'000, 45)) /
                                100);
    }
  }
};

struct TrueRange : Subject {
  static constexpr const char* name = "true range of prices";
  static constexpr Range inputs{90, 110};
  static void describe(ls::Out<double> out, ls::In<double> high, ls::In<double> low, ls::In<double> close) {
    close.declare_margins({.left = 1});
    const auto last = close.at(-1);
    out = ls::max(high - low, ls::max(ls::abs(high - last), ls::abs(low - last))) / last * 100;
  }
  static void loop(double* __restrict out, const double* high, const double* low, const double* close,
                   size_t n) {
    const auto larger = [](double a, double b) { return a > b ? a : b; };
    for (size_t i = 0; i < n; ++i) {
      const double last = (close + i)[-1];
      out[i] =
          larger(high[i] - low[i], larger(std::abs(high[i] - last), std::abs(low[i] - last))) / last * 100;
    }
  }
};

struct OfficeHours : Subject {
  static constexpr const char* name = "office hours";
  static constexpr Range inputs{1.5e9, 2e9};
  static void describe(ls::Out<u8> out, ls::In<i32> seconds) {
    const auto day = (seconds / 86400 + 3) % 7;
    const auto minute = seconds % 86400 / 60;
    out = ls::cast<u8>((day < 5) & (minute >= 9 * 60) & (minute < 17 * 60 + 30));
  }
  static void loop(u8* __restrict out, const i32* seconds, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      const i32 day = (seconds[i] / 86400 + 3) % 7;
      const i32 minute = seconds[i] % 86400 / 60;
      out[i] = static_cast<u8>(day < 5) & static_cast<u8>(minute >= 9 * 60) &
               static_cast<u8>(minute < 17 * 60 + 30);
    }
  }
};

struct ModularProduct : Subject {
  static constexpr const char* name = "multiply-add modulo 3329";
  static constexpr std::tuple baked{3329};
  static constexpr Range inputs{0, 3329};
  static void describe(int q, ls::Out<u16> out, ls::In<u16> a, ls::In<u16> b, ls::In<u16> c) {
    out = ls::cast<u16>((ls::cast<u32>(a) * ls::cast<u32>(b) + ls::cast<u32>(c)) % q);
  }
  static void loop(int q, u16* __restrict out, const u16* a, const u16* b, const u16* c, size_t n) {
    for (size_t i = 0; i < n; ++i)
      out[i] = static_cast<u16>((static_cast<u32>(a[i]) * b[i] + c[i]) % static_cast<u32>(q));
  }
};

}  // namespace breadth
