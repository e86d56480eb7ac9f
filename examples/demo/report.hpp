// The measurements that the demo prints. They draw on copies.
#pragma once

#include <loopsmith/pixel/style.hpp>

#include "common/image.hpp"

namespace example {

/// The tier, compile time, cache hit time and speed of one composite.
void report_job(const Image& background, const px::Source& source, const px::Style& style);

/// Premultiplied SrcOver where the two images meet, specialized and in generic C++.
void report_against_generic(const Image& background, const Image& overlay, float opacity);

}  // namespace example
