// Written by coefficients.py. Polynomials start with their constant term.
#pragma once

#include <array>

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
/// ln 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array ln2{0x1.62e4p-1, 0x1.7f7d1cp-20};
/// pi / 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array half_pi{0x1.92p+0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68p-39, 0x1.84698ap-48};
/// pi / 4 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array quarter_pi{0x1.921fb8p-1, -0x1.5dde98p-24};
/// 2 / (3 ln 2) as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array pow_scale{0x1.ec8p-1, -0x1.ec478cp-14};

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
/// ln 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array ln2{0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
/// pi / 2 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array half_pi{0x1.921fb4p+0, 0x1.4442dp-24, 0x1.846988p-48, 0x1.8cc518p-72,
                                    -0x1.fc8f8cbb5bf6cp-97};
/// pi / 4 as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array quarter_pi{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
/// 2 / (3 ln 2) as a sum. All terms but the last are short, so that their products are exact.
inline constexpr std::array pow_scale{0x1.ec709ep-1, -0x1.e2fe0145b01f5p-28};

}  // namespace loopsmith::math::f64
