#include "harness/timeline/kernel_names.h"

#include <vector>

#include "harness/core/text.h"

namespace ampbench::timeline {
namespace {

struct NameRule {
  KernelClass kind;
  std::vector<std::string> parts;
};

// The first rule with a part in the name decides. A bare "gemm" is in none: a name that we have not met
// stays unknown, and is never taken for one without tensor cores.
const std::vector<NameRule>& name_rules() {
  using enum KernelClass;
  const auto words = [](std::string_view text) { return split(text, ' '); };
  static const std::vector<NameRule> rules{
      {communication, words("ncclKernel ncclDevKernel ncclSymk mscclKernel cross_device_reduce rcclGeneric "
                            "deep_ep:: intranode:: internode:: internode_ll:: nvshmem userbuffers_")},
      {scaler, words("amp_update_scale non_finite_check_and_unscale UnscaleArgs UpdateScaleArgs")},
      {layout,
       words("nchwToNhwc nhwcToNchw batched_transpose transpose_NCHW2CNHW transpose_CNHW2NCHW "
             "tensorTransformGeneric ::TransposeArgs genericTranspose convertTensor ToFoldedN foldedN "
             "transposeWarp_kernel transposeBlock_kernel transposeDirect_kernel cubeTransposeDevice")},
      {compiled, words("triton_ nvfuser_ CudaCodeGen::")},
      {matmul_helper,
       words("splitKreduce ReduceSplitK OffsetsKernel im2col col2im vol2col col2vol vol2im reduce_wgrad "
             "scalePackedTensor AddPaddingKernel convert_dq dot_do_o combine_kernel init_device_workspace "
             "split_k_kernel segment_k_reduction cublasLt::epilogue grouped_gemm_data gemm_args_kernel "
             "flash::prepare FlashAttnFwdCombine BwdPreprocess BwdPostprocess")},
      {matmul, words("simt Simt ffma fmha_cutlassF_f32 fmha_cutlassB_f32 xmma_depthwise")},
      {tensor_core,
       words(
           "tensorop TensorOp s884 h884 s1688 h1688 s16816 h16816 i8816 i16832 161616gemm nvjet_ "
           "flash_fwd flash_bwd FlashAttn flash:: fmha _sdpa_ attn_fwd attn_bwd tensor8x8 tensor16x8 "
           "tensor32x32 warpgroupsize tf32f32 gmma GMMA wmma hmma HMMA cutlass3x bmm_Mx _MI4x _MI16x _MI32x "
           "_gtcx xdl Xdl tinygemm_m16 deep_gemm:: fp8_gemm Marlin sptensor")},
      {tensor_core,
       words("xmma_gemm_f16 xmma_gemm_bf16 implicit_gemm_f16 implicit_gemm_bf16 indexed_f16 indexed_bf16")},
      {matmul,
       words(
           "sgemm hgemm dgemm cgemm zgemm igemm_int8 scudnn hcudnn icudnn gemmk1 gemmSN gemv dot_kernel "
           "gemm_kernel1x1 gemm_kernel2x2 batch_gemm_kernel dgrad_engine dgrad_alg wgrad_alg dgrad2d wgrad2d "
           "winograd fft1d fft2d convolve conv_depthwise depthwise_convolution _grouped_direct "
           "conv2d_grouped "
           "conv2d_c1_k1 convolution_sm5x naive_conv Cijk_ miopenSp3AsmConv MIOpenConv RNN_persist "
           "RNN_blockPersist")},
      {quantize, words("Dequantize dequant kQuantize quantize quant_kernel cast_transpose amax Float8_e")},
      {optimizer, words("Adam Sgd fused_adam fused_sgd optimizer_pass Optimizer")},
      {normalization,
       words("bn_fw bn_bw batch_norm batchnorm BatchNorm layer_norm LayerNorm GroupNorm rms_norm "
             "RowwiseMoments GammaBeta")},
      {reduction,
       words("reduce_kernel softmax SoftMax nll_loss NLL pool_ pooling ctc_ cub:: Sort cross_entropy "
             "compute_grads_ squared_error _sum sum_squares lpnorm LpNorm reduce_1Block calc_bias_diff")},
      {elementwise, words("at::native:: elementwise elementWise elemWise dropout Dropout CatArray embedding "
                          "SubTensorOp op_generic_tensor indexing_backward ampbench::kernels::")},
  };
  return rules;
}

// As in nvjet_tst_... and nvjet_sm90_tst_..., where the first letter of the code is the first operand's type.
Arithmetic nvjet_type(std::string_view rest) {
  using enum Arithmetic;
  if (rest.starts_with("sm")) rest.remove_prefix(std::min(rest.size(), rest.find('_') + 1));
  if (rest.starts_with('h')) return fp16;
  if (rest.starts_with('t')) return bf16;
  if (rest.starts_with('q') || rest.starts_with('r')) return fp8;
  return rest.starts_with("ss") ? tf32 : unknown;
}

// A name lists its result's and its accumulator's types too, and the operands' is the narrowest.
Arithmetic operand_type(std::string_view name, KernelClass kind) {
  using enum Arithmetic;
  if (const auto at = name.find("nvjet_"); at != name.npos) return nvjet_type(name.substr(at + 6));
  if (holds_any(name,
                {"E2m1", "e2m1", "e2m3", "e3m2", "i8816", "i16832", "int8", "_i8", "_s8_", "_u8_", "icudnn"}))
    return other;
  if (holds_any(name, {"e4m3", "e5m2", "E4m3", "E5m2", "fp8", "_f8_", "_F8"})) return fp8;
  if (holds_any(name, {"dgemm", "zgemm", "d884", "z884", "f64", "<double"})) return other;
  if (holds_any(name, {"9xbf16", "bf16x9"})) return fp32;  // Emulated, to FP32's precision.
  if (holds_any(name, {"tf32", "tfloat32"})) return tf32;
  if (holds_any(name, {"bf16", "bfloat16", "BFloat16", "_BBS_", "_BSS_"})) return bf16;
  if (holds_any(name, {"f16", "fp16", "half", "Half", "_HHS_", "_HSS_", "h884", "h1688", "h16816", "hgemm",
                       "hcudnn", "s884", "h161616"}))
    return fp16;
  // CUTLASS names every operand type but TF32.
  if (kind == KernelClass::tensor_core)
    return holds_any(name, {"tensorop_s1688", "tensorop_c1688"}) ? tf32 : unknown;
  // A float among the arguments may be only a scale, so just the template's count.
  const std::string_view head = name.substr(0, name.find(">("));
  const bool names_float = holds_any(name, {"sgemm", "scudnn", "cgemm", "f32", "fp32", "_S_B", "_SB_"}) ||
                           (holds_any(head, {"<"}) && holds_any(head, {"float"}));
  return names_float ? fp32 : unknown;
}

// The type that a cast writes, if it is one of mixed precision's.
std::optional<Arithmetic> cast_result(std::string_view name) {
  using enum Arithmetic;
  if (holds_any(name, {"bfloat16_copy_kernel"})) return bf16;
  if (holds_any(name, {"float16_copy_kernel"})) return fp16;
  if (holds_any(name, {"SubTensorOpWithCast", "ampbench::kernels::cast<"})) return unknown;
  if (!holds_any(name, {"direct_copy_kernel", "copy_device_to_device"}) ||
      !holds_any(name, {"LoadWithCast", "StoreWithCast"}))
    return std::nullopt;
  if (holds_any(name, {"lambda(c10::Half)"})) return fp16;
  if (holds_any(name, {"lambda(c10::BFloat16)"})) return bf16;
  return holds_any(name, {"lambda(float)"}) ? std::optional(fp32) : std::nullopt;
}

KernelClass class_by_rule(std::string_view name) {
  for (const NameRule& rule : name_rules()) {
    if (rule.kind == KernelClass::optimizer && holds_any(name, {"multi_tensor_apply"}) &&
        !holds_any(name, {"Copy", "LpNorm"}))
      return rule.kind;
    for (const std::string& part : rule.parts) {
      if (name.find(part) != name.npos) return rule.kind;
    }
  }
  return KernelClass::unknown;
}

}  // namespace

std::string short_kernel_name(std::string name) {
  for (const std::string_view noise :
       {"void ", "at::native::", "(anonymous namespace)::", "<unnamed>::", "at::detail::", "c10::",
        "at::TensorIteratorBase&", "ampbench::kernels::", "gpu_kernel_impl_nocast", "(int)"}) {
    for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise, at))
      name.erase(at, noise.size());
  }
  return shortened(name, 58);
}

KernelFacts classify_kernel(std::string_view name) {
  if (const auto result = cast_result(name)) return {KernelClass::cast, *result};
  KernelFacts facts{class_by_rule(name)};
  // "SubTensorOp" only sounds like a tensor core's.
  if (name.starts_with("SubTensorOp")) facts.kind = KernelClass::elementwise;
  if (!facts.is_matmul()) return facts;
  facts.type = operand_type(name, facts.kind);
  facts.memory_bound = holds_any(name, {"depthwise", "_c1_k1", "gemv"});
  facts.narrow_loads = (holds_any(name, {"align1", "align2"}) && !holds_any(name, {"align16"})) ||
                       (is_16_bit(facts.type) && holds_any(name, {"align4"}));
  return facts;
}

}  // namespace ampbench::timeline
