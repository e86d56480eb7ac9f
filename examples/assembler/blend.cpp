// A hand-scheduled cross-fade of two images, written once for MMX and SSE2.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <loopsmith/assembler.hpp>

namespace ls = loopsmith;

namespace {

// dst = round((src * opacity + dst * (255 - opacity)) / 255), for each of `count` bytes.
void blend_in_cpp(std::uint8_t opacity, std::uint8_t* dst, const std::uint8_t* src, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) dst[i] = (src[i] * opacity + dst[i] * (255 - opacity) + 127) / 255;
}

// V is ls::Var64 for MMX or ls::Var128 for SSE2. The two share their mnemonics, but for the moves.
template <class V>
void blend_vectors(ls::Assembler& a, std::uint8_t opacity, ls::VarPtr dst, ls::VarPtr src, ls::VarPtr count) {
  constexpr bool mmx = V::family == ls::Family::mmx;
  constexpr int step = mmx ? 8 : 16;
  const auto move = [&](const auto& to, const auto& from) {
    if constexpr (mmx) {
      a.movq(to, from);
    } else {
      a.movdqu(to, from);
    }
  };
  const auto constant = [&](int word, const char* name) {
    return a.var<V>(a.splat(static_cast<std::uint16_t>(word)), name);
  };
  const V zero = constant(0, "zero");
  const V half = constant(128, "half");
  const V src_weight = constant(opacity, "src_weight");
  const V dst_weight = constant(255 - opacity, "dst_weight");
  const V s[2] = {a.var<V>("s_low"), a.var<V>("s_high")};
  const V d[2] = {a.var<V>("d_low"), a.var<V>("d_high")};
  const ls::Label loop = a.label("loop");
  const ls::Label done = a.label("done");

  a.sub(a.rptr(count), step);
  a.jb(done);
  a.L(loop, zero, half, src_weight, dst_weight);
  move(a.x(s[0]), a.ptr[a.rptr(src)]);
  move(a.x(d[0]), a.ptr[a.rptr(dst)]);
  for (const V* words : {s, d}) {
    move(a.x(words[1]), a.r(words[0]));
    a.punpcklbw(a.r(words[0]), a.m(zero));
    a.punpckhbw(a.r(words[1]), a.m(zero));
  }
  a.annotate("four independent multiplies, so that each hides the others' latency");
  for (const int i : {0, 1}) a.pmullw(a.r(s[i]), a.m(src_weight));
  for (const int i : {0, 1}) a.pmullw(a.r(d[i]), a.m(dst_weight));
  for (const int i : {0, 1}) a.paddw(a.r(s[i]), a.m(half));
  for (const int i : {0, 1}) a.paddw(a.r(s[i]), a.m(d[i]));
  a.annotate("x / 255 = (x + (x >> 8)) >> 8");
  for (const int i : {0, 1}) move(a.x(d[i]), a.r(s[i]));
  for (const int i : {0, 1}) a.psrlw(a.r(d[i]), 8);
  for (const int i : {0, 1}) a.paddw(a.r(s[i]), a.m(d[i]));
  for (const int i : {0, 1}) a.psrlw(a.r(s[i]), 8);
  a.packuswb(a.r(s[0]), a.m(s[1]));
  move(a.ptr[a.rptr(dst)], a.r(s[0]));
  a.add(a.rptr(src), step);
  a.add(a.rptr(dst), step);
  a.sub(a.rptr(count), step);
  a.jae(loop);
  for (const V spent : {s[0], s[1], d[0], d[1]}) a.free(spent);
  a.L(done);
  a.add(a.rptr(count), step);
}

const ls::Routine blend{
    "blend",
    [](std::uint8_t opacity, ls::Assembler& a, ls::VarPtr dst, ls::VarPtr src, ls::VarPtr count) {
      if (opacity == 0) return;
      if (a.has(ls::Feature::sse2)) {
        blend_vectors<ls::Var128>(a, opacity, dst, src, count);
      } else {
        blend_vectors<ls::Var64>(a, opacity, dst, src, count);
      }
      a.annotate("the last few bytes");
      a.call(blend_in_cpp, opacity, dst, src, count);
    },
    blend_in_cpp};

/// Over every pair of bytes, and a tail.
bool agrees_with_cpp(ls::Isa isa, std::uint8_t opacity) {
  std::vector<std::uint8_t> src(65536 + 7);
  std::vector<std::uint8_t> dst(src.size());
  for (std::size_t i = 0; i < src.size(); ++i) {
    src[i] = static_cast<std::uint8_t>(i);
    dst[i] = static_cast<std::uint8_t>(i >> 8U);
  }
  std::vector<std::uint8_t> expected = dst;
  blend_in_cpp(opacity, expected.data(), src.data(), src.size());
  ls::specialize(ls::Options{.isa = isa}, blend, opacity)(dst.data(), src.data(), src.size());
  return dst == expected;
}

}  // namespace

int main() {
  for (const ls::Isa isa : {ls::Isa::mmx, ls::Isa::sse2}) {
    for (const std::uint8_t opacity : {0, 1, 77, 128, 255}) {
      if (agrees_with_cpp(isa, opacity)) continue;
      std::printf("%s differs from C++ at opacity %d\n", std::string(ls::name_of(isa)).c_str(), opacity);
      return 1;
    }
    const auto fn = ls::specialize(ls::Options{.isa = isa}, blend, 77);
    if (fn.isa() != ls::Isa::scalar) std::printf("%s\n", fn.listing().c_str());
  }
}
