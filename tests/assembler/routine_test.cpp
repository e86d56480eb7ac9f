#include <array>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <loopsmith/assembler.hpp>

#include "specializer/assembler/body.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/native.hpp"

namespace loopsmith {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Routines : public testing::Test {
 protected:
  void SetUp() override {
    if (!resolve().has(Feature::sse2)) GTEST_SKIP() << "the target is below SSE2";
  }
};

using Script = std::function<void(Assembler&, Var32, Var32)>;

constexpr int from_fallback = -12345;

/// An uncached function of two integers, so that each test is only its generator.
BasicFunction<int(int, int)> build(const Script& script, const Options& options = {}) {
  static const Script* current = nullptr;
  static const Routine routine{"scripted", [](Assembler& a, Var32 x, Var32 y) { (*current)(a, x, y); },
                               [](int, int) { return from_fallback; }};
  current = &script;
  return Specializer().specialize(options, routine);
}

std::string error_of(const Script& script) {
  return test::error_of([&] { static_cast<void>(build(script)); });
}

const Routine weighted_sum{"weighted_sum",
                           [](std::span<const int> weights, Assembler& a, VarPtr values) {
                             const Var32 sum = a.var32("sum");
                             const Xbyak::Reg32 product = a.t32();
                             a.xor_(a.x32(sum), a.x32(sum));
                             for (std::size_t i = 0; i < weights.size(); ++i) {
                               a.imul(product, a.dword[a.rptr(values) + 4 * i], weights[i]);
                               a.add(a.m32(sum), product);
                             }
                             a.ret(sum);
                           },
                           [](std::span<const int> weights, const int* values) {
                             return std::inner_product(weights.begin(), weights.end(), values, 0);
                           }};

TEST_F(Routines, IsCachedByItsBakedValues) {
  Specializer specializer;
  const std::array values{1, 10, 100};
  const auto fn = specializer.specialize(weighted_sum, std::vector{3, 2, 1});
  EXPECT_NE(fn.native(), nullptr);
  EXPECT_EQ(fn(values.data()), 123);
  EXPECT_EQ(specializer.specialize(weighted_sum, std::vector{3, 2, 1}).pointer(), fn.pointer());
  EXPECT_EQ(specializer.specialize(weighted_sum, std::vector{4, 2, 1})(values.data()), 124);
  EXPECT_EQ(specializer.statistics().misses, 2);
}

TEST_F(Routines, FallbackKeepsItsOwnCopyOfABakedSpan) {
  std::vector weights{7, 8, 9};
  const auto fn = specialize(Options{.isa = Isa::scalar}, weighted_sum, weights);
  weights = {0, 0, 0};
  EXPECT_EQ(fn.isa(), Isa::scalar);
  EXPECT_EQ(fn(std::array{100, 10, 1}.data()), 789);
}

TEST_F(Routines, RunsOnTheFallbackUntilAnAsynchronousRequestIsDone) {
  std::function<void()> job;
  Specializer specializer({.executor = [&](std::function<void()> given) { job = std::move(given); }});
  const auto fn = specializer.specialize_async(weighted_sum, std::vector{5});
  const int value = 3;
  EXPECT_EQ(fn.isa(), Isa::scalar);
  EXPECT_EQ(fn(&value), 15);
  job();
  EXPECT_NE(fn.isa(), Isa::scalar);
  EXPECT_EQ(fn(&value), 15);
}

TEST_F(Routines, FallsBackWhenTheTargetLacksAnInstruction) {
  const auto fn = build(
      [](Assembler& a, Var32 x, Var32) {
        const Xbyak::Mmx t = a.t64();
        a.pminub(t, t);
        a.ret(x);
      },
      {.isa = Isa::mmx});
  EXPECT_EQ(fn(1, 2), from_fallback);
  EXPECT_THAT(fn.fallback_reason(), HasSubstr("pminub needs mmxext"));
  EXPECT_THAT(build([](Assembler& a, Var32, Var32) { static_cast<void>(a.var256()); }, {.isa = Isa::sse2})
                  .fallback_reason(),
              HasSubstr("needs avx2"));
  EXPECT_EQ(build([](Assembler& a, Var32, Var32) { a.refuse("too odd"); }).fallback_reason(), "too odd");
}

[[gnu::noinline]] double many(std::int8_t a, double b, std::uint16_t c, float d, std::int64_t e, const int* f,
                              bool g, double h, int i, double j, double k, double l, double m, double n,
                              float o, std::int16_t p) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * *f + (g ? 7 : 0) + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l +
         13 * m + 14 * n + 15 * o + 16 * p;
}

