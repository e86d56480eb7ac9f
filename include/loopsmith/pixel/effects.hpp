// Blurs, quarter turns and mirrors. A source that overlaps the destination behaves as if it were copied
// first, and bad input throws Error before any pixel is written.
#pragma once

#include <cstdint>

#include <loopsmith/export.h>
#include <loopsmith/pixel/pipeline.hpp>

namespace loopsmith::pixel {

struct Execution {
  Options options = {};
  Specializer* specializer = nullptr;  ///< The cache to use, if not the shared one.
  Pipeline::ForEach for_each = {};     ///< Runs bands of rows, if not all on this thread.
};

// The images of a blur have one size and any two formats. The source is mirrored at its edges, and straight
// alpha is premultiplied for the filter. The time for a pixel does not grow with the blur.

/// Each standard deviation is in pixels, from 0 to 10^6.
LOOPSMITH_API void gaussian_blur(const ImageView& destination, const ConstImageView& source, double sigma_x,
                                 double sigma_y, const Execution& execution = {});

/// The mean of 2 radius_x + 1 by 2 radius_y + 1 pixels. Each radius is from 0 to 10^6.
LOOPSMITH_API void box_blur(const ImageView& destination, const ConstImageView& source, int radius_x,
                            int radius_y, const Execution& execution = {});

/// In the order of EXIF's orientations 1 to 8: each is what makes such an image upright. Turns are clockwise.
enum class Orientation : std::uint8_t {
  same,
  mirror_x,  ///< Left and right change places.
  rotate_180,
  mirror_y,
  transpose,  ///< Rows become columns. From here on, width and height change places.
  rotate_90,
  transverse,
  rotate_270,
};

/// The destination has the size of the result, and any format. Within one format, samples are only moved.
LOOPSMITH_API void orient(const ImageView& destination, const ConstImageView& source, Orientation orientation,
                          const Execution& execution = {});

}  // namespace loopsmith::pixel
