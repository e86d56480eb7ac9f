// Random kernels: single operations, idioms and loop forms in any order, and then effects that use whatever
// is left.
#include <algorithm>
#include <utility>

#include "tests/fuzz/forms.hpp"

namespace loopsmith::fuzz {
namespace {

class Generator : public Forms {
 public:
  using Forms::Forms;

  Sketch run() && {
    forms_.none() ? add_steps() : add_forms();
    consume_leftovers();
    return std::move(sketch_);
  }

 private:
  void add_steps() {
    const int size = random_.below(100);
    const int steps = size < 40   ? random_.between(1, 3)
                      : size < 90 ? random_.between(3, 12)
                                  : random_.between(12, 50);
    for (int i = 0; i < steps; ++i) step();
    if (random_.percent(8)) crowd_registers();
  }

  void add_forms() {
    for (int form = 0; form < std::ssize(form_names); ++form) {
      if (!uses(static_cast<Form>(form))) continue;
      while (random_.percent(35)) any_step();
      add_form(static_cast<Form>(form));
    }
    while (random_.percent(60)) any_step();
    if (!uses(Form::wide) && random_.percent(4)) crowd_registers();
  }

  /// Some of these commute with a reduction.
  Id through_functions(Id value) {
    while (random_.percent(50)) {
      const Type type = type_of(value);
      const Op op = is_integer(type.lane)
                        ? random_.one_of({Op::add, Op::sub, Op::mul, Op::shr, Op::min, Op::max})
                        : random_.one_of({Op::add, Op::sub, Op::mul, Op::div, Op::max});
      const Id operand = random_.percent(25) ? emit(type, "uniform") : number(type, random_.between(-2, 9));
      value = apply(op, {value, operand});
      if (is_float(type.lane) && random_.percent(30))
        value = apply(random_.one_of({Op::floor, Op::sqrt}), {value});
      if (random_.percent(25)) value = convert(value, some_lane(lanes::numbers));
    }
    return value;
  }

  void reduce(Id value, bool whole = false) {
    if (type_of(value).channels > 1 && !whole) value = reshape(value, 1);
    if (lanes::contains(lanes::numbers, type_of(value).lane)) value = through_functions(value);
    const int channels = type_of(value).channels;
    const Lane lane = type_of(value).lane;
    if (lane == boolean) {
      const bool counts = random_.percent(50);
      emit({counts ? random_.one_of({u8, u16, i32, u32, u64}) : boolean, channels},
           counts ? "count" : random_.one_of({"any", "all"}), {value});
      return;
    }
    const Lane total = !is_integer(lane)    ? (lane == f64 || random_.percent(20) ? f64 : f32)
                       : random_.percent(8) ? f32
                                            : integer_lane(std::min(8, size_of(lane) << random_.below(4)),
                                                           is_signed(lane) != random_.percent(15));
    emit({total, channels}, random_.one_of({"sum", "sum", "min_of", "max_of"}), {value});
  }

  void consume_leftovers() {
    if (unused_.empty()) pick(some_type());
    merge_unused(6);
    for (const Id value : std::vector(unused_.empty() ? std::vector{values_.back()} : unused_)) {
      if (uses(Form::results) && random_.percent(uses(Form::locate) ? 30 : 70)) {
        reduce(type_of(value).channels > 1 ? value : pick({type_of(value).lane, random_.between(2, 4)}),
               true);
        if (type_of(value).channels == 1) reduce(value);
      } else if (consume_in_a_form(value)) {
        continue;
      } else if (!updatable_.empty() && random_.percent(70)) {
        const Id array = updatable_.back();
        updatable_.pop_back();
        emit(type_of(array), "update", {array, conform(value, type_of(array))});
      } else if (random_.percent(15)) {
        reduce(value);
      } else {
        emit(type_of(value), "out", {value});
      }
    }
  }
};

}  // namespace

Sketch generate(std::uint64_t seed) { return Generator(seed, {}).run(); }

Sketch generate_forms(std::uint64_t seed, FormSet allowed) {
  // Mostly few at a time, so that a form which a tier refuses does not hide the others.
  test::Random random(~seed);
  FormSet forms;
  for (int wanted = random.one_of({1, 1, 1, 1, 2, 2, 2, 3, 3, 6}); wanted > 0;) {
    const int form = random.below(allowed.size());
    if (!allowed[form]) continue;
    forms.set(form);
    --wanted;
  }
  return Generator(seed, forms).run();
}

}  // namespace loopsmith::fuzz
