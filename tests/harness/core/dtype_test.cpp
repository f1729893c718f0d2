#include "harness/core/dtype.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace ampbench {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct ShortFormat {
  const char* name;
  int fraction_bits, bias;
  std::uint16_t (*encode)(float);
  float (*decode)(std::uint16_t);

  [[nodiscard]] int infinity() const { return (2 * bias + 1) << fraction_bits; }
  // IEEE 754's definition. For infinity's bits it gives the power of two that rounding treats it as.
  [[nodiscard]] double value(int bits) const {
    const int exponent = bits >> fraction_bits;
    const int significand = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
  }
};
void PrintTo(const ShortFormat& format, std::ostream* stream) { *stream << format.name; }

class Rounding : public testing::TestWithParam<ShortFormat> {};
INSTANTIATE_TEST_SUITE_P(SixteenBits, Rounding,
                         testing::Values(ShortFormat{"fp16", 10, 15, to_half_bits, from_half_bits},
                                         ShortFormat{"bf16", 7, 127, to_bfloat_bits, from_bfloat_bits}));

TEST_P(Rounding, KeepsEveryFiniteValueAndItsSign) {
  const ShortFormat& format = GetParam();
  for (int bits = 0; bits < format.infinity(); ++bits) {
    const auto value = static_cast<float>(format.value(bits));
    ASSERT_EQ(format.decode(static_cast<std::uint16_t>(bits)), value) << bits;
    ASSERT_EQ(format.decode(static_cast<std::uint16_t>(bits | 0x8000)), -value) << bits;
    ASSERT_EQ(format.encode(value), bits);
    ASSERT_EQ(format.encode(-value), bits | 0x8000);
  }
}

// From the tie between zero and the smallest subnormal to the one at which a value overflows.
TEST_P(Rounding, GoesToNearestAndAtEveryTieToEven) {
  const ShortFormat& format = GetParam();
  for (int bits = 0; bits < format.infinity(); ++bits) {
    const auto tie = static_cast<float>((format.value(bits) + format.value(bits + 1)) / 2);
    ASSERT_EQ(format.encode(tie), bits + bits % 2);
    ASSERT_EQ(format.encode(-tie), (bits + bits % 2) | 0x8000);
    ASSERT_EQ(format.encode(std::nextafter(tie, 0.0F)), bits);
    ASSERT_EQ(format.encode(std::nextafter(tie, kInfinity)), bits + 1);
  }
}

TEST_P(Rounding, HandlesTheEndsOfFp32sRange) {
  const ShortFormat& format = GetParam();
  EXPECT_EQ(format.encode(std::numeric_limits<float>::denorm_min()), 0);
  EXPECT_EQ(format.encode(std::numeric_limits<float>::max()), format.infinity());
  EXPECT_EQ(format.decode(format.encode(kInfinity)), kInfinity);
  EXPECT_EQ(format.decode(format.encode(-kInfinity)), -kInfinity);
}

// Dropping low bits would make the first an infinity, and a carry would make the third a zero.
TEST_P(Rounding, KeepsNan) {
  for (const std::uint32_t bits : {0x7f800001U, 0x7fc00000U, 0x7fffffffU, 0xff800001U, 0xffffffffU}) {
    EXPECT_TRUE(std::isnan(GetParam().decode(GetParam().encode(std::bit_cast<float>(bits))))) << bits;
  }
}

TEST(RoundedTo, OverflowsInFp16ButNotInBf16) {
  EXPECT_EQ(rounded_to(DType::f16, 65519), 65504);
  EXPECT_EQ(rounded_to(DType::f16, 65520), kInfinity);
  EXPECT_EQ(rounded_to(DType::bf16, 65520), 65536);
  EXPECT_EQ(rounded_to(DType::f32, 0.1F), 0.1F);
}

// From the table in "FP8 Formats for Deep Learning" (Micikevicius and others, 2022).
TEST(Fp8, HasThePublishedLimits) {
  EXPECT_EQ(from_fp8_bits(DType::e4m3, 0x7e), 448);
  EXPECT_EQ(from_fp8_bits(DType::e4m3, 0x08), 0x1p-6);
  EXPECT_EQ(from_fp8_bits(DType::e4m3, 0x01), 0x1p-9);
  EXPECT_EQ(from_fp8_bits(DType::e5m2, 0x7b), 57344);
  EXPECT_EQ(from_fp8_bits(DType::e5m2, 0x04), 0x1p-14);
  EXPECT_EQ(from_fp8_bits(DType::e5m2, 0x01), 0x1p-16);
}

TEST(Fp8, RoundsToTheNearestAndTiesToEvenAndSaturates) {
  for (const DType type : {DType::e4m3, DType::e5m2}) {
    const int last = to_fp8_bits(type, largest_fp8(type));
    for (int code = 0; code < last; ++code) {
      const float low = from_fp8_bits(type, static_cast<std::uint8_t>(code));
      const float middle = (low + from_fp8_bits(type, static_cast<std::uint8_t>(code + 1))) / 2;
      EXPECT_EQ(to_fp8_bits(type, -low), code | 0x80);
      EXPECT_EQ(to_fp8_bits(type, std::nextafter(middle, 0.0F)), code);
      EXPECT_EQ(to_fp8_bits(type, middle), code + code % 2);
      EXPECT_EQ(to_fp8_bits(type, std::nextafter(middle, INFINITY)), code + 1);
    }
    EXPECT_EQ(rounded_to(type, INFINITY), largest_fp8(type));
    EXPECT_TRUE(std::isnan(rounded_to(type, NAN)));
  }
}

}  // namespace
}  // namespace ampbench
