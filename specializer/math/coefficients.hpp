// Written by coefficients.py. Polynomials start with their constant term.
#pragma once

#include <array>
#include <cstdint>

namespace loopsmith::math::f32 {

/// e^x = 1 + x + x^2 P(x) on [-0.35, 0.35], to a relative 2^-28.2.
inline constexpr std::array exp{0x1.fffffcp-2, 0x1.55548ap-3, 0x1.555916p-5, 0x1.123fb8p-7, 0x1.6a1a7ap-10};
/// 2^x = 1 + x P(x) on [-0.5, 0.5], to a relative 2^-18.4.
inline constexpr std::array quick_exp2{0x1.62e12cp-1, 0x1.ec0378p-3, 0x1.c9fc5p-5, 0x1.3a02b4p-7};
/// 2 atanh x = 2x + x^3 P(x^2) on [0, 0.1716], to a relative 2^-30.2.
inline constexpr std::array log{0x1.55557ap-1, 0x1.995ec6p-2, 0x1.31e1eep-2};
/// 3 atanh x = 3x + x^3 + x^5 P(x^2) on [0, 0.1716], to a relative 2^-36.8.
inline constexpr std::array pow{0x1.33338p-1, 0x1.b67beep-2, 0x1.67b526p-2};
/// sin x = x + x^3 P(x^2) on [0, 0.79], to a relative 2^-27.9.
inline constexpr std::array sin{-0x1.555544p-3, 0x1.1107p-7, -0x1.992f5cp-13};
/// cos x = 1 - x^2 / 2 + x^4 P(x^2) on [0, 0.79], to a relative 2^-32.9.
inline constexpr std::array cos{0x1.55554ap-5, -0x1.6c0bf2p-10, 0x1.99d8d2p-16};
/// sin x = x + x^3 P(x^2) on [0, 1.575], to a relative 2^-27.3.
inline constexpr std::array quick_sin{-0x1.55554cp-3, 0x1.110ecap-7, -0x1.9f6e28p-13, 0x1.5da27cp-19};
/// tanh x = x + x^3 P(x^2) on [0, 0.625], to a relative 2^-27.8.
inline constexpr std::array tanh{-0x1.555532p-2, 0x1.110726p-3, -0x1.b83c5cp-5, 0x1.5226a4p-6,
                                 -0x1.75e1f2p-8};
/// atan x = x + x^3 P(x^2) on [0, 0.5], to a relative 2^-27.5.
inline constexpr std::array atan{-0x1.555512p-2, 0x1.997b54p-3, -0x1.224de4p-3, 0x1.a0279p-4, -0x1.a476a4p-5};
/// atan x = x + x^3 P(x^2) on [0, 1], to a relative 2^-20.4.
inline constexpr std::array quick_atan{-0x1.5548a4p-2, 0x1.978218p-3,  -0x1.15644cp-3,
                                       0x1.5b813ap-4,  -0x1.359fc2p-5, 0x1.099f16p-7};
/// 2^x = 1 + x P(x) on [-0.5, 0.5], to a relative 2^-28.9.
inline constexpr std::array exp2{0x1.62e43p-1,  0x1.ebfbdcp-3,  0x1.c6aee8p-5,
                                 0x1.3b2d4ep-7, 0x1.5f3e58p-10, 0x1.41fbb6p-13};
/// e^x - 1 = x + x^2 P(x) on [-0.35, 0.35], to a relative 2^-26.1.
inline constexpr std::array expm1{0x1.fffffep-2, 0x1.5554aap-3, 0x1.55568p-5, 0x1.122cf2p-7, 0x1.6beb18p-10};
/// sinh x = x + x^3 P(x^2) on [0, 1], to a relative 2^-34.2.
inline constexpr std::array sinh{0x1.555556p-3, 0x1.111134p-7, 0x1.9ffe92p-13, 0x1.7a15acp-19};
/// tan x = x + x^3 P(x^2) on [0, 0.787], to a relative 2^-29.5.
inline constexpr std::array tan{0x1.55556p-2,  0x1.110d74p-3,  0x1.bae0b4p-5, 0x1.5c7c6cp-6,
                                0x1.642434p-7, 0x1.895b4cp-15, 0x1.20378ep-8};
/// asin x = x + x^3 P(x^2) on [0, 0.5], to a relative 2^-27.6.
inline constexpr std::array asin{0x1.5555c8p-3, 0x1.3301e6p-4, 0x1.747e1p-5, 0x1.8c2a46p-6, 0x1.596b8cp-5};
/// cbrt(1 + x) = 1 + x P(x) on [-0.293, 0.415], to a relative 2^-10.5.
inline constexpr std::array cbrt{0x1.5ac94cp-2, -0x1.bbab16p-4};
/// erf x = x + x P(x^2) on [0, 1], to a relative 2^-29.6.
inline constexpr std::array erf{0x1.06eba8p-3, -0x1.81273ep-2,  0x1.ce2cf8p-4, -0x1.b7f91cp-6,
                                0x1.54061ap-8, -0x1.a3f9bcp-11, 0x1.49713cp-14};
/// erf x = 1 - e^P(x - 1) on [1, 4], to a relative 2^-29.8.
inline constexpr std::array erfc{-0x1.d97fcp+0, -0x1.51c9aap+1,  -0x1.afad1ep-1, -0x1.53ff06p-5,
                                 0x1.44406cp-7, -0x1.df8b5ep-10, 0x1.86d356p-13};
/// ln 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array ln2{0x1.62e4p-1, 0x1.7f7d1cp-20};
/// pi / 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array half_pi{0x1.92p+0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68p-39, 0x1.84698ap-48};
/// pi / 4 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array quarter_pi{0x1.921fb8p-1, -0x1.5dde98p-24};
/// 2 / (3 ln 2) as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array pow_scale{0x1.ec8p-1, -0x1.ec478cp-14};
/// log10 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array log10_2{0x1.344p-2, 0x1.3509f8p-18};

}  // namespace loopsmith::math::f32

