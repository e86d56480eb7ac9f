// Folds blocks of values into results. A reduction has one accumulator for each element of a block.
#pragma once

#include <cstddef>

#include "specializer/scalar/plan.hpp"

namespace loopsmith::scalar {

/// Blocks that an f32 sum adds up before they go into its f64 total. Each addition may be off by 2^-24.
inline constexpr std::size_t flush_interval = 128;

/// accumulators[i] = op(values[i], accumulators[i]), in that order so that min and max pass over NaN.
void fold(const Output& output, std::byte* accumulators, const std::byte* values, std::size_t count);

/// Moves the accumulators of an f32 sum into its total. Does nothing for other outputs.
void flush(const Output& output, std::byte* accumulators, std::size_t count, Tally& tally);

/// Folds the accumulators into the first.
void conclude(const Output& output, std::byte* accumulators, std::size_t count, const Tally& tally);

/// Notes the first key that is better than the best so far, and than the others here.
void locate(const Output& output, const std::byte* keys, const std::byte* positions, std::size_t count,
            Tally& tally);

}  // namespace loopsmith::scalar
