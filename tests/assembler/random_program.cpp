#include "tests/assembler/random_program.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include <loopsmith/assembler.hpp>

#include "tests/support/values.hpp"

namespace loopsmith::test {
namespace {

constexpr int label_count = 8;
constexpr int subroutine_count = 2;
constexpr int jump_budget = 60;

struct Traits {
  int bytes;
  int variables;
};

// By Family.
constexpr std::array<Traits, 7> traits{{{4, 20}, {8, 20}, {8, 12}, {16, 22}, {32, 22}, {64, 40}, {8, 11}}};

enum class Kind : std::uint8_t {
  copy,
  add,
  mix,
  sum,
  through_temporary,
  call_c,
  call_local,
  jump,
  jump_if,
  label,
  ret_local,
  // These change no value.
  spill,
  spill_all,
  pin,
  pin_fixed,
  unpin,
  reserve,
};

struct Step {
  Kind kind;
  int to = 0;
  int left = 0;
  int right = 0;
  int choice = 0;  ///< Of the operands' forms and order, or of a label.
};

/// The main program, which ends at the first ret_local, and then the subroutines.
std::vector<Step> program_of(Family family, std::uint64_t seed) {
  Random random(seed);
  // Few variables leave room for them to stay in registers across joins.
  const int all = traits[static_cast<int>(family)].variables;
  const int variables = random.percent(30) ? all / 3 : all;
  const auto step = [&](Kind kind) {
    return Step{kind, random.below(variables), random.below(variables), random.below(variables),
                random.below(1024)};
  };
  using enum Kind;
  const auto plain = [&] {
    return step(random.percent(75) ? random.one_of({copy, copy, add, mix, sum, sum})
                                   : random.one_of({through_temporary, call_c, spill, spill_all, pin,
                                                    pin_fixed, unpin, reserve}));
  };
  std::vector<Step> steps;
  for (int i = random.between(10, 120); i > 0; --i) {
    steps.push_back(random.percent(80) ? plain()
                                       : step(random.one_of({jump, jump_if, jump_if, jump_if, call_local})));
  }
  for (int i = 0; i < label_count; ++i)
    steps.insert(steps.begin() + random.below(steps.size()), {label, 0, 0, 0, i});
  steps.push_back({ret_local});
  for (int subroutine = 0; subroutine < subroutine_count; ++subroutine) {
    steps.push_back({label, 0, 0, 0, label_count + subroutine});
    for (int i = random.between(0, 12); i > 0; --i) steps.push_back(plain());
    steps.push_back({ret_local});
  }
  return steps;
}

/// Needs an aligned stack, the x87 unit, and every register that a caller may not rely on.
[[gnu::noinline]] std::uint32_t stir(std::uint32_t control, double weight, std::int8_t offset) {
  const auto misalignment = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) % 16;
  const volatile long double scaled = static_cast<long double>(weight) * offset;
  const std::uint32_t result = control * 2654435761U + static_cast<int>(scaled) + misalignment;
#ifdef __x86_64__
  asm volatile(
      ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n mov $-1, %%\\r\n .endr\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n pcmpeqd %%xmm\\n, %%xmm\\n\n .endr\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n pcmpeqd %%mm\\n, %%mm\\n\n .endr\n emms" ::
          : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3",
            "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
            "xmm15");
#else
  asm volatile(
      "mov $-1, %%eax\n mov $-1, %%ecx\n mov $-1, %%edx\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n pcmpeqd %%mm\\n, %%mm\\n\n .endr\n emms" ::
          : "eax", "ecx", "edx");
  if (__builtin_cpu_supports("sse"))
    asm volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n xorps %xmm\\n, %xmm\\n\n .endr");
#endif
  return result;
}

class Model {
 public:
  Model(Family family, std::uint64_t seed, State& state, std::uint32_t control)
      : family_(family), steps_(program_of(family, seed)), state_(&state), control_(control) {}

  std::uint32_t run(std::size_t position = 0) {
    for (; steps_[position].kind != Kind::ret_local; ++position) {
      const auto [kind, to, left, right, choice] = steps_[position];
      State& cells = *state_;
      if (kind == Kind::call_c || kind == Kind::through_temporary) control_ = stir(control_, 3.0, -7);
      switch (kind) {
        case Kind::through_temporary:
        case Kind::copy: set(to, cells[left]); break;
        case Kind::add: set(to, sum(cells[to], cells[left])); break;
        case Kind::sum: set(to, sum(cells[left], cells[right])); break;
        case Kind::mix: set(to, mixed(cells[to], cells[left])); break;
        case Kind::call_local: run(position_of(label_count + choice % subroutine_count)); break;
        case Kind::jump:
        case Kind::jump_if:
          if (--budget_ < 0) return control_;
          control_ = std::rotl(control_, 1);
          if (kind == Kind::jump || (control_ & 1U) != 0) position = position_of(choice % label_count);
          break;
        default: break;
      }
    }
    return control_;
  }