namespace loopsmith::math::f64 {

/// e^x = 1 + x + x^2 P(x) on [-0.35, 0.35], to a relative 2^-57.8.
inline constexpr std::array exp{0x1.000000000000ap-1,  0x1.55555555554fp-3,   0x1.555555555028cp-5,
                                0x1.1111111129cb5p-7,  0x1.6c16c1858f46bp-10, 0x1.a01a01220faefp-13,
                                0x1.a019960ef8534p-16, 0x1.71df316ca2d3fp-19, 0x1.28b14aa4babd4p-22,
                                0x1.ad766bf923eedp-26};
/// 2 atanh x = 2x + x^3 P(x^2) on [0, 0.1716], to a relative 2^-59.5.
inline constexpr std::array log{0x1.5555555555592p-1, 0x1.999999997fe3ep-2, 0x1.24924941eaaa2p-2,
                                0x1.c71c520deb19p-3,  0x1.74663e1cc30ebp-3, 0x1.39a1cbc7aad4p-3,
                                0x1.2f04d9a236487p-3};
/// 3 atanh x = 3x + x^3 + x^5 P(x^2) on [0, 0.1716], to a relative 2^-66.3.
inline constexpr std::array pow{0x1.3333333333464p-1, 0x1.b6db6db683d01p-2, 0x1.555555a20335fp-2,
                                0x1.1745af6d6a6p-2,   0x1.d8ae612777291p-3, 0x1.973ff07432c65p-3,
                                0x1.9563791fb43e1p-3};
/// sin x = x + x^3 P(x^2) on [0, 0.79], to a relative 2^-57.8.
inline constexpr std::array sin{-0x1.5555555555547p-3, 0x1.111111110f64dp-7,   -0x1.a01a019bcbc8ap-13,
                                0x1.71de353b0127cp-19, -0x1.ae5e368636ccap-26, 0x1.5d851db9beb7bp-33};
/// cos x = 1 - x^2 / 2 + x^4 P(x^2) on [0, 0.79], to a relative 2^-63.8.
inline constexpr std::array cos{0x1.555555555554ap-5,   -0x1.6c16c16c14dd8p-10, 0x1.a01a019c58432p-16,
                                -0x1.27e4f7ca48067p-22, 0x1.1ee9c132610d1p-29,  -0x1.8f98bcd45e53fp-37};
/// tanh x = x + x^3 P(x^2) on [0, 0.625], to a relative 2^-56.4.
inline constexpr std::array tanh{-0x1.55555555554ffp-2,  0x1.111111110acc8p-3,  -0x1.ba1ba1b5063e7p-5,
                                 0x1.664f477ade02p-6,    -0x1.226e162c9b168p-7, 0x1.d6cf28275a6dbp-9,
                                 -0x1.7d68a42930b4ap-10, 0x1.3366187e82c3bp-11, -0x1.df559d9fd94b8p-13,
                                 0x1.43915b20168c7p-14,  -0x1.0da76a91537a4p-16};
/// atan x = x + x^3 P(x^2) on [0, 0.5], to a relative 2^-57.8.
inline constexpr std::array atan{-0x1.5555555555516p-2, 0x1.99999999911f2p-3,  -0x1.2492492160ed7p-3,
                                 0x1.c71c7091be6fcp-4,  -0x1.745cf4dc77a31p-4, 0x1.3b113ea4669b3p-4,
                                 -0x1.10f326d9eae65p-4, 0x1.dfe9d242922a5p-5,  -0x1.a399c43b96493p-5,
                                 0x1.56f925a2401ap-5,   -0x1.c1896b7a569f8p-6, 0x1.4b900f9ad4dc9p-7};
/// 2^x = 1 + x P(x) on [-0.5, 0.5], to a relative 2^-58.0.
inline constexpr std::array exp2{0x1.62e42fefa39efp-1,  0x1.ebfbdff82c5a4p-3,  0x1.c6b08d7049fe6p-5,
                                 0x1.3b2ab6fba0144p-7,  0x1.5d87fe78cdbbfp-10, 0x1.4309130ecfdfbp-13,
                                 0x1.ffcbfba7ef9dp-17,  0x1.62bfc7b3eda63p-20, 0x1.b526805ffac26p-24,
                                 0x1.e61b28f56fa9ep-28, 0x1.e7961acc5116dp-32};
/// e^x - 1 = x + x^2 P(x) on [-0.35, 0.35], to a relative 2^-55.5.
inline constexpr std::array expm1{0x1.0000000000005p-1,  0x1.5555555555537p-3,  0x1.5555555551e94p-5,
                                  0x1.111111111995cp-7,  0x1.6c16c17ffe42bp-10, 0x1.a01a0172a556fp-13,
                                  0x1.a019a3d72454fp-16, 0x1.71de8ac35d407p-19, 0x1.28a59954800a7p-22,
                                  0x1.ae6c6ba8c807ap-26};
/// sinh x = x + x^3 P(x^2) on [0, 1], to a relative 2^-63.3.
inline constexpr std::array sinh{0x1.5555555555556p-3,  0x1.11111111110a6p-7,  0x1.a01a01a028987p-13,
                                 0x1.71de3a465c493p-19, 0x1.ae64671a21c12p-26, 0x1.611a568058116p-33,
                                 0x1.b4c73c286df35p-41};
/// tan x = x + x^3 P(x^2) on [0, 0.787], to a relative 2^-56.1.
inline constexpr std::array tan{0x1.55555555554ecp-2,   0x1.111111111894ep-3,   0x1.ba1ba1b41d245p-5,
                                0x1.664f49b74941dp-6,   0x1.226e10b2e60dap-7,   0x1.d6d96ffdf6656p-9,
                                0x1.7d587a793b604p-10,  0x1.3812f93efdad8p-11,  0x1.d14ec37374fe6p-13,
                                0x1.20824c99b28fdp-13,  -0x1.d39d9c3de643ep-16, 0x1.7cf55279c7823p-14,
                                -0x1.7eb8457263249p-15, 0x1.610f6da1aae4bp-16};
/// asin x = x + x^3 P(x^2) on [0, 0.5], to a relative 2^-55.9.
inline constexpr std::array asin{0x1.5555555555392p-3, 0x1.333333336e429p-4,  0x1.6db6db42a5ef5p-5,
                                 0x1.f1c72c2a4c362p-6, 0x1.6e89f5a9eccdap-6,  0x1.1c6bcbfc4b924p-6,
                                 0x1.c6ff70c59dac5p-7, 0x1.8eb7ef3f6861p-7,   0x1.ac2e539458d45p-8,
                                 0x1.3fb47209b1b05p-6, -0x1.096ff07d2e952p-6, 0x1.054c0a380614bp-5};
/// cbrt(1 + x) = 1 + x P(x) on [-0.293, 0.415], to a relative 2^-16.5.
inline constexpr std::array cbrt{0x1.5539b71d8ec0bp-2, -0x1.c886c2e2973cap-4, 0x1.0cfb9b9224cb3p-4,
                                 -0x1.37ecf9be0baa8p-5};
/// erf x = x + x P(x^2) on [0, 1], to a relative 2^-56.9.
inline constexpr std::array erf{0x1.06eba8214db68p-3,   -0x1.812746b0379bdp-2,  0x1.ce2f21a040d62p-4,
                                -0x1.b82ce311fb9c9p-6,  0x1.565bccf949506p-8,   -0x1.c02db041e1bf9p-11,
                                0x1.f9a2bb00028aep-14,  -0x1.f4ca5225dab7dp-17, 0x1.b97ffde462aafp-20,
                                -0x1.5c080feb7bb99p-23, 0x1.d720c27d06ca5p-27,  -0x1.abbdb466a4908p-31};
/// erf x = 1 - e^P(x - 1) on [1, 6], to a relative 2^-57.1.
inline constexpr std::array erfc{-0x1.d97fbf27aa2a1p+0,  -0x1.51c9b0006c21dp+1,  -0x1.afabc11a2adb5p-1,
                                 -0x1.5477f099e095dp-5,  0x1.48c9d3862dca6p-7,   -0x1.033f5aa74bfabp-9,
                                 0x1.f1b06cee57fep-13,   0x1.b92b2528f36eap-16,  -0x1.c84ddee3b1e6dp-16,
                                 0x1.4478259637405p-17,  -0x1.1df6c3d562426p-19, 0x1.b5dab4d17f67cp-23,
                                 0x1.f646e83627f8ep-25,  -0x1.2042a4ed4cde6p-25, 0x1.26271c1444ac3p-27,
                                 -0x1.6c8a925400d4ep-30, 0x1.07f5908867c9cp-33,  -0x1.589674c62e1e6p-38};
/// ln 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array ln2{0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
/// pi / 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array half_pi{0x1.921fb4p+0, 0x1.4442dp-24, 0x1.846988p-48, 0x1.8cc518p-72,
                                    -0x1.fc8f8cbb5bf6cp-97};
