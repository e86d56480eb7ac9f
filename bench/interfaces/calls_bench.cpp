// One kernel through every interface, from one element to a million, beside the same loop in C++.
#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <loopsmith/loopsmith.h>
#include <loopsmith/loopsmith.hpp>
#include <loopsmith/text.hpp>

#include "amplify.hpp"
#include "bench/harness/buffer.hpp"
#include "bench/harness/builds.hpp"
#include "bench/harness/harness.hpp"

namespace interfaces {
namespace {

namespace ls = loopsmith;
using Sample = std::int16_t;

constexpr float gain = 0.7f;
constexpr float bias = 12;

void describe(float factor, bool limit, ls::Out<Sample> out, ls::In<Sample> in, ls::Uniform<float> offset) {
  ls::Value<float> v = ls::cast<float>(in) * factor + offset;
  if (limit) v = ls::clamp(v, -16384.0f, 16383.0f);
  out = ls::cast<Sample>(ls::round(v));
}

constexpr ls::Kernel amplify{"amplify",
                             [](float factor, bool limit, ls::Out<Sample> out, ls::In<Sample> in,
                                ls::Uniform<float> offset) { describe(factor, limit, out, in, offset); }};

ls::DynamicKernel built_at_run_time() {
  ls::Builder builder("amplify");
  const auto out = builder.add<ls::Out<Sample>>();
  const auto in = builder.add<ls::In<Sample>>();
  describe(gain, true, out, in, builder.add<ls::Uniform<float>>());
  return builder.finish();
}

constexpr std::string_view as_text = R"(
  const f32 gain = 0.7;
  flag limit = true;
  out i16 dst;
  in i16 src;
  uniform f32 bias;
  f32 v = f32(src) * gain + bias;
  if (limit) v = clamp(v, -16384, 16383);
  dst = i16(round(v));
)";

void check(ls_status status) {
  if (status != LS_OK) throw std::runtime_error(ls_error_message());
}

auto through_c(ls::Isa isa) {
  ls_kernel* kernel = nullptr;
  check(ls_kernel_parse(as_text.data(), as_text.size(), "amplify", &kernel));
  const std::unique_ptr<ls_kernel, decltype(&ls_kernel_free)> owner(kernel, ls_kernel_free);
  const ls_options options{.isa = LS_ISA_SCALAR + static_cast<int>(isa), .fast = false};
  ls_function* function = nullptr;
  check(ls_specialize(kernel, nullptr, 0, &options, &function));
  return std::unique_ptr<ls_function, decltype(&ls_function_free)>(function, ls_function_free);
}

void suite(const bench::Settings& settings) {
  const ls::Options options{.isa = settings.isa};
  const auto handle = ls::specialize(options, amplify, gain, true);
  const auto scalar = ls::specialize({.isa = ls::Isa::scalar}, amplify, gain, true);
  const ls::DynamicFunction built = ls::specialize(options, built_at_run_time());
  const ls::DynamicFunction text = ls::specialize(options, ls::TextKernel::parse(as_text).bind());
  const auto c_function = through_c(settings.isa);
  const auto pointer = handle.pointer();
  const ls_entry c_pointer = ls_function_pointer(c_function.get());
  void* const context = handle.context();
  void* const c_context = ls_function_context(c_function.get());

  bench::Table table(settings, bench::Unit::nanoseconds);
  for (const std::size_t n : {1, 2, 4, 7, 16, 31, 32, 33, 64, 4096, 1'000'000}) {
    bench::Buffer input(n * sizeof(Sample), settings.offset * sizeof(Sample));
    const bench::Buffer output(n * sizeof(Sample), settings.offset * sizeof(Sample));
    input.fill<Sample>([](auto& random) { return random(); });
    const std::span<const Sample> in = input.as<Sample>();
    const std::span<Sample> out = output.as<Sample>();

    bench::Case subject{.name = std::to_string(n) + (n == 1 ? " element" : " elements"), .outputs = {out}};
    const auto add = [&](const char* name, auto call) { subject.contenders.emplace_back(name, call, 0, ""); };
    add("Handle", [&] { handle(out.data(), in.data(), bias, n); });
    add("Pointer", [&] { pointer(out.data(), in.data(), bias, n, context); });
    add("Spans", [&] { handle(out, in, bias); });
    add("Request", [&] { ls::specialize(options, amplify, gain, true)(out.data(), in.data(), bias, n); });
    add("Builder", [&] { built({out.data(), in.data(), bias, n}); });
    add("Text", [&] { text.call({out, in, bias}, n); });
    add("C pointer", [&] {
      const ls_slot slots[] = {{.pointer = out.data()}, {.pointer = in.data()}, {.f32 = bias}, {.count = n}};
      c_pointer(slots, c_context);
    });
    add("C checked", [&] {
      const ls_buffer buffers[] = {
          {out.data(), out.size_bytes(), 0}, {in.data(), in.size_bytes(), 0}, {&bias, sizeof bias, 0}};
      check(ls_call(c_function.get(), buffers, std::size(buffers), n));
    });
    add("Scalar", [&] { scalar(out.data(), in.data(), bias, n); });
    for (const auto* build : bench::Build<Loops>::against(settings.isa)) {
      subject.contenders.emplace_back(build->compiler, [&, loop = build->loops.amplify] {
        loop(gain, true, out.data(), in.data(), bias, n);
      });
    }
    table.add(subject);
  }
  table.print();
}

}  // namespace
}  // namespace interfaces

int main(int argc, char** argv) { return bench::run(argc, argv, {}, interfaces::suite); }