 private:
  std::size_t position_of(int label) const {
    return std::ranges::find_if(steps_,
                                [&](const Step& s) { return s.kind == Kind::label && s.choice == label; }) -
           steps_.begin();
  }

  void set(int index, Cell value) {
    std::memcpy((*state_)[index].data(), value.data(), traits[static_cast<int>(family_)].bytes);
  }

  Cell sum(Cell a, const Cell& b) const {
    const bool whole_words = family_ == Family::pointer || family_ == Family::mask;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const std::uint64_t halves =
          ((a[i] >> 32U) + (b[i] >> 32U)) << 32U | static_cast<std::uint32_t>(a[i] + b[i]);
      a[i] = whole_words ? a[i] + b[i] : halves;
    }
    return a;
  }

  static Cell mixed(Cell a, const Cell& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] ^= b[i];
    return a;
  }

  Family family_;
  std::vector<Step> steps_;
  State* state_;
  std::uint32_t control_;
  int budget_ = jump_budget;
};

template <class V>
class Writer {
 public:
  Writer(Assembler& assembler, VarPtr state, Var32 control)
      : a(assembler), state_(state), control_(control) {}

  void write(const std::vector<Step>& steps) {
    for (int i = 0; i < variables; ++i) {
      values_.push_back(is_named(i) ? a.var<V>({state_, offset_of(i)}) : a.var<V>());
      if (!is_named(i)) move(a.x(values_[i]), a.ptr[a.r(state_) + offset_of(i)]);
    }
    for (Label& label : labels_) label = a.label();
    a.mov(a.x(budget_), jump_budget);
    for (const Step& step : steps) write(step);

    a.L(end_);
    for (int i = 0; i < variables; ++i) {
      if (!is_named(i)) move(a.ptr[a.r(state_) + offset_of(i)], a.r(values_[i]));
    }
    a.ret(control_);
  }

 private:
  using Register = typename V::Register;
  static constexpr Family family = V::family;
  static constexpr bool general = family == Family::general32 || family == Family::pointer;
  static constexpr int variables = traits[static_cast<int>(family)].variables;

  static constexpr std::size_t most_pins = sizeof(void*) == 8 ? 2 : 0;  // Before a step adds one.

  static bool is_named(int index) { return index % 5 == 1; }
  static int offset_of(int index) { return index * static_cast<int>(sizeof(Cell)); }

  void move(const auto& to, const auto& from) {
    if constexpr (general) {
      a.mov(to, from);
    } else if constexpr (family == Family::mmx) {
      a.movq(to, from);
    } else if constexpr (family == Family::mask) {
      a.kmovq(to, from);
    } else if constexpr (family == Family::xmm) {
      a.movups(to, from);
    } else if constexpr (std::is_same_v<decltype(from), const RegisterOrMemory&>) {
      a.vmovaps(to, from);  // A variable's home is good for aligned moves.
    } else {
      a.vmovups(to, from);
    }
  }

  /// Asks for the two operands in the order that `choice` says, and returns them as given.
  template <class First, class Second>
  static auto in_order(int choice, First first, Second second) {
    if (choice % 2 == 0) return std::pair{first(), second()};
    const auto later = second();
    return std::pair{first(), later};
  }

  void accumulate(bool adds, V to, V from, int choice) {
    if constexpr (general) {
      const auto [d, s] = in_order(
          choice, [&] { return (choice & 2) != 0 ? a.m(to) : RegisterOrMemory{a.r(to)}; },
          [&] { return (choice & 4) != 0 ? a.m(from) : RegisterOrMemory{a.r(from)}; });
      adds ? a.add(d, s) : a.xor_(d, s);
    } else if constexpr (family == Family::mask) {
      const auto [d, s] = in_order(choice, [&] { return a.r(to); }, [&] { return a.r(from); });
      adds ? a.kaddq(d, d, s) : a.kxorq(d, d, s);
    } else {
      const auto [d, s] = in_order(choice, [&] { return a.r(to); }, [&] { return a.m(from); });
      if constexpr (family == Family::mmx || family == Family::xmm) {
        adds ? a.paddd(d, s) : a.pxor(d, s);
      } else {
        adds ? a.vpaddd(d, d, s) : a.vxorps(d, d, s);
      }
    }
  }

