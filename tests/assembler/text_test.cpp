#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <map>

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <loopsmith/assemble.hpp>

#include "specializer/inspect/instruction.hpp"
#include "tests/inspect/tools.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/values.hpp"

namespace loopsmith {
namespace {

using inspect::Instruction;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view dot_product = R"(# The sum of n weighted numbers.
count = 4
        .globl dot
        .section .rodata
        .p2align 4
weights: .long 1, -2, 3*count, 0x10
        .text
helper: ret
dot:    xor eax, eax            ; the sum
        lea rdx, [rip + weights]
        xor ecx, ecx
again:  mov r8d, [rdi + rcx*4]
        imul r8d, dword ptr [rdx + 4*rcx]
        add eax, r8d            // one term
        call helper
        inc ecx
        cmp ecx, count
        jb again
        ret
)";

std::string error_of(std::string_view text) {
  return test::error_of([&] { static_cast<void>(encode(text)); });
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char c : text) result += c == from ? to : std::string_view(&c, 1);
  return result;
}

std::vector<std::string> disassembled(std::span<const std::uint8_t> bytes) {
  std::vector<std::string> lines;
  while (const auto instruction = Instruction::decode(bytes)) {
    lines.push_back(instruction->text());
    bytes = bytes.subspan(instruction->size());
  }
  return lines;
}

class Assemble : public testing::Test {
 protected:
  void SetUp() override {
    if (resolve().isa == Isa::scalar) GTEST_SKIP() << "the target is the scalar path";
  }
};

TEST_F(Assemble, RunsLabelsDataAndComments) {
  const auto dot = assemble<int(const int*)>(dot_product);
  const std::array values{1, 2, 3, 4};
  EXPECT_EQ(dot(values.data()), 1 - 4 + 36 + 64);
  EXPECT_EQ(assemble<int(const int*)>(std::string(dot_product)).pointer(), dot.pointer());
  EXPECT_EQ(assemble<int(const int*)>(dot.listing())(values.data()), dot(values.data()));
}

