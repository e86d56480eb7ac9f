// Premultiplied SrcOver for loopsmith and for Orc, each from its description to a callable function.
#pragma once

#include <orc/orc.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <loopsmith/loopsmith.hpp>

namespace latency {

namespace ls = loopsmith;
using Byte = std::uint8_t;

inline constexpr ls::Kernel src_over{"src_over", [](ls::InOut<Byte, 4> dst, ls::In<Byte, 4> src) {
                                       dst = ls::add_sat(src, ls::mul_norm(dst, ~src[3]));
                                     }};

class LoopsmithSrcOver {
 public:
  explicit LoopsmithSrcOver(ls::Specializer& specializer = ls::Specializer::shared(),
                            const ls::Options& options = {})
      : function_(specializer.specialize(options, src_over)) {}

  [[nodiscard]] bool is_machine_code() const { return function_.isa() != ls::Isa::scalar; }
  void operator()(Byte* dst, const Byte* src, std::size_t count) const { function_(dst, src, count); }

 private:
  ls::Function<ls::InOut<Byte, 4>, ls::In<Byte, 4>> function_;
};

class OrcSrcOver {
 public:
  OrcSrcOver() {
    orc_init();
    program_.reset(orc_program_new());
    OrcProgram* p = program_.get();
    const int dst = orc_program_add_destination(p, 4, "dst");
    const int src = orc_program_add_source(p, 4, "src");
    const int full = orc_program_add_constant(p, 2, 255, "full");
    const int factor = orc_program_add_temporary(p, 8, "factor");
    const int wide = orc_program_add_temporary(p, 8, "wide");
    const int narrow = orc_program_add_temporary(p, 4, "narrow");
    const auto per_channel = [p](const char* name, int result, int a, int b = 0) {
      orc_program_append_2(p, name, ORC_INSTRUCTION_FLAG_X4, result, a, b, 0);
    };
    per_channel("convubw", factor, src);
    orc_program_append_2(p, "splatw3q", 0, factor, factor, 0, 0);
    per_channel("xorw", factor, factor, full);
    per_channel("convubw", wide, dst);
    per_channel("mullw", wide, wide, factor);
    per_channel("div255w", wide, wide);
    per_channel("convwb", narrow, wide);
    per_channel("addusb", dst, narrow, src);
    result_ = orc_program_compile(p);
  }

  [[nodiscard]] bool is_machine_code() const { return ORC_COMPILE_RESULT_IS_SUCCESSFUL(result_); }

  void operator()(Byte* dst, const Byte* src, std::size_t count) const {
    OrcExecutor executor{};
    orc_executor_set_program(&executor, program_.get());
    orc_executor_set_n(&executor, static_cast<int>(count));
    orc_executor_set_array(&executor, ORC_VAR_D1, dst);
    orc_executor_set_array(&executor, ORC_VAR_S1, const_cast<Byte*>(src));
    orc_executor_run(&executor);
  }

 private:
  std::unique_ptr<OrcProgram, void (*)(OrcProgram*)> program_{nullptr, orc_program_free};
  OrcCompileResult result_;
};

/// Whether `blend` is machine code, and agrees with the formula.
template <class Blend>
[[nodiscard]] bool is_correct(const Blend& blend) {
  std::array<Byte, 1028> src{};
  std::array<Byte, 1028> dst{};
  std::array<Byte, 1028> expected{};
  for (std::size_t i = 0; i < src.size(); ++i) {
    src[i] = static_cast<Byte>(i / 4 * (i % 4 + 1) / 4);
    dst[i] = static_cast<Byte>(i * 37);
  }
  for (std::size_t i = 0; i < src.size(); ++i) {
    expected[i] = static_cast<Byte>(std::min(255, src[i] + (dst[i] * (255 - src[i | 3]) + 127) / 255));
  }
  blend(dst.data(), src.data(), dst.size() / 4);
  return blend.is_machine_code() && dst == expected;
}

}  // namespace latency
