// A user's program: one kernel, on every tier, against plain C++, with its arrays beside unmapped pages.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include <loopsmith/loopsmith.hpp>

namespace ls = loopsmith;

namespace {

const ls::Kernel amplify{
    "amplify", [](float gain, bool limit, ls::Out<int16_t> out, ls::In<int16_t> in, ls::Uniform<float> bias) {
      ls::Value<float> v = ls::cast<float>(in) * gain + bias;
      if (limit) v = ls::clamp(v, -16384.0f, 16383.0f);  // decided once, not in the loop
      out = ls::cast<int16_t>(ls::round(v));
    }};

int16_t amplify_plainly(float gain, bool limit, int16_t in, float bias) {
  float v = static_cast<float>(in) * gain + bias;
  if (limit) v = std::clamp(v, -16384.0f, 16383.0f);
  return static_cast<int16_t>(std::clamp(std::nearbyint(v), -32768.0f, 32767.0f));
}

std::span<int16_t> page_between_guards() {
  const auto size = static_cast<std::size_t>(getpagesize());
  void* pages = mmap(nullptr, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) std::abort();
  const std::span middle(static_cast<int16_t*>(pages) + size / 2, size / 2);
  if (mprotect(middle.data(), size, PROT_READ | PROT_WRITE) != 0) std::abort();
  return middle;
}

template <class Function>
bool matches(const Function& fn, float gain, bool limit) {
  static const std::span in_page = page_between_guards();
  static const std::span out_page = page_between_guards();
  std::mt19937 random(1);
  std::ranges::generate(in_page, [&] { return static_cast<int16_t>(random()); });

  constexpr int16_t untouched = 0x5A5A;
  for (std::size_t count = 0; count <= 130; ++count) {
    for (const std::size_t start : {std::size_t{0}, in_page.size() - count}) {
      const float bias = static_cast<float>(count) / 4;
      std::ranges::fill(out_page, untouched);
      fn(out_page.data() + start, in_page.data() + start, bias, count);
      for (std::size_t i = 0; i < out_page.size(); ++i) {
        const bool inside = i >= start && i < start + count;
        if (out_page[i] != (inside ? amplify_plainly(gain, limit, in_page[i], bias) : untouched))
          return false;
      }
    }
  }
  return true;
}

}  // namespace

int main() try {
  bool all_match = matches(ls::specialize(amplify, 0.5f, true), 0.5f, true);
  for (int tier = 0; tier <= static_cast<int>(ls::Isa::avx512); ++tier) {
    const ls::Options options{.isa = static_cast<ls::Isa>(tier)};
    const ls::Isa available = ls::resolve(options).isa;
    bool good = true;
    for (const bool limit : {false, true}) {
      for (const float gain : {0.5f, -1.7f}) {
        const auto fn = ls::specialize(options, amplify, gain, limit);
        good = good && matches(fn, gain, limit) && (available < ls::Isa::sse2 || fn.isa() == available);
      }
    }
    const char* verdict = !good                      ? "WRONG"
                          : available == options.isa ? "ok"
                                                     : "skipped: not on this processor";
    std::printf("%s: %s\n", std::string(ls::name_of(options.isa)).c_str(), verdict);
    all_match = all_match && good;
  }
  return all_match ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::puts(error.what());
  return EXIT_FAILURE;
}