TEST_F(Assemble, ListsDataAmongInstructionsAsData) {
  const auto fn = assemble<int()>(R"(jmp go
    text: .string "say \"#;\"\n"
    go: lea rax, [text]
    movzx eax, byte ptr [rax + 5]
    ret)");
  EXPECT_EQ(fn(), '#');
  EXPECT_THAT(fn.listing(), HasSubstr(R"(.string "say \"#;\"\n")"));
  EXPECT_EQ(assemble<int()>(fn.listing())(), '#');
}

TEST_F(Assemble, UsesTheFallbackOrSaysWhyItCannotRun) {
  constexpr std::string_view text = "nop\nvzeroupper\nmov eax, 1\nret";
  const Options old{.isa = Isa::sse2};
  const auto fn = assemble<int()>(old, text, [] { return 2; });
  EXPECT_EQ(fn(), 2);
  EXPECT_THAT(fn.fallback_reason(), HasSubstr("line 2: vzeroupper needs avx2"));
  const auto throws = [](const char* cause) { return testing::ThrowsMessage<Error>(HasSubstr(cause)); };
  EXPECT_THAT([&] { static_cast<void>(assemble<int()>(old, text)); },
              throws("lacks, and no fallback was given"));
  EXPECT_THAT([&] { static_cast<void>(assemble<int()>({.isa = Isa::scalar}, text)); },
              throws("the scalar path"));
  EXPECT_THAT([] { static_cast<void>(assemble<int()>("# nothing")); }, throws("no instructions"));
  EXPECT_THAT([] { static_cast<void>(assemble<int()>("mov eax, 1")); },
              throws("line 1: the code runs past its end"));
}

TEST(Encode, ReadsTextHoweverItWasSaved) {
  const std::vector<std::uint8_t> expected = encode(dot_product).bytes;
  std::string upper(dot_product);
  for (char& c : upper) c = static_cast<char>(std::toupper(c));
  for (const std::string& variant :
       {replaced(dot_product, '\n', "\r\n"), replaced(dot_product, '\n', "\r"),
        replaced(dot_product, ' ', "\t"), replaced(dot_product, '\n', "  \n\n"),
        replaced(dot_product, ',', " , "), upper, "\xEF\xBB\xBF" + std::string(dot_product),
        "# caf\xC3\xA9 \xE9\n" + std::string(dot_product),
        std::string(dot_product.substr(0, dot_product.size() - 1))}) {
    EXPECT_EQ(encode(variant).bytes, expected) << variant;
  }
  EXPECT_THAT(error_of("nop\r\nnop\r\nbad\r\n"), StartsWith("line 3:"));
}

TEST(Encode, ReadsTheSpellingsOfNasmAndOfCompilers) {
  const auto same = [](std::string_view text, std::string_view plain) {
    EXPECT_EQ(encode(text).bytes, encode(plain).bytes) << text;
  };
  same("bits 64\ndefault rel\nsection .text\nN equ 0FFh\nmov dword [rax], N", "mov dword ptr [rax], 255");
  same("movaps xmm0, oword [rel k]\nk dd 1.0, 2\ns db 'hi', 0",
       "movaps xmm0, [rip + k]\nk: .float 1\n.long 2\n.asciz \"hi\"");
  same("N equ 3\na: dd\tN\nb: db \tN\nc: dd 10 \t; ten", ".long 3\n.byte 3\n.long 10");
  same("mov eax, DWORD PTR -4[rbp]\nlea rax, k[rip]\nk:", "mov eax, [rbp - 4]\nlea rax, [rip + k]\nk:");
  same("lea eax, 0[0+rdi*4]\nmov rax, QWORD PTR fs:40", "lea eax, [rdi*4]\nmov rax, [fs:40]");
  same("k: je short k\nsetnc al\ncmovg eax, ecx\nsal eax, 2",
       "k: jz k\nsetnb al\ncmovnle eax, ecx\nshl eax, 2");
  same("imul eax, 5\ntest eax, [rax + rsp]\nmovsx rax, ecx",
       "imul eax, eax, 5\ntest [rsp + rax], eax\nmovsxd rax, ecx");
  same("pushf\npopf\nwait", "pushfq\npopfq\nfwait");
  same("movq xmm0, [rax]\nmovd xmm0, rax\nshl eax", "movq xmm0, qword ptr [rax]\nmovq xmm0, rax\nshl eax, 1");
  same("vcmpgtps ymm0, ymm1, ymm2\nvpcmpltud k1, zmm0, zmm1",
       "vcmpps ymm0, ymm1, ymm2, 14\nvpcmpud k1, zmm0, zmm1, 1");
  same("rep cmpsb ; add one more\nxchg eax, eax", "repe cmpsb\n.byte 0x87, 0xC0");
  same("cmpltps xmm0, xmm1\npblendvb xmm1, xmm2, xmm0", "cmpps xmm0, xmm1, 1\npblendvb xmm1, xmm2");
  same("and eax, 0xFFFFFFF0\nmov al, 255\npshufd xmm0, xmm1, -1",
       "and eax, -16\nmov al, -1\npshufd xmm0, xmm1, 0b11111111");
  same("vaddps zmm0 {k1} {z}, zmm1, zmm2, {rz-sae} /* spaced */", "vaddps zmm0{k1}{z}, zmm1, zmm2{rz-sae}");
}

TEST(Encode, LaysOutData) {
  EXPECT_THAT(encode(".byte -1, 'a'\n.short 0x1234\n.ascii \"\\x41\\101\\n\"\n.zero 2, 7").bytes,
              ElementsAre(0xFF, 'a', 0x34, 0x12, 'A', 'A', '\n', 7, 7));
  EXPECT_THAT(encode(".float -1.5\n.double 2").bytes,
              ElementsAre(0, 0, 0xC0, 0xBF, 0, 0, 0, 0, 0, 0, 0, 0x40));
}

TEST(Encode, GivesEachJumpTheShortestFormAsGnuAsDoes) {
  const test::Scratch scratch;
  if (!scratch.has("as")) GTEST_SKIP() << "binutils are not installed";
  test::Random random(1);
  std::string text = ".intel_syntax noprefix\n";
  for (int i = 0; i < 400; ++i) {
    text += ".L" + std::to_string(i) + ": .fill " + std::to_string(random.below(24)) + ", 1, 0x90\n";
    text += random.one_of<std::string>({"jmp", "jne", "jae", "call"}) + " .L" +
            std::to_string(std::clamp(i + random.between(-12, 12), 0, 399)) + "\n";
  }
  EXPECT_EQ(encode(text).bytes, scratch.gnu_assembled(text));
}

TEST(Encode, GivesTheLineAndTheCauseOfAnError) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mov eax, [ebx - ecx]", "a register cannot be subtracted"},
      {"mov [rax], [rbx]", "two memory operands"},
      {"mvo eax, 1", "unknown instruction 'mvo'"},
      {"mov eax, rbx", "no form of 'mov'"},
      {"add eax", "no form of 'add'"},
      {"inc [rax]", "size of the memory operand is ambiguous"},
      {"mov al, 256", "the immediate 256 is out of range"},
      {"add rax, 0xFFFFFFFF", "out of range"},
      {"pshufd xmm0, xmm1, 300", "out of range"},
      {"mov eax, [rax + rbx*3]", "a scale must be"},
      {"mov eax, [rax*2 + rbx*2]", "only one register"},
      {"mov eax, [rax + rbx + rcx]", "at most two registers"},
      {"mov eax, [rsp*2]", "cannot be an index"},
      {"mov eax, [rax + 0x80000000]", "must fit in 32 bits"},
      {"mov eax, [rax", "expected ']'"},
      {"mov eax, ebx + 1", "needs the brackets"},
      {"mov eax ebx", "expected a comma"},
      {"mov eax,", "expected a register, number or label"},
      {"mov eax, ebz", "'ebz' is not a register"},
      {"mov eax, [first + rax]", "can only be added to rip"},
      {"mov [first], eax", "read-only"},
      {"mov eax, 010", "octal"},
      {"mov rax, 0x10000000000000000", "does not fit in 64 bits"},
      {"mov eax, 1/0", "division by zero"},
      {"mov %eax, %ebx", "AT&T"},
      {"mov\xC2\xA0"
       "eax, 1",
       "not ASCII"},
      {"lock add eax, 1", "cannot take that prefix"},
      {"vaddps zmm0, zmm1{k1}, zmm2", "a mask goes after the first operand"},
      {"vaddps zmm0{q}, zmm1, zmm2", "unknown decorator"},
      {"jmp nowhere", "label 'nowhere' is not defined"},
      {"inc eax; inc eax", "a comment to NASM but not to GNU as"},
      {"movq xmm0, dword ptr [rax]", "no form of 'movq'"},
      {"jmp 5", "needs a label"},
      {"first:", "already defined on line 1"},
      {"rax: nop", "is a register"},
      {".byte 300", "does not fit in 8 bits"},
      {".quad first", "a label is not a number"},
      {".ascii \"open", "no closing quote"},
      {".data", "read-only"},
      {"jmp 1b", "there is no label '1' above"},
      {"jmp 1f", "label '1f' is not defined"},
      {"call 1030 <puts@plt>", "label '1030 <puts@plt>' is not defined"},
      {"mov eax, first - first", "a label is not a number"},
      {"movs byte ptr [rax], byte ptr [rsi]", "is always [rdi]"},
      {"stos byte ptr [rdi], eax", "differ in size"},
      {"movs [rdi], [rsi]", "needs a size"},
      {"rep movups xmm0, xmm1", "cannot take that prefix"},
      {"vcvtpd2ps xmm0, qword bcst [rax]", "broadcast is ambiguous"},
      {"fs mov eax, gs:[rax]", "two prefixes of the same kind"},
      {"pushw rax", "does not suit its operands"},
      {"pushd 1", "does not suit its operands"},
      {"movabs ecx, 1", "no form of 'movabs'"},
      {".macro m", "unknown directive"},
      {".align 3", "power of two"},
      {".zero -1", "larger than 64 MiB"},
      {"mov eax, " + std::string(1000, '(') + "1", "nested more than 64 deep"},
  };
  for (const auto& [line, cause] : cases) {
    EXPECT_THAT(error_of("first: nop\n" + line + "\nret"),
                testing::AllOf(StartsWith("line 2: "), HasSubstr(cause)))
        << line;
  }
  EXPECT_THAT(error_of({"\xFF\xFEn\0o\0p\0", 8}), HasSubstr("UTF-16"));
  EXPECT_THAT(error_of(std::string((16U << 20U) + 1, '\n')), HasSubstr("longer than 16 MiB"));
}

