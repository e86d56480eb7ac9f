// The sentinel call and the tier audit, shown to notice what they are there for.
#include <cstdint>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/decoder.hpp"
#include "tests/support/native.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using testing::HasSubstr;

std::string damage_by(Bytes instruction, System system) {
  instruction.push_back(0xC3);  // ret
  return NativeCode(instruction, 0).call(system, {}, {});
}

TEST(SentinelCall, NoticesEachKindOfDamage) {
  EXPECT_EQ(damage_by({0x31, 0xDB}, System::system_v), "clobbers rbx");  // xor ebx, ebx
  EXPECT_EQ(damage_by({0x31, 0xF6}, System::system_v), "");              // xor esi, esi
  EXPECT_EQ(damage_by({0x31, 0xF6}, System::win64), "clobbers rsi");
  EXPECT_EQ(damage_by({0x0F, 0x57, 0xF6}, System::win64), "clobbers xmm6");        // xorps xmm6, xmm6
  EXPECT_THAT(damage_by({0x0F, 0xEF, 0xC0}, System::system_v), HasSubstr("x87"));  // pxor mm0, mm0
  const Bytes store{0x89, 0x44, 0x24, 0x08};                                       // mov [rsp + 8], eax
  EXPECT_THAT(damage_by(store, System::system_v), HasSubstr("caller's frame"));
  EXPECT_EQ(damage_by(store, System::win64), "");
}

/// Audits a function whose loop is `body` and a back edge.
std::string audit_of(const Bytes& body, Isa isa, bool landing_pad = true) {
  Builder builder("replaced");
  builder.out(Lane::u8) = 0;
  Compiled compiled(builder.finish(), ideal_target({.isa = isa}));
  Bytes bytes = landing_pad ? Bytes{0xF3, 0x0F, 0x1E, 0xFA} : Bytes{};
  compiled.trace.loop_begin = bytes.size();
  for (const Bytes& part : {body, Bytes{0x75, 0x00}}) bytes.insert(bytes.end(), part.begin(), part.end());
  compiled.trace.loop_end = bytes.size();
  compiled.code.bytes = bytes;
  compiled.code.entry = 0;
  compiled.code.text_end = bytes.size();
  return compiled.audit();
}

TEST(Audit, NoticesInstructionsOfLaterTiers) {
  const std::vector<std::tuple<Bytes, Isa, Isa>> cases{
      {{0x0F, 0xDA, 0xC1}, Isa::mmx, Isa::sse},                         // pminub mm0, mm1
      {{0x0F, 0x44, 0xC1}, Isa::mmx, Isa::sse},                         // cmovz eax, ecx
      {{0x0F, 0x0F, 0xC1, 0x9E}, Isa::avx512, Isa::amd3dnow},           // pfadd mm0, mm1
      {{0x0F, 0xD4, 0xC1}, Isa::sse, Isa::sse2},                        // paddq mm0, mm1
      {{0x66, 0x0F, 0xFC, 0xC1}, Isa::sse, Isa::sse2},                  // paddb xmm0, xmm1
      {{0x66, 0x0F, 0x38, 0x00, 0xC1}, Isa::sse2, Isa::ssse3},          // pshufb xmm0, xmm1
      {{0x66, 0x0F, 0x38, 0x37, 0xC1}, Isa::sse41, Isa::avx2},          // pcmpgtq xmm0, xmm1
      {{0x62, 0xF2, 0x7D, 0x28, 0x7C, 0xC0}, Isa::avx2, Isa::avx512}};  // vpbroadcastd ymm0, eax
  for (const auto& [bytes, lacks, has] : cases) {
    EXPECT_THAT(audit_of(bytes, lacks), HasSubstr("outside the tier")) << testing::PrintToString(bytes);
    EXPECT_EQ(audit_of(bytes, has), "");
  }
}

TEST(Audit, NoticesASecondBranchAndAMissingLandingPad) {
  EXPECT_THAT(audit_of({0x74, 0x00}, Isa::sse2), HasSubstr("not the only branch"));
  EXPECT_THAT(audit_of({0x90}, Isa::sse2, false), HasSubstr("no landing pad"));
}

}  // namespace
}  // namespace loopsmith::test
