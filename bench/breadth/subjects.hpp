// The list of subjects, and the form in which each build of their C++ loops is handed over.
#pragma once

#include "aggregates.hpp"
#include "analytics.hpp"
#include "codecs.hpp"
#include "further.hpp"
#include "images.hpp"
#include "media.hpp"
#include "models.hpp"
#include "numbers.hpp"
#include "records.hpp"
#include "sensors.hpp"
#include "untuned.hpp"

namespace breadth {

using Subjects =
    std::tuple<ChromaKey, Levels, Convolve, Sobel, Median, Unpremultiply, Demosaic, ColourCube, Grey, Sepia,
               Normalize, Crossfade, MuLaw, ComplexMultiply, LowPass, Downmix, Requantize, Gelu, HashBucket,
               HashMixer, FilteredSum, OptionPrice, TransformPoints, LocalHour, UpperCase, CountFields, Hue,
               Motion, HalfSize, Life, SquaredError, Dequantize, Morton, Hex, Year, Decibels, Rgb565, ToYuv,
               Binomial, VideoRange, SoftClip, BrainFloat, Base64, Hamming, Escape, Zigzag, ColumnSummary,
               Moments, WidenAndSum, FloatSum, FromYuy2, Overlay, Dither, ToneMap, Paeth, Pcm24, Wavetable,
               PeakMeter, Bounce, Cull, BoxOverlap, BestClass, Cosine, AddTax, Bin, Unpack, ParseDigits,
               Utf8Length, Heat, LennardJones, FlatField, HotPixels, CtWindow, Vegetation, Disparity,
               Envelope, Crossings, Thermistor, Background, NormalMap, Rot13, HexDecode, WordCount, Checksum,
               PrivateAddress, Bases, TaxBands, TrueRange, OfficeHours, ModularProduct, HalfPixel,
               BiPrediction, DeadZone, AddResidual, Lifting, Unsharp, StereoWidth, PredictorCost, Deinterlace,
               TenBitsToEight, Adam, HardSwish, Confusion, InTriangle, RaySphere, MapCell, BloomProbe,
               PackedDecimal, Reorder, QuantizedAdd>;

template <class... Parameters>
std::tuple<std::remove_cvref_t<Parameters>...> parameters_of(void (*)(Parameters...));

template <class S>
inline constexpr size_t baked_count = std::tuple_size_v<decltype(S::baked)>;

template <class S>
using Parameters = decltype(parameters_of(&S::describe));

template <class S>
inline constexpr size_t array_count = std::tuple_size_v<Parameters<S>> - baked_count<S>;

/// The type of the subject's Kth array, such as ls::In<float>.
template <class S, size_t K>
using Array = std::tuple_element_t<baked_count<S> + K, Parameters<S>>;

template <class... Parameters>
constexpr bool takes_row(void (*)(Parameters...)) {
  return (std::is_same_v<Parameters, Row> || ...);
}

template <class S>
inline constexpr bool is_plane = takes_row(&S::loop);

/// One call. A subject that is not a plane takes all width * height elements as a line.
struct Call {
  const void* baked;  ///< The subject's tuple.
  std::array<void*, 6> arrays;
  size_t width;
  size_t height;
  size_t pitch;
};

struct Loop {
  void (*run_time)(const Call&);
  void (*fixed)(const Call&);  ///< With the baked values as compile-time constants.
};

using Loops = std::array<Loop, std::tuple_size_v<Subjects>>;

}  // namespace breadth