TEST(Encode, EitherAssemblesDamagedTextOrThrowsError) {
  test::Random random(2);
  int rejected = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text(dot_product);
    for (int edits = random.between(1, 3); edits > 0; --edits) {
      text.replace(random.below(text.size()), random.below(3), 1,
                   random.one_of(std::string_view("[]{}()+-*/,:.\"'\\#\n 0x9ar\x80")));
    }
    if (error_of(text) != "no error") ++rejected;
  }
  EXPECT_GT(rejected, 1000);
  EXPECT_LT(rejected, 3000);
}

/// Instructions of the extensions that programs use, from random bytes. Each shape appears once.
std::vector<std::string> sample_instructions(std::uint64_t attempts) {
  test::Random random(3);
  const std::vector<std::vector<std::uint8_t>> starts{{},
                                                      {0x48},
                                                      {0x66},
                                                      {0x0F},
                                                      {0x48, 0x0F},
                                                      {0x66, 0x0F},
                                                      {0xF2, 0x0F},
                                                      {0xF3, 0x0F},
                                                      {0x66, 0x0F, 0x38},
                                                      {0x66, 0x0F, 0x3A},
                                                      {0x0F, 0x0F},
                                                      {0xC5},
                                                      {0xC4, 0xE2},
                                                      {0xC4, 0xE3},
                                                      {0xC4, 0x61},
                                                      {0x62, 0xF1},
                                                      {0x62, 0xF2},
                                                      {0x62, 0xF3},
                                                      {0x62, 0x61},
                                                      {0x62, 0x42}};
  constexpr std::array extensions{ZYDIS_ISA_EXT_BASE,       ZYDIS_ISA_EXT_LONGMODE,  ZYDIS_ISA_EXT_MMX,
                                  ZYDIS_ISA_EXT_AMD3DNOW,   ZYDIS_ISA_EXT_SSE,       ZYDIS_ISA_EXT_SSE2,
                                  ZYDIS_ISA_EXT_SSE3,       ZYDIS_ISA_EXT_SSSE3,     ZYDIS_ISA_EXT_SSE4,
                                  ZYDIS_ISA_EXT_AVX,        ZYDIS_ISA_EXT_AVX2,      ZYDIS_ISA_EXT_AVX2GATHER,
                                  ZYDIS_ISA_EXT_FMA,        ZYDIS_ISA_EXT_F16C,      ZYDIS_ISA_EXT_BMI1,
                                  ZYDIS_ISA_EXT_BMI2,       ZYDIS_ISA_EXT_AES,       ZYDIS_ISA_EXT_AVX_VNNI,
                                  ZYDIS_ISA_EXT_AVX512EVEX, ZYDIS_ISA_EXT_AVX512VEX, ZYDIS_ISA_EXT_X87};
  std::map<std::string, std::string> by_shape;
  for (std::uint64_t attempt = 0; attempt < attempts; ++attempt) {
    std::vector<std::uint8_t> bytes = random.one_of(starts);
    while (bytes.size() < ZYDIS_MAX_INSTRUCTION_LENGTH)
      bytes.push_back(static_cast<std::uint8_t>(random.bits()));
    const auto instruction = Instruction::decode(bytes);
    if (!instruction || instruction->is_branch() || instruction->mnemonic() == ZYDIS_MNEMONIC_NOP) continue;
    const ZydisDecodedInstruction& details = instruction->details();
    if (std::ranges::count(extensions, details.meta.isa_ext) == 0 ||
        (details.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0)
      continue;
    const std::string text = instruction->text();
    std::string shape =
        std::string(inspect::spelling_of(details.mnemonic)) + std::to_string(std::ranges::count(text, '{'));
    for (const auto& operand : instruction->operands())
      shape += std::to_string(operand.type * 1000 + operand.size);
    by_shape.emplace(shape, text);
  }
  std::vector<std::string> texts;
  texts.reserve(by_shape.size());
  for (const auto& [shape, text] : by_shape) texts.push_back(text);
  return texts;
}

TEST(Encode, ReadsBackEveryInstructionThatAListingCanHold) {
  const std::vector<std::string> texts = sample_instructions(300'000);
  ASSERT_GT(texts.size(), 3000);
  std::string all = ".intel_syntax noprefix\n";
  for (const std::string& text : texts) {
    ASSERT_EQ(error_of(text), "no error") << text;
    // Like GNU as, these are given a 32-bit register where the upper half would be cleared anyway.
    const bool narrows = text.starts_with("sldt r") || text.starts_with("str r") || text.starts_with("lsl") ||
                         text.find("movmskp") != std::string::npos ||
                         (text.starts_with("mov r") && text.ends_with('s'));
    if (!narrows && !text.starts_with("xchg")) {
      EXPECT_THAT(disassembled(encode(text).bytes), ElementsAre(text));
    }
    // Zydis and GNU as do not agree on these relics, nor on sizes and orders that make no difference.
    const std::string mnemonic = " " + text.substr(0, text.find(' ')) + " ";
    constexpr std::string_view disputed = " bswap fstpnce fucomp lfs lgs lsl lss movsxd ";
    const bool relic =
        text.find("_nop") != std::string::npos || text.starts_with("v4f") || text.starts_with("vp4");
    if (!relic && disputed.find(mnemonic) == std::string_view::npos) all += text + "\n";
  }
  const test::Scratch scratch;
  if (!scratch.has("as")) GTEST_SKIP() << "binutils are not installed";
  const std::vector<std::string> ours = disassembled(encode(all).bytes);
  const std::vector<std::string> theirs = disassembled(scratch.gnu_assembled(all));
  ASSERT_EQ(ours.size(), theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) EXPECT_EQ(ours[i], theirs[i]);
}

}  // namespace
}  // namespace loopsmith
