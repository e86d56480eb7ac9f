#include <loopsmith/pixel/style.hpp>

#include <loopsmith/float_environment.hpp>

namespace loopsmith::pixel {

ColorMatrix ColorMatrix::saturation(float amount) {
  return in_default_float_environment([&] {
    constexpr std::array weights = {0.213F, 0.715F, 0.072F};  // Those of SVG's feColorMatrix.
    ColorMatrix matrix;
    for (std::size_t row = 0; row < weights.size(); ++row) {
      for (std::size_t column = 0; column < weights.size(); ++column) {
        matrix.rows[row][column] = weights[column] * (1 - amount) + (row == column ? amount : 0);
      }
    }
    return matrix;
  });
}

}  // namespace loopsmith::pixel
