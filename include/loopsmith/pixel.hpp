// Pixel pipelines: any source, mask, blend mode and format, fused into one pass.
#pragma once

#include <loopsmith/loopsmith.hpp>
#include <loopsmith/pixel/effects.hpp>
#include <loopsmith/pixel/format.hpp>
#include <loopsmith/pixel/image.hpp>
#include <loopsmith/pixel/pipeline.hpp>
#include <loopsmith/pixel/resize.hpp>
#include <loopsmith/pixel/source.hpp>
#include <loopsmith/pixel/style.hpp>