  void sum(V to, V left, V right, int choice) {
    if constexpr (family == Family::mmx || family == Family::xmm) {
      const V total = a.var<V>();
      move(a.x(total), a.m(left));
      a.paddd(a.r(total), a.m(right));
      move(a.x(to), a.m(total));
      if (choice % 2 == 0) a.free(total);
    } else {
      const auto [d, s] =
          in_order(choice, [&] { return a.x(to); }, [&] { return std::pair{a.r(left), a.r(right)}; });
      if constexpr (general) {
        a.lea(d, a.ptr[s.first + s.second]);
      } else if constexpr (family == Family::mask) {
        a.kaddq(d, s.first, s.second);
      } else {
        a.vpaddd(d, s.first, s.second);
      }
    }
  }

  void call_c() {
    const Var32 result = a.call(stir, control_, 3.0, -7);
    a.mov(a.x(control_), a.m(result));
  }

  /// One of a few registers, which for the general ones include the result's and a preserved one.
  static Register fixed(int choice) { return Register(choice % 4 + (family == Family::mask ? 1 : 0)); }

  void unpin() {
    for (const V each : std::exchange(pinned_, {})) a.unpin(each);
  }

  void jump(bool conditional, Label target) {
    a.sub(a.m(budget_), 1);
    a.js(end_);
    a.rol(a.m(control_), 1);
    conditional ? a.jc(target) : a.jmp(target);
  }

  void write(const Step& step) {
    const V to = values_[step.to];
    const V left = values_[step.left];
    const int choice = step.choice;
    if (step.kind == Kind::pin_fixed || step.kind == Kind::reserve || step.kind == Kind::unpin ||
        step.kind == Kind::call_local || step.kind == Kind::ret_local || pinned_.size() > most_pins) {
      unpin();
    }
    switch (step.kind) {
      case Kind::copy: {
        const auto [d, s] = in_order(choice, [&] { return a.x(to); }, [&] { return a.m(left); });
        move(d, s);
        break;
      }
      case Kind::add:
      case Kind::mix: accumulate(step.kind == Kind::add, to, left, choice); break;
      case Kind::sum: sum(to, left, values_[step.right], choice); break;
      case Kind::through_temporary: {
        const Register temporary = a.t<V>();
        move(temporary, a.m(left));
        call_c();
        a.assign(to, temporary);
        break;
      }
      case Kind::call_c: call_c(); break;
      case Kind::call_local: a.call_local(labels_[label_count + choice % subroutine_count]); break;
      case Kind::jump:
      case Kind::jump_if: jump(step.kind == Kind::jump_if, labels_[choice % label_count]); break;
      case Kind::label: choice % 3 == 0 ? a.L(labels_[choice], values_[choice]) : a.L(labels_[choice]); break;
      case Kind::ret_local: std::exchange(in_subroutines_, true) ? a.ret_local() : a.jmp(end_); break;
      case Kind::spill: a.spill(to); break;
      case Kind::spill_all: a.spill_all(); break;
      case Kind::pin: a.pin(pinned_.emplace_back(to)); break;
      case Kind::pin_fixed: a.pin(pinned_.emplace_back(to), fixed(choice)); break;
      case Kind::unpin: break;
      case Kind::reserve:
        a.reserve(fixed(choice));
        move(fixed(choice), a.m(left));
        a.free(fixed(choice));
        break;
    }
  }

  Assembler& a;
  VarPtr state_;
  Var32 control_;
  Var32 budget_ = a.var32("budget");
  Label end_ = a.label("end");
  std::array<Label, label_count + subroutine_count> labels_;
  std::vector<V> values_;
  std::vector<V> pinned_;
  bool in_subroutines_ = false;
};

const Routine random_program{
    "random program",
    [](Family family, std::uint64_t seed, Assembler& a, VarPtr state, Var32 control) {
      [&]<class... V>(V...) {
        static_cast<void>(
            ((V::family == family && (Writer<V>(a, state, control).write(program_of(family, seed)), true)) ||
             ...));
      }(Var32(), VarPtr(), Var64(), Var128(), Var256(), Var512(), VarMask());
    },
    [](Family family, std::uint64_t seed, State* state, std::uint32_t control) {
      return Model(family, seed, *state, control).run();
    }};

}  // namespace

BasicFunction<RandomPrototype> random_routine(Family family, std::uint64_t seed, const Options& options) {
  return specialize(options, random_program, family, seed);
}

bool matches_model(Family family, std::uint64_t seed, RandomPrototype* function) {
  Random random(~seed);
  for (int run = 0; run < 4; ++run) {
    State expected;
    for (Cell& cell : expected) std::ranges::generate(cell, [&] { return random.bits(); });
    State actual = expected;
    const auto control = static_cast<std::uint32_t>(random.bits());
    if (function(&actual, control) != Model(family, seed, expected, control).run() || actual != expected)
      return false;
  }
  return true;
}

}  // namespace loopsmith::test
