// Generated functions keep the rules of System V and Win64.
#include <signal.h>  // NOLINT(modernize-deprecated-headers): for sigaction
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cfenv>
#include <cstdint>
#include <numeric>
#include <vector>

#include <gmock/gmock.h>

#include <loopsmith/loopsmith.hpp>

#include "specializer/targets/describe.hpp"
#include "tests/support/decoder.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/native.hpp"
#include "tests/support/tiers.hpp"

namespace loopsmith::test {
namespace {

using std::uint16_t;
using testing::Contains;
using testing::Each;

class Abi : public TierTest {
 protected:
  static ir::Program program_of(const DynamicKernel& kernel, Convention convention = Convention::direct) {
    ir::Graph graph("abi", resolve(options()), Shape::line, convention,
                    targets::pipeline(resolve(options())));
    kernel.describe();
    return graph.finish();
  }
};
INSTANTIATE_TEST_SUITE_P(On, Abi, testing::ValuesIn(all_tiers().begin() + 1, all_tiers().end()),
                         testing::PrintToStringParamName());

/// Uses `live` values forwards and then backwards, so that they all have to be kept.
template <class T>
T crowd(T x, int live) {
  std::vector<T> values;
  const auto step = [&](T y) { x = T(T(x ^ T(x >> 3)) + y); };
  while (std::ssize(values) < live) {
    step(T(x * 9));
    values.push_back(x);
  }
  std::for_each(values.rbegin(), values.rend(), step);
  return x;
}

/// Takes an output and `inputs` arrays, which crowd the general registers.
DynamicKernel crowded(int inputs, int live) {
  Builder builder("crowded");
  Out<Any> out = builder.out(Lane::u16);
  Expr total = builder.in(Lane::u16);
  for (int i = 1; i < inputs; ++i) total += builder.in(Lane::u16);
  out = crowd(total, live);
  return builder.finish();
}

TEST_P(Abi, SentinelsSurviveAKernelThatSpills) {
  constexpr int inputs = 20;
  constexpr int live = 40;
  const std::vector<uint16_t> in(301, 3);
  for (const System system : {System::system_v, System::win64}) {
    for (const Convention convention : {Convention::direct, Convention::packed}) {
      const ir::Program program = program_of(crowded(inputs, live), convention);
      const Compiled compiled(program, abi_of(system));
      ASSERT_GT(compiled.trace.loop_spills, 0) << compiled.code.refusal;
      for (const std::size_t count : {0, 1, 256, 301}) {
        std::vector<uint16_t> out(count);
        std::vector<Slot> parameters(1 + inputs, in.data());
        parameters[0] = out.data();
        parameters.emplace_back(count);
        EXPECT_EQ(NativeCode(compiled.code).call(system, program.signature, parameters), "");
        EXPECT_THAT(out, Each(crowd<uint16_t>(3 * inputs, live)));
      }
    }
  }
}

TEST_P(Abi, ACompilersOwnWin64CallPassesEveryKindOfParameter) {
  Builder builder("mixed");
  Out<Any> out = builder.out(Lane::u32);
  const Expr in_xmm1 = builder.uniform(Lane::f32);
  const Expr in_r8 = builder.uniform(Lane::i8);
  const Expr in_r9 = builder.in(Lane::u32);
  const Expr on_stack = builder.uniform(Lane::f32);
  out = (bit_cast(Lane::u32, in_xmm1) ^ bit_cast(Lane::u32, on_stack) >> 8) + cast(Lane::u32, in_r8) + in_r9;
  const NativeCode code(Compiled(program_of(builder.finish()), x86::win64).code);

  const std::vector<std::uint32_t> in(19, 10);
  std::vector<std::uint32_t> results(in.size());
  using Win64 = void(__attribute__((ms_abi))*)(std::uint32_t*, float, std::int8_t, const std::uint32_t*,
                                               float, std::size_t);
  reinterpret_cast<Win64>(code.entry())(results.data(), 1, -3, in.data(), 2, in.size());
  EXPECT_THAT(results, Each((0x3F80'0000U ^ 0x0040'0000U) + 7));
}

TEST_P(Abi, EveryReturnFollowsTheCleanUpOfItsTier) {
  const std::vector<std::string_view> code = Compiled(program_of(crowded(2, 3))).mnemonics();
  const Isa isa = options().isa;
  const std::string_view wanted = isa >= Isa::avx2       ? "vzeroupper"
                                  : isa == Isa::amd3dnow ? "femms"
                                  : isa <= Isa::sse      ? "emms"
                                                         : "";
  ASSERT_THAT(code, Contains("ret"));
  bool clean = true;
  for (const std::string_view mnemonic : code) {
    const bool uses_vectors =
        mnemonic.starts_with('v') || (mnemonic.starts_with('p') && mnemonic != "pop" && mnemonic != "push");
    if (uses_vectors) clean = wanted.empty();
    if (mnemonic == wanted) clean = true;
    if (mnemonic == "ret") {
      EXPECT_TRUE(clean);
    }
  }
}

TEST_P(Abi, LongDoubleWorksAfterwards) {
  std::vector<uint16_t> x(77, 1);
  const DynamicFunction function = specialize(options(), crowded(1, 3));
  ASSERT_EQ(function.isa(), options().isa);
  function.call({x, x}, x.size());
  volatile long double third = 1;
  third = third / 3;
  EXPECT_EQ(third, 1.0L / 3);
}

TEST_P(Abi, TheRoundingModeIsLeftAlone) {
  static constexpr Kernel kernel{
      "rounding", [](Out<int> out, In<float> in) { out = cast<int>(floor(in)) + cast<int>(round(in)); }};
  const auto function = specialize(options(), kernel);
  std::vector<int> out(9);
  std::fesetround(FE_UPWARD);
  const unsigned before = __builtin_ia32_stmxcsr();
  function(out, std::vector<float>(9, 2));
  const unsigned after = __builtin_ia32_stmxcsr();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(before >> 6U, after >> 6U);
}

/// A stack like that of Windows, which grows only when the page just below its end is touched.
class GrowingStack {
 public:
  static constexpr std::size_t page = 4096;

