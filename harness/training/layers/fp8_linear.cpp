#include "harness/training/layers/fp8_linear.h"

namespace ampbench::layers {
namespace {

// c = a b' + bias. Where padding has widened the result, it is cropped afterwards.
void multiply_fp8(std::vector<Op>& ops, const Fp8Matrix& a, const Fp8Matrix& b, const Tensor& bias,
                  const Tensor& c) {
  ScaledGemm gemm{.a = a.values.view({c.shape[0], a.values.shape[1]}),
                  .b = b.values,
                  .a_scale = a.scale,
                  .b_scale = b.scale,
                  .c = c,
                  .bias = bias,
                  .fast_accumulation = a.values.type == DType::e4m3};
  const Index width = b.values.shape[0];
  if (width == c.shape[1]) return ops.push_back(gemm);
  gemm.c = Tensor::make(c.type, {c.shape[0], width});
  if (bias) {
    gemm.bias = Tensor::make(bias.type, {width});
    ops.emplace_back(CopyColumns{bias.rows(), gemm.bias.rows()});
  }
  ops.insert(ops.end(), {gemm, CopyColumns{gemm.c, c}});
}

}  // namespace

Fp8Copies quantize(std::vector<Op>& ops, const Tensor& matrix, DType type, WantedCopies wanted) {
  const Index rows = padded_for_fp8(matrix.shape[0]);
  const Index columns = padded_for_fp8(matrix.shape[1]);
  const Quantize op{.x = matrix,
                    .largest = Tensor::make(DType::f32, {1}),
                    .plain = wanted.plain ? Tensor::make(type, {rows, columns}) : Tensor{},
                    .transposed = wanted.transposed ? Tensor::make(type, {columns, rows}) : Tensor{},
                    .scale = Tensor::make(DType::f32, {1})};
  ops.insert(ops.end(), {Amax{matrix, op.largest}, op});
  return {{op.plain, op.scale}, {op.transposed, op.scale}};
}

void fp8_output(std::vector<Op>& ops, const Fp8Copies& x, const Fp8Copies& weight, const Tensor& bias,
                const Tensor& y) {
  multiply_fp8(ops, x.plain, weight.plain, bias, y);
}

void fp8_input_gradient(std::vector<Op>& ops, const Fp8Copies& dy, const Fp8Copies& weight,
                        const Tensor& dx) {
  multiply_fp8(ops, dy.plain, weight.transposed, {}, dx);
}

void fp8_weight_gradient(std::vector<Op>& ops, const Fp8Copies& dy, const Fp8Copies& x,
                         const Tensor& dweight) {
  multiply_fp8(ops, dy.transposed, x.transposed, {}, dweight);
}

}  // namespace ampbench::layers
