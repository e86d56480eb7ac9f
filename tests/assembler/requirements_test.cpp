// No instruction runs on a processor that lacks it. CMakeLists.txt also runs these under qemu's older models.
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/assembler.hpp>

#include "specializer/assembler/requirements.hpp"
#include "specializer/targets/tiers.hpp"

namespace loopsmith {
namespace {

using cpu::Extension;
using testing::HasSubstr;

struct Sample {
  std::string text;
  Extension extension;
  bool is_supported;  ///< According to the compiler's runtime.
};

std::vector<Sample> samples() {
#define SAMPLE(text, extension, name) Sample{text, Extension::extension, __builtin_cpu_supports(name) != 0}
  return {
      SAMPLE("haddps xmm0, xmm1", sse3, "sse3"),
      SAMPLE("pabsb xmm0, xmm1", ssse3, "ssse3"),
      SAMPLE("pminsd xmm0, xmm1", sse41, "sse4.1"),
      SAMPLE("crc32 eax, ecx", sse42, "sse4.2"),
      SAMPLE("pcmpgtq xmm0, xmm1", sse42, "sse4.2"),
      SAMPLE("extrq xmm0, xmm1", sse4a, "sse4a"),
      SAMPLE("popcnt eax, ecx", popcnt, "popcnt"),
      SAMPLE("andn eax, ecx, edx", bmi1, "bmi"),
      SAMPLE("tzcnt eax, ecx", bmi1, "bmi"),
      SAMPLE("pdep eax, ecx, edx", bmi2, "bmi2"),
      SAMPLE("aesenc xmm0, xmm1", aes, "aes"),
      SAMPLE("pclmulqdq xmm0, xmm1, 0", pclmulqdq, "pclmul"),
      SAMPLE("gf2p8mulb xmm0, xmm1", gfni, "gfni"),
      SAMPLE("vpclmulqdq xmm0, xmm1, xmm2, 0", pclmulqdq, "pclmul"),
      SAMPLE("vpclmulqdq ymm0, ymm1, ymm2, 0", vpclmulqdq, "vpclmulqdq"),
      SAMPLE("vaddps ymm0, ymm1, ymm2", avx, "avx"),
      SAMPLE("vpaddd ymm0, ymm1, ymm2", avx2, "avx2"),
      SAMPLE("vfmadd231ps xmm0, xmm1, xmm2", fma, "fma"),
      SAMPLE("vfmaddps xmm0, xmm1, xmm2, xmm3", fma4, "fma4"),
      SAMPLE("vplzcntd zmm0, zmm1", avx512cd, "avx512cd"),
      SAMPLE("vpmadd52luq zmm0, zmm1, zmm2", avx512ifma, "avx512ifma"),
      SAMPLE("vpermb zmm0, zmm1, zmm2", avx512vbmi, "avx512vbmi"),
      SAMPLE("vpcompressb zmm0, zmm1", avx512vbmi2, "avx512vbmi2"),
      SAMPLE("vpopcntb zmm0, zmm1", avx512bitalg, "avx512bitalg"),
      SAMPLE("vdpbf16ps zmm0, zmm1, zmm2", avx512bf16, "avx512bf16"),
  };
#undef SAMPLE
}

std::string refusal_without(const std::string& text, cpu::Extensions missing) {
  cpu::Extensions others;
  others.bits = ~missing.bits;
  const Target everything{Isa::avx512, Precision::exact, cpu::features_up_to(Isa::avx512)};
  const auto instruction = inspect::Instruction::decode(encode(text).bytes);
  return instruction ? assembler::refusal_of(*instruction, everything, others) : "not an instruction";
}

TEST(Requirements, EachInstructionNeedsItsOwnExtension) {
  std::vector<Sample> all = samples();
  all.insert(all.end(), {{"pswapd mm0, mm1", Extension::amd3dnowext, false},
                         {"pminub mm0, mm1", Extension::mmxext, false},
                         {"paddq mm0, mm1", Extension::sse2, false},
                         {"cvtss2si eax, dword ptr [rax]", Extension::sse, false},
                         {"cmovz eax, ecx", Extension::cmov, false},
                         {"lzcnt eax, ecx", Extension::lzcnt, false},
                         {"movbe eax, [rax]", Extension::movbe, false},
                         {"sha1msg1 xmm0, xmm1", Extension::sha, false},
                         {"{vex} vpdpbusd ymm0, ymm1, ymm2", Extension::avx_vnni, false},
                         {"vaddph zmm0, zmm1, zmm2", Extension::avx512fp16, false}});
  for (const Sample& sample : all) {
    EXPECT_EQ(refusal_without(sample.text, {}), "");
    EXPECT_THAT(refusal_without(sample.text, {sample.extension}),
                HasSubstr(" needs " + std::string(name_of(sample.extension)) + ", which this CPU lacks"));
  }
}

TEST(Requirements, WhatCannotBeDetectedIsRefused) {
  for (const char* text : {"vprotd xmm0, xmm1, 1", "tilerelease", "serialize", "vexp2ps zmm0, zmm1"}) {
    EXPECT_THAT(refusal_without(text, {}), HasSubstr("which cannot be detected")) << text;
  }
  for (const char* text : {"endbr64", "pause", "cpuid", "rdtsc", "syscall", "fld1", "nop dword ptr [rax]"}) {
    EXPECT_EQ(refusal_without(text, {}), "");
  }
}

TEST(Requirements, TextRunsOnlyWhereItCan) {
  for (const Sample& sample : samples()) {
    const auto fn = assemble<int()>(sample.text + "\nmov eax, 1\nret", [] { return 2; });
    const bool runs = fn() == 1;
    // A tier can be lower than the processor's extensions go, as on Sandy Bridge.
    if (fn.fallback_reason().find("the target") == std::string::npos) {
      EXPECT_EQ(runs, sample.is_supported) << sample.text << ": " << fn.fallback_reason();
    }
  }
}

TEST(Requirements, ARoutineFallsBackWithoutSse42) {
  static const Routine checksum{"checksum",
                                [](Assembler& a, Var32 sum, Var32 word) {
                                  a.crc32(a.r32(sum), a.r32(word));
                                  a.ret(sum);
                                },
                                [](std::uint32_t sum, std::uint32_t word) {
                                  sum ^= word;
                                  for (int bit = 0; bit < 32; ++bit)
                                    sum = sum >> 1U ^ (sum & 1U) * 0x82F63B78U;
                                  return sum;
                                }};
  const auto fn = specialize(checksum);
  EXPECT_EQ(fn(1, 0x12345678), checksum.fallback()(1, 0x12345678));
  EXPECT_EQ(fn.native() != nullptr, __builtin_cpu_supports("sse4.2") && resolve().has(Feature::sse41));
}

}  // namespace
}  // namespace loopsmith