  /// Runs `body` on it. Returns how many pages it grew by, or -1 if it was touched further down.
  static int run(void (*body)()) {
    const GuardedBuffer memory(1U << 20U);
    const std::span stack = memory.bytes();
    end_ = stack.data() + stack.size() - page;
    grown_ = 0;
    mprotect(stack.data(), stack.size() - page, PROT_NONE);

    std::vector<std::byte> handler_stack(1U << 17U);
    const stack_t alternate{handler_stack.data(), 0, handler_stack.size()};
    stack_t usual{};
    struct sigaction action{};
    struct sigaction previous{};
    action.sa_sigaction = grow;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaltstack(&alternate, &usual);
    sigaction(SIGSEGV, &action, &previous);

    ucontext_t caller{};
    ucontext_t callee{};
    getcontext(&callee);
    callee.uc_stack = {stack.data(), 0, stack.size()};
    callee.uc_link = &caller;
    makecontext(&callee, body, 0);
    swapcontext(&caller, &callee);

    sigaction(SIGSEGV, &previous, nullptr);
    sigaltstack(&usual, nullptr);
    return grown_;
  }

 private:
  static void grow(int /*signal*/, siginfo_t* info, void* /*context*/) {
    const auto* touched = static_cast<std::byte*>(info->si_addr);
    if (touched >= end_ || end_ - touched > 1 << 20) std::abort();
    grown_ = grown_ < 0 || touched < end_ - page ? -1 : grown_ + 1;
    while (touched < end_) mprotect(end_ -= page, page, PROT_READ | PROT_WRITE);
  }

  static inline std::byte* end_ = nullptr;
  static inline int grown_ = 0;
};

TEST(Placement, TheMainLoopEndsOneByteBeforeACacheLineUnlessItWouldCrowdOne) {
  int crowded = 0;
  for (const Isa isa : {Isa::sse2, Isa::avx2, Isa::avx512}) {
    for (int terms = 1; terms <= 8; ++terms) {
      Builder builder("powers");
      auto x = builder.add<InOut<float>>();
      Value<float> power = x;
      for (int i = 0; i < terms; ++i) power = power * x;
      x = power;
      const Compiled compiled(builder.finish(), ideal_target({.isa = isa}));
      const bool is_crowded = compiled.trace.loop_end % 64 == 31;
      if (is_crowded) {
        EXPECT_LT(compiled.trace.loop_end - compiled.trace.loop_begin, 64) << terms;
        EXPECT_GT(compiled.loop_mnemonics().size(), 12) << terms;
      } else {
        EXPECT_EQ(compiled.trace.loop_end % 64, 63) << terms;
      }
      crowded += is_crowded ? 1 : 0;
    }
  }
  EXPECT_GT(crowded, 0);
}

TEST(GrowingStack, NoticesASkippedPage) {
  // mov [rsp - 0x4000], eax; ret
  const NativeCode code(std::vector<std::uint8_t>{0x89, 0x84, 0x24, 0x00, 0xC0, 0xFF, 0xFF, 0xC3}, 0);
  EXPECT_EQ(GrowingStack::run(reinterpret_cast<void (*)()>(code.entry())), -1);
}

TEST_P(Abi, AFrameOfManyPagesIsProbed) {
  const Target target = resolve(options());
  const int live = target.has(Feature::avx2) ? 600 : 2500;  // Some pages, but less than the largest frame.
  static void (*entry)(uint16_t*, const uint16_t*, std::size_t);
  static std::array<uint16_t, 100> x;
  const NativeCode code(Compiled(program_of(crowded(1, live))).code);
  entry = reinterpret_cast<decltype(entry)>(code.entry());
  x.fill(5);
  EXPECT_GE(GrowingStack::run([] { entry(x.data(), x.data(), x.size()); }), 4);
  EXPECT_THAT(x, Each(crowd<uint16_t>(5, live)));
}

}  // namespace
}  // namespace loopsmith::test