TEST_F(Routines, ReceivesAndPassesMoreArgumentsThanFitInRegisters) {
  const Routine forward{"forward",
                        [](Assembler& s, Var32 a, Var128 b, Var32 c, Var128 d, VarPtr e, VarPtr f, Var32 g,
                           Var128 h, Var32 i, Var128 j, Var128 k, Var128 l, Var128 m, Var128 n, Var128 o,
                           Var32 p) { s.ret(s.call(many, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)); },
                        many};
  const int six = 6;
  EXPECT_EQ(specialize(forward).native()(-1, 2.5, 65000, 4.5F, -5, &six, true, 8, -9, 10, 11, 12, 13, 14,
                                         15.5F, -16),
            many(-1, 2.5, 65000, 4.5F, -5, &six, true, 8, -9, 10, 11, 12, 13, 14, 15.5F, -16));
}

TEST_F(Routines, ExtendsNarrowParametersWhateverIsAboveThem) {
  const Routine widen{
      "widen",
      [](Assembler& a, Var32 x, Var32 y, Var32 z) {
        const VarPtr sum = a.varptr();
        a.add(a.r32(x), a.m32(y));
        a.lea(a.xptr(sum), a.ptr[a.r32(x).cvt64() + a.r32(z).cvt64()]);
        a.ret(sum);
      },
      [](std::int8_t x, std::uint16_t y, std::uint32_t z) { return std::uint64_t{z} + (x + y); }};
  const auto fn = specialize(widen);
  using Wide = std::uint64_t(std::uint64_t, std::uint64_t, std::uint64_t);
  auto* const wide = reinterpret_cast<Wide*>(reinterpret_cast<void (*)()>(fn.native()));
  EXPECT_EQ(wide(0x1234'56FF, 0xABCD'0101, 0x7777'0000'0005), 0x105);
}

TEST_F(Routines, CallsAVariadicFunctionWithTheStackMoved) {
  static std::array<char, 64> text;
  const auto fn = build([](Assembler& a, Var32 x, Var32 y) {
    const Var128 real = a.var128();
    a.cvtsi2sd(a.x128(real), a.m32(y));
    a.push(1);
    a.ret(a.call(std::snprintf, text.data(), text.size(), a.data("%d %.1f %s %.2f"), x, real,
                 a.data(std::string("end")), 0.25F));
  });
  EXPECT_EQ(fn(7, 8), 14);
  EXPECT_STREQ(text.data(), "7 8.0 end 0.25");
}

TEST_F(Routines, CallsThroughAPointerThatItIsGiven) {
  const Routine twice{
      "twice", [](Assembler& a, VarPtr f, Var32 x) { a.ret(a.call<int(int)>(f, a.call<int(int)>(f, x))); },
      [](int (*f)(int), int x) { return f(f(x)); }};
  EXPECT_EQ(specialize(twice).native()([](int x) { return 3 * x + 1; }, 2), 22);
}

TEST_F(Routines, DividesInFixedRegisters) {
  const auto fn = build([](Assembler& a, Var32 x, Var32 y) {
    const Var32 remainder = a.var32();
    a.pin(y, a.edx);  // In the way.
    a.unpin(y);
    a.pin(x, a.eax);
    a.reserve(a.edx);
    a.cdq();
    a.idiv(a.m32(y));
    a.assign(remainder, a.edx);
    a.unpin(x);
    a.imul(a.r32(x), a.r32(x), 100);
    a.add(a.r32(x), a.m32(remainder));
    a.ret(x);
  });
  EXPECT_EQ(fn(47, 5), 902);
  EXPECT_EQ(fn(-47, 5), -902);
}