/// pi / 4 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array quarter_pi{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
/// 2 / (3 ln 2) as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array pow_scale{0x1.ec709ep-1, -0x1.e2fe0145b01f5p-28};
/// log10 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array log10_2{0x1.34413509f8p-2, -0x1.80433b83b532ap-44};

}  // namespace loopsmith::math::f64

namespace loopsmith::math {

/// The binary fraction 1 / (2 pi), most significant word first.
inline constexpr std::array<std::uint64_t, 19> turns_per_radian{
    0x28BE60DB9391054A, 0x7F09D5F47D4D3770, 0x36D8A5664F10E410, 0x7F9458EAF7AEF158, 0x6DC91B8E909374B8,
    0x01924BBA82746487, 0x3F877AC72C4A69CF, 0xBA208D7D4BAED121, 0x3A671C09AD17DF90, 0x4E64758E60D4CE7D,
    0x272117E2EF7E4A0E, 0xC7FE25FFF7816603, 0xFBCBC462D6829B47, 0xDB4D9FB3C9F2C26D, 0xD3D18FD9A797FA8B,
    0x5D49EEB1FAF97C5E, 0xCF41CE7DE294A4BA, 0x9AFED7EC47E35742, 0x1580CC11BF1EDAEA};

}  // namespace loopsmith::math
