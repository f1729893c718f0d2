#include "harness/backend/cpu/loops.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

#include <cstring>

namespace ampbench::cpu {
namespace {

void widen_half(const std::uint16_t* in, float* out, Index count) {
  Index i = 0;
#ifdef __F16C__
  for (; i + 8 <= count; i += 8) {
    _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i))));
  }
  for (; i < count; ++i) out[i] = _cvtsh_ss(in[i]);
#endif
  for (; i < count; ++i) out[i] = from_half_bits(in[i]);
}

void narrow_half(const float* in, std::uint16_t* out, Index count) {
  Index i = 0;
#ifdef __F16C__
  for (; i + 8 <= count; i += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
  }
#endif
  for (; i < count; ++i) out[i] = to_half_bits(in[i]);
}

void widen_fp8(DType type, const std::uint8_t* in, float* out, Index count) {
  const auto values_of = [](DType which) {
    std::array<float, 256> values{};
    for (std::size_t bits = 0; bits < values.size(); ++bits)
      values[bits] = from_fp8_bits(which, static_cast<std::uint8_t>(bits));
    return values;
  };
  static const std::array tables{values_of(DType::e4m3), values_of(DType::e5m2)};
  const float* table = tables[type == DType::e4m3 ? 0 : 1].data();
  for (Index i = 0; i < count; ++i) out[i] = table[in[i]];
}

template <DType type>
void narrow_fp8(const float* in, std::byte* out, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) out[i] = std::byte{to_fp8_bits<type>(in[i])};
}

}  // namespace

const float* Span::read(Index first, Index count, float* scratch) const {
  const auto* in = reinterpret_cast<const std::uint16_t*>(data);
  switch (type) {
    case DType::f32:
      return reinterpret_cast<const float*>(data) + first;
    case DType::f16:
      widen_half(in + first, scratch, count);
      return scratch;
    case DType::bf16:
      for (Index i = 0; i < count; ++i) scratch[i] = from_bfloat_bits(in[first + i]);
      return scratch;
    case DType::e4m3:
    case DType::e5m2:
      widen_fp8(type, reinterpret_cast<const std::uint8_t*>(data) + first, scratch, count);
      return scratch;
    case DType::i32:
    case DType::u8:
      break;
  }
  refuse_type(type, "the CPU's loops");
}

float* Span::target(Index first, float* scratch) const {
  return type == DType::f32 ? reinterpret_cast<float*>(data) + first : scratch;
}

void Span::commit(Index first, Index count, const float* values) const {
  std::byte* start = data + static_cast<std::size_t>(first) * size_of(type);
  switch (type) {
    case DType::f32:
      if (start != reinterpret_cast<const std::byte*>(values))
        std::memcpy(start, values, static_cast<std::size_t>(count) * sizeof(float));
      return;
    case DType::f16:
      narrow_half(values, reinterpret_cast<std::uint16_t*>(start), count);
      return;
    case DType::bf16:
      for (Index i = 0; i < count; ++i)
        reinterpret_cast<std::uint16_t*>(start)[i] = to_bfloat_bits(values[i]);
      return;
    case DType::e4m3:
      return narrow_fp8<DType::e4m3>(values, start, count);
    case DType::e5m2:
      return narrow_fp8<DType::e5m2>(values, start, count);
    case DType::i32:
    case DType::u8:
      break;
  }
  refuse_type(type, "the CPU's loops");
}

void convert(Index total, Span from, Span to) {
  for_each_piece(total, [&](Index first, Index count) {
    Piece scratch;
    to.commit(first, count, from.read(first, count, to.target(first, scratch.data())));
  });
}

}  // namespace ampbench::cpu
