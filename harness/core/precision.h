// The values of --precision, and the type and arithmetic that each gives an operation.
#pragma once

#include <algorithm>

#include "harness/core/dtype.h"
#include "harness/core/error.h"
#include "harness/core/names.h"

namespace ampbench {

// `as_is` is whatever a user's own code does. `fp8` has linear layers in FP8, and the rest as `bf16`.
enum class Precision { fp32, tf32, fp16, bf16, torch_default, as_is, fp8 };
inline Spellings spellings(Precision /*tag*/) {
  return {"precision",
          {"fp32 float32 f32 float single", "tf32 tensorfloat32", "fp16 float16 f16 half",
           "bf16 bfloat16 bfloat", "torch-default pytorch-default torch pytorch", "as-is", "fp8 float8 f8"}};
}

// For our own engine, which has no precision of its own. Returns its argument, or throws InputError.
inline std::vector<Precision> without_as_is(std::vector<Precision> precisions) {
  if (std::ranges::count(precisions, Precision::as_is) > 0)
    throw InputError(
        "--precision: as-is is for your own script, as in `-- python train.py`; here, name a precision such "
        "as fp32");
  return precisions;
}

// Whether a library may round FP32 operands to TF32.
enum class Math { strict, tf32 };

// The type of the operations that autocast lowers.
constexpr DType autocast_type(Precision precision) {
  if (precision == Precision::fp16) return DType::f16;
  return precision == Precision::bf16 || precision == Precision::fp8 ? DType::bf16 : DType::f32;
}

constexpr Math matmul_math(Precision precision) {
  return precision == Precision::tf32 ? Math::tf32 : Math::strict;
}

// PyTorch allows TF32 in convolutions and RNNs by default, but not in matmuls.
constexpr Math cudnn_math(Precision precision) {
  return precision == Precision::tf32 || precision == Precision::torch_default ? Math::tf32 : Math::strict;
}

}  // namespace ampbench
