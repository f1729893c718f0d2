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

// The value that `type` would hold; integers round down.
float rounded_to(DType type, float value);

double load_element(DType type, const std::byte* address);
void store_element(DType type, std::byte* address, double value);

}  // namespace ampbench
