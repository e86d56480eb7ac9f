// None of this may compile, and each mistake must be explained.
#include <loopsmith/arguments.hpp>
#include <loopsmith/recurrences.hpp>

namespace ls = loopsmith;

// error: these values have different types
auto mixed(ls::In<int> a, ls::In<float> b) { return a + b; }

// error: a floating-point number beside an integer value
auto fraction(ls::In<short> a) { return a * 0.5F; }

// error: a floating-point number cannot become an integer value
auto truncated() { return ls::Value<int>(1.5); }

// error: these values have different numbers of channels
auto ragged(ls::In<float, 2> a, ls::In<float, 3> b) { return a + b; }

// error: the value and the output have different numbers of channels
void crowded(ls::Out<float> out, ls::In<float, 2> in) { out = in; }

// error: this operation is not defined for values of this type
auto root(ls::In<int> a) { return ls::sqrt(a); }

// error: a kernel value cannot decide a C
int branch(ls::In<int> a) { return a > 0 ? 1 : 2; }

// error: this needs a mask
auto unmasked(ls::In<int> a) { return ls::select(a, 1, 2); }

// error: saturate converts to an integer type
auto saturated(ls::In<int> a) { return ls::saturate<float>(a); }

// error: bit_cast cannot change the size of a value
auto resized(ls::In<unsigned char, 3> a) { return ls::bit_cast<short>(a); }

// error: the value has no such channel
auto missing(ls::In<float, 2> a) { return ls::swizzle<2>(a); }

// error: splat repeats a value of one channel
auto splatted(ls::In<float, 2> a) { return ls::splat<4>(a); }

// error: a value has one to 64 channels
const ls::Value<float, 65> too_wide;

// error: a value holds bool, an integer
const ls::Value<long double> extended;

// error: a bit field has at least one bit, and no more than its type
const ls::Argument nine_bits = ls::PackedIn<unsigned char, 9>::declaration;

// error: a bit field is bool or an integer
const ls::Argument real_bits = ls::PackedOut<float, 8>::declaration;

// error: must return a tuple with a value for each accumulator
auto forgetful() {
  return ls::repeat(2, std::tuple(0, 0), [](auto, auto a, auto) { return std::tuple(a); });
}