TEST_F(Routines, KeepsLoopVariablesInRegisters) {
  const auto fn = build([](Assembler& a, Var32 count, Var32 step) {
    const Var32 sum = a.var32();
    const Var32 square = a.var32();
    const Label loop = a.label();
    a.mov(a.x32(sum), 0);
    a.spill_all();
    a.L(loop, sum, count, step);
    a.mov(a.x32(square), a.m32(step));
    a.imul(a.r32(square), a.m32(count));
    a.add(a.m32(sum), a.m32(square));
    a.dec(a.m32(count));
    a.jnz(loop);
    a.add(a.r32(sum), a.m32(square));  // It outlives the loop.
    a.ret(sum);
  });
  EXPECT_EQ(fn(4, 3), 33);
  EXPECT_EQ(fn.loop_statistics().instructions, 5);
  EXPECT_EQ(fn.loop_statistics().spills, 0);
  EXPECT_EQ(fn.loop_statistics().branches, 1);
}

TEST_F(Routines, ReachesFarWithInstructionsThatOnlyHaveAShortForm) {
  const auto fn = build([](Assembler& a, Var32 count, Var32 sum) {
    const Label again = a.label();
    const Label done = a.label();
    a.pin(count, a.ecx);
    a.jecxz(done);
    a.L(again);
    for (int i = 0; i < 100; ++i) a.inc(a.r32(sum));
    a.loop(again);
    a.L(done);
    a.ret(sum);
  });
  EXPECT_EQ(fn(3, 1), 301);
  EXPECT_EQ(fn(0, 1), 1);
}

TEST_F(Routines, RecursesThroughALocalSubroutine) {
  const auto factorial = build([](Assembler& a, Var32 n, Var32 product) {
    const Label subroutine = a.label();
    const Label base = a.label();
    a.call_local(subroutine);
    a.ret(product);
    a.L(subroutine);
    a.test(a.r32(n), a.r32(n));
    a.jz(base);
    a.push(a.r32(n).cvt64());
    a.dec(a.r32(n));
    a.spill_all();
    a.call_local(subroutine);
    a.pop(a.x32(n).cvt64());
    a.imul(a.r32(product), a.m32(n));
    a.L(base);
    a.ret_local();
  });
  EXPECT_EQ(factorial(10, 1), 3628800);
}

TEST_F(Routines, SharesANamedHomeWithTheFunctionsThatItCalls) {
  static int counter = 0;
  counter = 5;
  const auto fn = build([](Assembler& a, Var32 x, Var32) {
    const Var32 shared = a.var32(&counter);
    a.add(a.m32(shared), a.m32(x));
    a.call(+[] { counter *= 10; });
    a.inc(a.r32(shared));
    a.ret(0);
  });
  EXPECT_EQ(fn(2, 0), 0);
  EXPECT_EQ(counter, 71);
}

TEST_F(Routines, TouchesAHomeOnlyOnPathsThatUseIt) {
  const Routine guarded{"guarded",
                        [](Assembler& a, VarPtr pointer, Var32 result) {
                          const Label skip = a.label();
                          a.test(a.rptr(pointer), a.rptr(pointer));
                          a.jz(skip);
                          const Var32 value = a.var32({pointer, 0});
                          a.add(a.r32(result), a.r32(value));
                          a.L(skip);
                          a.ret(result);
                        },
                        [](const int* pointer, int result) { return pointer ? result + *pointer : result; }};
  static constexpr int read_only = 4;
  EXPECT_EQ(specialize(guarded).native()(nullptr, 1), 1);
  EXPECT_EQ(specialize(guarded).native()(&read_only, 1), 5);
}

