// Many images have an alpha channel that says nothing. Finding that out costs far less than premultiplying
// before a filter and dividing after it.
#pragma once

#include <loopsmith/function.hpp>

#include "kernels/pixel/resize/passes.hpp"

namespace loopsmith::pixel::detail {

class OpacityTest {
 public:
  [[nodiscard]] static bool takes(const Format& format) {
    return format.alpha.bits != 0 && format.alpha.bits <= 16 && format.number == Number::normalized &&
           format.layout != Layout::palette && !is_in_blocks(format) && !interleaves_chroma(format);
  }

  OpacityTest(const Workshop& workshop, const Format& format);

  [[nodiscard]] bool is_opaque(const ConstImageView& image, Span rows) const;

 private:
  DynamicFunction least_alpha_;
};

}  // namespace loopsmith::pixel::detail
