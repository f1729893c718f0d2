#include "harness/core/dtype.h"

#include <cmath>
#include <cstring>

#include "harness/core/error.h"

namespace ampbench {
namespace {

template <class T>
T read_as(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void write_as(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

}  // namespace

Spellings spellings(DType /*tag*/) {
  Spellings all{"type"};
  for (int i = 0; const char* name = traits_of(static_cast<DType>(i)).name; ++i)
    all.values.emplace_back(name);
  return all;
}

void refuse_type(DType type, const char* who) { throw Unsupported("{} cannot take {}", who, name_of(type)); }

std::uint16_t to_half_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffffU;
  std::uint32_t half = 0;
  if (std::isnan(value)) {
    half = 0x7e00;
  } else if (std::fabs(value) >= 65520.0F) {
    half = 0x7c00;
  } else if (std::fabs(value) < 0x1p-14F) {
    half = static_cast<std::uint32_t>(std::nearbyint(std::fabs(value) * 0x1p24F));
  } else {
    half = (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1)) >> 13;
  }
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000U) | half);
}

float from_half_bits(std::uint16_t bits) {
  const std::uint32_t exponent = bits >> 10 & 0x1fU;
  const std::uint32_t fraction = bits & 0x3ffU;
  const float magnitude =
      exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                    : std::bit_cast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  // With no branch, which random signs would mispredict half of the time.
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(magnitude) | (bits & 0x8000U) << 16);
}

std::uint8_t to_fp8_bits(DType type, float value) {
  return type == DType::e4m3 ? to_fp8_bits<DType::e4m3>(value) : to_fp8_bits<DType::e5m2>(value);
}

float from_fp8_bits(DType type, std::uint8_t bits) {
  // E5M2 is FP16's upper byte. E4M3 has no infinity, and its bias is 8 less than FP16's.
  if (type == DType::e5m2) return from_half_bits(static_cast<std::uint16_t>(bits << 8));
  if ((bits & 0x7fU) == 0x7fU) return NAN;
  return 256 * from_half_bits(static_cast<std::uint16_t>((bits & 0x80U) << 8 | (bits & 0x7fU) << 7));
}

float rounded_to(DType type, float value) {
  switch (type) {
    case DType::f32:
      break;
    case DType::f16:
      return from_half_bits(to_half_bits(value));
    case DType::bf16:
      return from_bfloat_bits(to_bfloat_bits(value));
    case DType::i32:
    case DType::u8:
      return std::floor(value);
    case DType::e4m3:
    case DType::e5m2:
      return from_fp8_bits(type, to_fp8_bits(type, value));
  }
  return value;
}

double load_element(DType type, const std::byte* address) {
  switch (type) {
    case DType::f32:
      return read_as<float>(address);
    case DType::f16:
      return from_half_bits(read_as<std::uint16_t>(address));
    case DType::bf16:
      return from_bfloat_bits(read_as<std::uint16_t>(address));
    case DType::i32:
      return read_as<std::int32_t>(address);
    case DType::u8:
      return read_as<std::uint8_t>(address);
    case DType::e4m3:
    case DType::e5m2:
      return from_fp8_bits(type, read_as<std::uint8_t>(address));
  }
  refuse_type(type, "the CPU");
}

void store_element(DType type, std::byte* address, double value) {
  switch (type) {
    case DType::f32:
      return write_as(address, static_cast<float>(value));
    case DType::f16:
      return write_as(address, to_half_bits(static_cast<float>(value)));
    case DType::bf16:
      return write_as(address, to_bfloat_bits(static_cast<float>(value)));
    case DType::i32:
      return write_as(address, static_cast<std::int32_t>(std::floor(value)));
    case DType::u8:
      return write_as(address, static_cast<std::uint8_t>(value));
    case DType::e4m3:
    case DType::e5m2:
      return write_as(address, to_fp8_bits(type, static_cast<float>(value)));
  }
}

}  // namespace ampbench
