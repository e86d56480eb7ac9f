// The C interface to blurs, mirrors and turns.
#include "specializer/c/images.hpp"

using namespace loopsmith;
using namespace loopsmith::c;
using namespace loopsmith::pixel;

static_assert(twins(LS_ORIENTATION_ROTATE_90, Orientation::rotate_90) &&
              twins(LS_ORIENTATION_ROTATE_270, Orientation::rotate_270));

namespace {

Execution execution_of(const ls_execution* given) {
  Execution execution;
  if (given == nullptr) return execution;
  execution.options = options_of(&given->options);
  if (given->pool != nullptr) execution.for_each = for_each_of(*given->pool);
  return execution;
}

}  // namespace

ls_status ls_gaussian_blur(const ls_image* destination, const ls_image* source, double sigma_x,
                           double sigma_y, const ls_execution* execution) {
  return guarded([&] {
    gaussian_blur(view_of(destination, "the destination"), view_of(source, "the source"), sigma_x, sigma_y,
                  execution_of(execution));
  });
}

ls_status ls_box_blur(const ls_image* destination, const ls_image* source, int32_t radius_x, int32_t radius_y,
                      const ls_execution* execution) {
  return guarded([&] {
    box_blur(view_of(destination, "the destination"), view_of(source, "the source"), radius_x, radius_y,
             execution_of(execution));
  });
}

ls_status ls_orient(const ls_image* destination, const ls_image* source, int32_t orientation,
                    const ls_execution* execution) {
  return guarded([&] {
    orient(view_of(destination, "the destination"), view_of(source, "the source"),
           enumerator(orientation, Orientation::rotate_270, "orientation"), execution_of(execution));
  });
}
