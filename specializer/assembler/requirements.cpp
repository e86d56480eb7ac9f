#include "specializer/assembler/requirements.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "specializer/assembler/scanner.hpp"

namespace loopsmith::assembler {
namespace {

using cpu::Extension;

struct Requirement {
  /// Zydis's name for a set of instructions, less any suffix for the width. Names, unlike enumerators, can be
  /// listed whichever version of Zydis has them.
  std::string_view set;
  cpu::Extensions extensions = {};
  /// What the target must have as well, so that a cap on the tier also holds for assembly.
  std::optional<Feature> feature = {};
};

// AMX is left out: it faults until the process has asked the kernel for permission.
// clang-format off
constexpr auto requirements = [] {
  using enum Extension;
  using F = Feature;
  return std::to_array<Requirement>({
      // Every processor that has a tier is at least a Pentium.
      {"I86"}, {"I186"}, {"I286REAL"}, {"I286PROTECTED"}, {"I386"}, {"I486"}, {"I486REAL"}, {"PENTIUMREAL"},
      {"LONGMODE"}, {"X87"}, {"PAUSE"},
      {"PPRO", {cmov}}, {"CMOV", {cmov}}, {"FCMOV", {cmov}}, {"FCOMI", {cmov}}, {"FAT_NOP", {cmov}},
      // Neither detector reports these flags, but every processor with the extension beside them has them.
      {"FXSAVE", {sse}}, {"FXSAVE64", {sse}},
      {"LAHF", inspect::is_long_mode ? cpu::Extensions{ssse3} : cpu::Extensions{}},

      {"POPCNT", {popcnt}}, {"LZCNT", {lzcnt}}, {"BMI1", {bmi1}}, {"BMI2", {bmi2}}, {"ADOX_ADCX", {adx}},
      {"MOVBE", {movbe}}, {"CMPXCHG16B", {cmpxchg16b}}, {"RDRAND", {rdrand}}, {"RDSEED", {rdseed}},
      {"RDTSCP", {rdtscp}}, {"XSAVE", {xsave}}, {"RTM", {rtm}}, {"WAITPKG", {waitpkg}},
      {"MOVDIR", {movdiri, movdir64b}}, {"PREFETCH_NOP", {prefetchw}}, {"CLFSH", {clflush}},
      {"CLFLUSHOPT", {clflushopt}}, {"CLWB", {clwb}}, {"CLDEMOTE", {cldemote}}, {"CLZERO", {clzero}},

      {"PENTIUMMMX",          {mmx},                F::mmx},
      {"MMXEXT",              {mmxext},             F::mmxext},
      {"SSE_PREFETCH",        {mmxext},             F::mmxext},
      {"AMD3DNOW",            {amd3dnow},           F::amd3dnow},
      {"AMD3DNOWEXT",         {amd3dnowext},        F::amd3dnow},
      {"SSE",                 {sse},                F::sse},
      {"SSEMXCSR",            {sse},                F::sse},
      {"SSE2",                {sse2},               F::sse2},
      {"SSE2MMX",             {sse2},               F::sse2},
      {"SSE4A",               {sse4a},              F::sse2},
      {"AES",                 {aes},                F::sse2},
      {"PCLMULQDQ",           {pclmulqdq},          F::sse2},
      {"SHA",                 {sha},                F::sse2},
      {"GFNI",                {gfni},               F::sse2},
      {"SSE3",                {sse3},               F::ssse3},
      {"SSE3X87",             {sse3},               F::ssse3},
      {"SSSE3",               {ssse3},              F::ssse3},
      {"SSSE3MMX",            {ssse3},              F::ssse3},
      {"SSE4",                {sse41},              F::sse41},
      {"SSE42",               {sse42},              F::sse41},
      {"AVX",                 {avx},                F::avx2},
      {"AVX2",                {avx2},               F::avx2},
      {"AVX2GATHER",          {avx2},               F::avx2},
      {"AVXAES",              {aes},                F::avx2},
      {"AVXPCLMULQDQ",        {pclmulqdq},          F::avx2},
      {"VAES",                {vaes},               F::avx2},
      {"VPCLMULQDQ",          {vpclmulqdq},         F::avx2},
      {"AVX_GFNI",            {gfni},               F::avx2},
      {"AVX_VNNI",            {avx_vnni},           F::avx2},
      {"AVX_VNNI_INT8",       {avx_vnni_int8},      F::avx2},
      {"AVX_IFMA",            {avx_ifma},           F::avx2},
      {"AVX_NE_CONVERT",      {avx_ne_convert},     F::avx2},
      {"FMA4",                {fma4},               F::avx2},
      {"FMA",                 {fma},                F::fma},
      {"F16C",                {f16c},               F::f16c},
      {"AVX512F",             {avx512f},            F::avx512},
      {"AVX512BW",            {avx512bw},           F::avx512},
      {"AVX512DQ",            {avx512dq},           F::avx512},
      {"AVX512CD",            {avx512cd},           F::avx512},
      {"AVX512_IFMA",         {avx512ifma},         F::avx512},
      {"AVX512_BF16",         {avx512bf16},         F::avx512},
      {"AVX512_FP16",         {avx512fp16},         F::avx512},
      {"AVX512_GFNI",         {gfni},               F::gfni},
      {"AVX512_VAES",         {vaes},               F::avx512},
      {"AVX512_VPCLMULQDQ",   {vpclmulqdq},         F::avx512},
      {"AVX512_VP2INTERSECT", {avx512vp2intersect}, F::avx512},
      {"AVX512_VBMI",         {avx512vbmi},         F::vbmi},
      {"AVX512_VBMI2",        {avx512vbmi2},        F::vbmi},
      {"AVX512_VNNI",         {avx512vnni},         F::vnni},
      {"AVX512_BITALG",       {avx512bitalg},       F::popcnt512},
      {"AVX512_VPOPCNTDQ",    {avx512vpopcntdq},    F::popcnt512},
  });
}();
// clang-format on

/// Zydis's set for the instruction, corrected where it files one under an older set than it belongs to.
std::string_view set_of(const inspect::Instruction& instruction) {
  const std::string_view name = inspect::spelling_of(instruction.mnemonic());
  const std::string_view set = ZydisISASetGetString(instruction.details().meta.isa_set);
  if (set.starts_with("AVX512")) return set.substr(0, set.rfind('_'));
  if (name == "sfence" ||
      (set == "PENTIUMMMX" &&
       is_one_of(name, {"pavgb", "pavgw", "pmaxsw", "pmaxub", "pminsw", "pminub", "pextrw", "pinsrw",
                        "pmulhuw", "psadbw", "pmovmskb", "pshufw", "movntq", "maskmovq"}))) {
    return "MMXEXT";
  }
  if (set == "AMD3DNOW" && is_one_of(name, {"pswapd", "pf2iw", "pi2fw", "pfnacc", "pfpnacc"}))
    return "AMD3DNOWEXT";
  if (set == "AVX" && name == "vpclmulqdq") return "AVXPCLMULQDQ";
  // Without CET the first two are long no-ops. Whether incssp can run depends on the thread, not on the
  // processor, so code asks rdssp first, as the epilogue of a routine does.
  if (name.starts_with("endbr") || name.starts_with("rdssp") || name.starts_with("incssp")) return "FAT_NOP";
  if (name == "nop") return instruction.size() > 2 ? "FAT_NOP" : "I86";
  return set;
}

}  // namespace

std::string refusal_of(const inspect::Instruction& instruction, const Target& target,
                       cpu::Extensions present) {
  const auto needs = [&](std::string_view what, const std::string& obstacle) {
    return std::string(inspect::spelling_of(instruction.mnemonic())).append(" needs ").append(what) +
           ", which " + obstacle;
  };
  const std::string_view set = set_of(instruction);
  const auto* row = std::ranges::find(requirements, set, &Requirement::set);
  if (row == requirements.end()) return needs(lower_case(set), "cannot be detected");
  if (row->feature && !target.has(*row->feature)) {
    return needs(name_of(*row->feature), "the target (" + std::string(name_of(target.isa)) + ") lacks");
  }
  const std::uint64_t missing = row->extensions.bits & ~present.bits;
  return missing == 0 ? ""
                      : needs(name_of(static_cast<Extension>(std::countr_zero(missing))), "this CPU lacks");
}

}  // namespace loopsmith::assembler