TEST_F(Routines, ReadsDataAndALargeLocalBuffer) {
  const auto fn = build([](Assembler& a, Var32 x, Var32 y) {
    static_cast<void>(a.data('x'));
    const Data table = a.data(std::array{10, 20, 30, 40});
    const Xbyak::RegExp buffer = a.local(100'000);
    const Xbyak::Xmm all = a.t128();
    a.movaps(all, a.ptr[table]);
    a.movaps(a.ptr[buffer], all);
    a.mov(a.x32(x), a.dword[buffer + 4 * a.r32(x).cvt64()]);
    a.imul(a.x32(y), a.dword[table + 4], 1000);  // An immediate follows the displacement.
    a.add(a.r32(x), a.m32(y));
    a.ret(x);
  });
  EXPECT_EQ(fn(2, 0), 20030);
}

TEST_F(Routines, DropsNeutralOperationsUnlessTheirFlagsAreRead) {
  const auto fn = build([](Assembler& a, Var32 x, Var32 y) {
    a.annotate("begin");
    a.mov(a.x32(x), a.r32(x));
    a.add(a.r32(x), 0);
    a.shl(a.r32(x), 0);
    a.imul(a.r32(x), a.r32(x), 1);
    a.and_(a.r32(x), -1);
    a.cmp(a.r32(x), a.m32(y));
    a.sub(a.r32(y), 0);  // Clears the carry,
    a.inc(a.r32(x));     // which this leaves alone.
    a.adc(a.r32(x), 0);
    a.or_(a.r32(x), 0);
    a.keep_neutral(true);
    a.xor_(a.r32(x), 0);
    a.ret(x);
  });
  EXPECT_EQ(fn(1, 5), 2);
  EXPECT_THAT(
      fn.listing(),
      HasSubstr("# begin\n    cmp edi, esi\n    sub esi, 0\n    inc edi\n    adc edi, 0\n    xor edi, 0\n"));
}

TEST_F(Routines, KeepsASelfMoveThatClearsTheUpperHalf) {
  const Routine low{"low",
                    [](Assembler& a, VarPtr x) {
                      a.mov(a.rptr(x).cvt32(), a.rptr(x).cvt32());
                      a.ret(x);
                    },
                    [](std::uint64_t x) { return x & 0xFFFF'FFFF; }};
  EXPECT_EQ(specialize(low).native()(0x5'0000'0007), 7);
}

TEST_F(Routines, CleansUpAfterMmxAndAvx) {
  const auto mmx = build([](Assembler& a, Var32 x, Var32) {
    a.movd(a.t64(), a.r32(x));
    a.ret(x);
  });
  const volatile long double before = mmx(3, 0);
  EXPECT_EQ(before * 1.5L, 4.5L);
  EXPECT_THAT(build([](Assembler& a, Var32 x, Var32) { a.ret(x); }).listing(),
              AllOf(Not(HasSubstr("emms")), Not(HasSubstr("vzeroupper"))));
  if (!resolve().has(Feature::avx2)) return;
  const auto avx = build([](Assembler& a, Var32 x, Var32) {
    a.vmovups(a.t256(), a.ptr[a.splat(1.0F)]);
    a.ret(a.call(+[](int value) { return value; }, x));
  });
  EXPECT_THAT(avx.listing(), AllOf(HasSubstr("vzeroupper\n    call"), HasSubstr("vzeroupper\n    leave")));
}

TEST_F(Routines, Runs3dNow) {
  const Options options{.isa = Isa::amd3dnow};
  if (resolve(options).isa != Isa::amd3dnow) GTEST_SKIP() << "this CPU has no 3DNow!";
  const auto fn = build(
      [](Assembler& a, Var32 x, Var32) {
        const Var64 v = a.var64();
        a.movd(a.x64(v), a.r32(x));
        a.pi2fd(a.r64(v), a.m64(v));
        a.pfmul(a.r64(v), a.ptr[a.splat(2.5F)]);
        a.pf2id(a.r64(v), a.m64(v));
        a.movd(a.x32(x), a.r64(v));
        a.ret(x);
      },
      options);
  EXPECT_EQ(fn(10, 0), 25);
  EXPECT_THAT(fn.listing(), HasSubstr("femms"));
}

/// For a target and a convention that need not be this machine's.
template <class Generate>
targets::Code code_for(Target target, const x86::Abi& abi, std::span<const detail::Scalar> parameters,
                       const Generate& generate) {
  cpu::Extensions all;
  all.bits = ~all.bits;
  return assembler::write_routine(target, abi, {}, parameters,
                                  detail::Callback<Assembler&, const detail::Handle*>::to(generate), all)
      .code;
}

TEST_F(Routines, Encodes3dNowAsZydisReadsIt) {
  const auto mnemonic_of = [](void (Assembler::*instruction)(const Xbyak::Mmx&, const Xbyak::Operand&)) {
    const targets::Code code =
        code_for({Isa::amd3dnow, Precision::exact, {Feature::mmx, Feature::amd3dnow}}, x86::system_v, {},
                 [&](Assembler& a, const detail::Handle*) { (a.*instruction)(a.t64(), a.ptr[a.rsp]); });
    return inspect::spelling_of(inspect::Instruction::decode(std::span(code.bytes).subspan(64))->mnemonic());
  };
#define LOOPSMITH_JUMP(...)
#define LOOPSMITH_3DNOW(name, suffix) EXPECT_EQ(mnemonic_of(&Assembler::name), #name);
#include <loopsmith/assembler/instructions.inc>
}

TEST_F(Routines, KeepsToBothConventionsWhenItUsesEveryRegister) {
  for (const test::System system : {test::System::system_v, test::System::win64}) {
    const targets::Code code =
        code_for(resolve({.isa = Isa::sse2}), abi_of(system), {}, [](Assembler& a, const detail::Handle*) {
          a.reserve(a.rbx);
          a.xor_(a.ebx, a.ebx);
          for (int i = 0; i < 30; ++i) {
            a.mov(a.xptr(a.varptr()), i);
            a.movaps(a.x128(a.var128()), a.ptr[a.splat(i)]);
          }
        });
    EXPECT_EQ(test::NativeCode(code).call(system, {}, std::array{Slot(std::size_t{0})}), "");
  }
}

[[gnu::ms_abi]] void record_on_win64(double* out, double a, int b, float c, int d, double e) {
  std::ranges::copy(std::array<double, 5>{a, 1.0 * b, c, 1.0 * d, e}, out);
}

TEST_F(Routines, ReceivesAndPassesArgumentsAsWin64Does) {
  using detail::scalar_of;
  const std::array parameters{scalar_of<double*>(), scalar_of<int>(), scalar_of<double>(), scalar_of<int>(),
                              scalar_of<float>()};
  const targets::Code code = code_for(
      resolve({.isa = Isa::sse2}), x86::win64, parameters, [](Assembler& a, const detail::Handle* p) {
        auto* const callee = reinterpret_cast<void (*)(double*, double, int, float, int, double)>(
            reinterpret_cast<void (*)()>(record_on_win64));
        a.call(callee, VarPtr{p[0]}, Var128{p[2]}, Var32{p[1]}, Var128{p[4]}, Var32{p[3]}, 0.5);
      });
  std::array<double, 5> seen{};
  const test::NativeCode native(code);
  reinterpret_cast<void(__attribute__((ms_abi))*)(double*, int, double, int, float)>(native.entry())(
      seen.data(), 1, 2.5, 3, 4.5F);
  EXPECT_THAT(seen, ElementsAre(2.5, 1, 4.5, 3, 0.5));
}

TEST_F(Routines, ReportsMisuseWithItsNameAndTheCause) {
  static const int constant = 1;
  static Var32 stale;
  static_cast<void>(build([](Assembler& a, Var32 x, Var32) { a.ret(stale = x); }));
  using A = Assembler&;
  const std::vector<std::pair<std::string, void (*)(A, Var32, Var32)>> cases{
      {"out of general registers",
       [](A a, Var32, Var32) {
         for (int i = 0; i < 14; ++i) static_cast<void>(a.t32());
       }},
      {"out of MMX registers",
       [](A a, Var32, Var32) {
         for (int i = 0; i < 9; ++i) static_cast<void>(a.t64());
       }},
      {"`idiv esi` uses eax", [](A a, Var32, Var32 y) { a.idiv(a.r32(y)); }},
      {"uses edi, which may hold any variable",
       [](A a, Var32 x, Var32 y) {
         const Xbyak::Reg32 kept = a.r32(x);
         a.inc(kept);
         a.add(kept, a.r32(y));
       }},
      {"changes the frame pointer", [](A a, Var32, Var32) { a.inc(a.rbp); }},
      {"r11 cannot be reserved", [](A a, Var32, Var32) { a.reserve(a.r11); }},
      {"rax is already a temporary", [](A a, Var32 x, Var32) { a.reserve(a.eax), a.pin(x, a.eax); }},
      {"rcx is not a temporary", [](A a, Var32, Var32) { a.free(a.ecx); }},
      {"label 'out', which is never placed", [](A a, Var32, Var32) { a.jmp(a.label("out")); }},
      {"is placed twice",
       [](A a, Var32, Var32) {
         const Label l = a.label();
         a.L(l), a.L(l);
       }},
      {"a label was not made by the assembler", [](A a, Var32, Var32) { a.jmp(Label()); }},
      {"a variable belongs to another routine", [](A a, Var32, Var32) { a.ret(stale); }},
      {"'sum' is read, but nothing gives it a value", [](A a, Var32, Var32) { a.ret(a.var32("sum")); }},
      {"can return without giving its result", [](A, Var32, Var32) {}},
      {"family does not suit", [](A a, Var32, Var32) { a.ret(a.var128()); }},
      {"its home is constant", [](A a, Var32, Var32) { a.inc(a.r32(a.var32(&constant))); }},
      {"reaches past the data", [](A a, Var32, Var32) { static_cast<void>(a.var128(a.data(1))); }},
      {"writes to the routine's data", [](A a, Var32, Var32) { a.inc(a.dword[a.data(1)]); }},
      {"points to another variable's home",
       [](A a, Var32, Var32) {
         const VarPtr base = a.varptr();
         static_cast<void>(a.var32({base, 0}));
         a.inc(a.rptr(base));
       }},
      {"bypasses the assembler's own jumps", [](A a, Var32, Var32) { a.db(0xC3); }},
      {"not a valid instruction", [](A a, Var32, Var32) { a.db(0x0F); }},
      {"xbyak rejects an instruction", [](A a, Var32, Var32) { a.mov(a.ptr[a.rsp], a.ptr[a.rsp]); }},
      {"more than 1 MiB of stack",
       [](A a, Var32, Var32) { static_cast<void>(a.local(std::size_t{1} << 31U)); }},
      {"power of two", [](A a, Var32, Var32) { a.align(128); }},
      {"must also be held at the first one",
       [](A a, Var32 x, Var32) { a.ret_local(), a.pin(x, a.ebx), a.ret_local(); }},
  };
  for (const auto& [cause, script] : cases)
    EXPECT_THAT(error_of(script), AllOf(HasSubstr("'scripted'"), HasSubstr(cause)));
}

TEST_F(Routines, FreeAllGivesEveryTemporaryBack) {
  const auto fn = build([](Assembler& a, Var32 x, Var32) {
    for (int round = 0; round < 3; ++round) {
      a.spill_all();
      for (int i = 0; i < 13; ++i) a.mov(a.t32(), i);
      a.free_all();
    }
    a.ret(x);
  });
  EXPECT_EQ(fn(42, 0), 42);
}

}  // namespace
}  // namespace loopsmith
