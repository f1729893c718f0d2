// The arithmetic on one element, shared by the CPU's loops and the GPU's kernels.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): device code has no std::
#endif

#include "harness/core/portable.h"

namespace ampbench {

AMPBENCH_PORTABLE bool is_finite(float x) { return fabsf(x) <= 3.402823466e38F; }

// fmaf, so that the bits do not depend on whether a compiler fuses the product.
AMPBENCH_PORTABLE float random_uniform(unsigned key, unsigned index, float low, float high) {
  return fmaf(random_unit(key, index), high - low, low);
}

// The mask is computed again in backward, not stored. `key` is the layer's, mixed with the step's number.
AMPBENCH_PORTABLE float drop(unsigned key, unsigned index, float probability, float keep_scale, float x) {
  return random_unit(key, index) >= probability ? x * keep_scale : 0;
}

// `Functions` gives erf, exp and tanh: the device's own, or forms that a CPU can vectorise.
// The comparisons let NaN through, as PyTorch's do, or an overflow could hide from the scaler.
template <ActivationKind kind, class Functions>
AMPBENCH_PORTABLE float activate(float x) {
  if constexpr (kind == ActivationKind::relu) {
    return x < 0 ? 0 : x;
  } else if constexpr (kind == ActivationKind::relu6) {
    return x < 0 ? 0 : (x > 6 ? 6 : x);
  } else if constexpr (kind == ActivationKind::gelu) {
    return 0.5F * x * (1 + Functions::erf(x * 0.70710678F));
  } else if constexpr (kind == ActivationKind::silu) {
    return x / (1 + Functions::exp(-x));
  } else {
    static_assert(kind == ActivationKind::gelu_tanh);
    return 0.5F * x * (1 + Functions::tanh(0.79788456F * (x + 0.044715F * x * x * x)));
  }
}

// For the ReLUs, `x` may be the input or the output.
template <ActivationKind kind, class Functions>
AMPBENCH_PORTABLE float activation_gradient(float x, float dy) {
  if constexpr (kind == ActivationKind::relu) {
    return x <= 0 ? 0 : dy;
  } else if constexpr (kind == ActivationKind::relu6) {
    return x <= 0 || x >= 6 ? 0 : dy;
  } else if constexpr (kind == ActivationKind::gelu) {
    const float density = 0.39894228F * Functions::exp(-0.5F * x * x);
    return dy * (0.5F * (1 + Functions::erf(x * 0.70710678F)) + x * density);
  } else if constexpr (kind == ActivationKind::silu) {
    const float sigmoid = 1 / (1 + Functions::exp(-x));
    return dy * sigmoid * (1 + x * (1 - sigmoid));
  } else {
    static_assert(kind == ActivationKind::gelu_tanh);
    const float t = Functions::tanh(0.79788456F * (x + 0.044715F * x * x * x));
    return dy * 0.5F * (1 + t + x * (1 - t * t) * 0.79788456F * (1 + 0.134145F * x * x));
  }
}

// What takes a tensor's largest magnitude to FP8's. The floor keeps a tensor of zeros from dividing by zero.
AMPBENCH_PORTABLE float fp8_factor(DType type, float largest) {
  return largest_fp8(type) / (largest > 1e-12F ? largest : 1e-12F);
}

AMPBENCH_PORTABLE constexpr int lists_of(PassKind kind) {
  if (kind == PassKind::scale || kind == PassKind::shift) return 1;
  return kind == PassKind::add_quotient || kind == PassKind::sum_scaled ? 3 : 2;
}

AMPBENCH_PORTABLE constexpr bool reads_first_list(PassKind kind) {
  return kind != PassKind::square_root && kind != PassKind::sum_scaled;
}

template <PassKind kind>
AMPBENCH_PORTABLE float apply_pass(float x, float y, float z, float s) {
  switch (kind) {
    case PassKind::scale:
      return x * s;
    case PassKind::shift:
      return x + s;
    case PassKind::add_scaled:
      return x + s * y;
    case PassKind::lerp:
      return x + s * (y - x);
    case PassKind::add_square:
      return x + s * y * y;
    case PassKind::square_root:
      return sqrtf(y);
    case PassKind::sum_scaled:
      return y + s * z;
    case PassKind::add_quotient:
      break;
  }
  return x + s * (y / z);
}

template <bool with_momentum>
AMPBENCH_PORTABLE void sgd_update(const SgdSettings& sgd, float& weight, float gradient, float& velocity) {
  gradient += sgd.weight_decay * weight;
  if constexpr (with_momentum) gradient = velocity = sgd.momentum * velocity + gradient;
  weight -= sgd.lr * gradient;
}

// Adam's constants for one step, counted from 1.
struct AdamStep {
  float mean_rate, beta2, square_rate, step_size, inverse_root_correction, eps, coupled_decay, shrink;
};

// By squaring: a device's FP64 pow is long and keeps a stack frame.
AMPBENCH_PORTABLE double integer_power(double base, int exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

AMPBENCH_PORTABLE AdamStep adam_step(const AdamSettings& adam, int step) {
  return {static_cast<float>(1 - adam.beta1),
          static_cast<float>(adam.beta2),
          static_cast<float>(1 - adam.beta2),
          adam.lr / static_cast<float>(1 - integer_power(adam.beta1, step)),
          1 / sqrtf(static_cast<float>(1 - integer_power(adam.beta2, step))),
          adam.eps,
          adam.decoupled ? 0 : adam.weight_decay,
          adam.decoupled ? 1 - adam.lr * adam.weight_decay : 1};
}

AMPBENCH_PORTABLE void adam_update(const AdamStep& step, float& weight, float gradient, float& mean,
                                   float& square) {
  gradient += step.coupled_decay * weight;
  mean += step.mean_rate * (gradient - mean);
  square = step.beta2 * square + step.square_rate * gradient * gradient;
  const float denominator = sqrtf(square) * step.inverse_root_correction + step.eps;
  weight = weight * step.shrink - step.step_size * (mean / denominator);
}

AMPBENCH_PORTABLE float clip_factor(float norm, float limit) {
  const float factor = limit / (norm + 1e-6F);
  return factor > 1 ? 1 : factor;
}

// As in PyTorch, the scale has no floor and never grows to infinity.
AMPBENCH_PORTABLE void update_scale(const ScalerSettings& settings, float& scale, int& clean_steps,
                                    int& overflowed, int& skipped_steps) {
  if (overflowed != 0) {
    scale *= settings.backoff;
    clean_steps = 0;
    ++skipped_steps;
  } else if (++clean_steps >= settings.interval) {
    if (is_finite(scale * settings.growth)) scale *= settings.growth;
    clean_steps = 0;
  }
  overflowed = 0;
}

}  // namespace ampbench
