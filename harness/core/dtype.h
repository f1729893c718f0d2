// Element types on the host: their names and sizes, and conversions to and from them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "harness/core/names.h"
#include "harness/core/portable.h"

namespace ampbench {

Spellings spellings(DType tag);

constexpr std::size_t size_of(DType type) { return traits_of(type).bytes; }
constexpr double unit_roundoff(DType type) { return traits_of(type).unit_roundoff; }

// Ends a switch whose other cases have returned. Throws Unsupported.
[[noreturn]] void refuse_type(DType type, const char* who);

// Each conversion rounds to nearest, ties to even, and keeps NaN.
std::uint16_t to_half_bits(float value);
float from_half_bits(std::uint16_t bits);

inline std::uint16_t to_bfloat_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return static_cast<std::uint16_t>((is_nan ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16 & 1)) >> 16);
}

inline float from_bfloat_bits(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

// Beyond FP8's range it gives the largest finite value, as the GPU's instruction does. It has no branches, so
// that a loop over it vectorises.
template <DType type>
std::uint8_t to_fp8_bits(float value) {
  constexpr std::uint32_t kFractionBits = type == DType::e4m3 ? 3 : 2;
  constexpr std::uint32_t kBias = type == DType::e4m3 ? 7 : 15;
  constexpr std::uint32_t kDropped = 23 - kFractionBits;
  constexpr std::uint32_t kSmallestNormal = (128 - kBias) << 23;
  // Adding this leaves a subnormal's count of steps in the lowest bits.
  constexpr std::uint32_t kRounder = kSmallestNormal + (kDropped << 23);
  constexpr auto kLargest = std::bit_cast<std::uint32_t>(largest_fp8(type));
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffffU;
  const std::uint32_t kept = magnitude < kLargest ? magnitude : kLargest;
  const std::uint32_t subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(kept) + std::bit_cast<float>(kRounder)) - kRounder;
  const std::uint32_t normal =
      (kept - ((127 - kBias) << 23) + (1U << (kDropped - 1)) - 1 + (kept >> kDropped & 1)) >> kDropped;
  const std::uint32_t finite = kept < kSmallestNormal ? subnormal : normal;
  return static_cast<std::uint8_t>((bits >> 24 & 0x80U) | (magnitude > 0x7f800000U ? 0x7fU : finite));
}
std::uint8_t to_fp8_bits(DType type, float value);
float from_fp8_bits(DType type, std::uint8_t bits);

// The value that `type` would hold; integers round down.
float rounded_to(DType type, float value);

double load_element(DType type, const std::byte* address);
void store_element(DType type, std::byte* address, double value);

}  // namespace ampbench
