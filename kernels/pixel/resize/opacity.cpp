#include "kernels/pixel/resize/opacity.hpp"

#include <loopsmith/loopsmith.hpp>

#include "kernels/pixel/element.hpp"

namespace loopsmith::pixel::detail {
namespace {

constexpr Kernel least_alpha{"least_alpha", [](const BakedFormat& baked, Builder& builder) {
                               const Format& format = baked.format;
                               const Components components(format);
                               const Expr element =
                                   builder.in(element_type(format, components[components.index_of(alpha)]));
                               builder.result(Lane::i32) = min_of(code_in(format, element, alpha));
                             }};

}  // namespace

OpacityTest::OpacityTest(const Workshop& workshop, const Format& format)
    : least_alpha_(workshop.compile(least_alpha, BakedFormat{format})) {}

bool OpacityTest::is_opaque(const ConstImageView& image, Span rows) const {
  const auto [data, stride] = image.plane(image.format.alpha.plane);
  const auto is_opaque_in = [&, first = static_cast<const std::byte*>(data), step = stride](Span part) {
    std::int32_t least = 0;
    call_loop(least_alpha_, first + part.begin * step, step, &least, static_cast<std::size_t>(image.width),
              static_cast<std::size_t>(part.size()));
    return least == (1 << image.format.alpha.bits) - 1;
  };
  // One row is usually enough to show that it is not.
  return is_opaque_in({rows.begin, rows.begin + 1}) && is_opaque_in(rows);
}

}  // namespace loopsmith::pixel::detail
