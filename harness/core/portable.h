// What host code and kernels share. No includes and no C++20, so that every CUDA compiler takes it.
#pragma once

#ifdef __CUDACC__
#define AMPBENCH_PORTABLE __host__ __device__ inline
#else
#define AMPBENCH_PORTABLE inline
#endif

namespace ampbench {

enum class DType { f32, f16, bf16, i32, u8, e4m3, e5m2 };

struct TypeTraits {
  const char* name;  // Null past the last type.
  unsigned bytes;
  double unit_roundoff;  // The largest relative error of rounding to it; 0 for an integer.
};

// The one table of types. Like every switch on DType, it has no default, so a new type does not compile until
// each of them knows it.
AMPBENCH_PORTABLE constexpr TypeTraits traits_of(DType type) {
  switch (type) {
    case DType::f32:
      return {"fp32", 4, 0x1p-24};
    case DType::f16:
      return {"fp16", 2, 0x1p-11};
    case DType::bf16:
      return {"bf16", 2, 0x1p-8};
    case DType::i32:
      return {"int32", 4, 0};
    case DType::u8:
      return {"bytes", 1, 0};
    case DType::e4m3:
      return {"e4m3", 1, 0x1p-4};
    case DType::e5m2:
      return {"e5m2", 1, 0x1p-3};
  }
  return {};
}

AMPBENCH_PORTABLE constexpr bool is_fp8(DType type) { return type == DType::e4m3 || type == DType::e5m2; }
AMPBENCH_PORTABLE constexpr float largest_fp8(DType type) { return type == DType::e4m3 ? 448.0F : 57344.0F; }

enum class ActivationKind { relu, relu6, gelu, gelu_tanh, silu };

// The passes that PyTorch's unfused optimizers are made of, on lists x, y, z and a scalar s.
enum class PassKind {
  scale,         // x *= s
  shift,         // x += s
  add_scaled,    // x += s * y
  lerp,          // x += s * (y - x)
  add_square,    // x += s * y * y
  square_root,   // x = sqrt(y)
  add_quotient,  // x += s * y / z
  sum_scaled,    // x = y + s * z
};

// One run of elements from each of up to four FP32 tensors: a block's or a thread's share of a list.
struct Chunk {
  float* lists[4];  // NOLINT(modernize-avoid-c-arrays): device code has no std::array
  unsigned count;
};

struct SgdSettings {
  float lr, momentum, weight_decay;
};

struct AdamSettings {
  double beta1, beta2;  // FP64, because 1 - 0.999f is wrong in the fifth digit.
  float lr, eps, weight_decay;
  bool decoupled;
};

struct ScalerSettings {
  float initial = 65536, growth = 2, backoff = 0.5F;
  int interval = 2000;
};

AMPBENCH_PORTABLE unsigned scramble(unsigned x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

// Counter-based, so any device or thread can compute any element of a random tensor on its own.
AMPBENCH_PORTABLE unsigned random_bits(unsigned key, unsigned index) {
  return scramble(scramble(index ^ key) + key);
}

// In [0, 1), exactly representable.
AMPBENCH_PORTABLE float random_unit(unsigned key, unsigned index) {
  return static_cast<float>(random_bits(key, index) >> 8) * (1.0F / 16777216.0F);
}

}  // namespace ampbench
