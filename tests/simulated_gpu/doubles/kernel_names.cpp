#include "tests/simulated_gpu/doubles/kernel_names.h"

#include <array>

#include "tests/simulated_gpu/doubles/device.h"
#include "tests/simulated_gpu/doubles/elements.h"

namespace ampbench::simulated {
namespace {

// One name on each line, so that the test can read them.
// clang-format off
using ByResult = std::array<const char*, 3>;
constexpr ByResult kDepthwise{
    "conv2d_c1_k1_nhwc_specialized",
    "dgrad2d_c1_k1_nhwc_specialized",
    "wgrad2d_c1_k1_nhwc"};
constexpr ByResult kPlainFp32{
    "sm80_xmma_fprop_implicit_gemm_f32f32_f32f32_f32_nchwkcrs_nchw_tilesize32x32x8_stage3_warpsize1x2x1_g1_ffma_aligna4_alignc4",
    "sm80_xmma_dgrad_implicit_gemm_indexed_f32f32_f32f32_f32_nchwkcrs_nchw_tilesize32x32x8_stage3_warpsize1x2x1_g1_ffma_aligna4_alignc4",
    "sm80_xmma_wgrad_implicit_gemm_indexed_f32f32_f32f32_f32_nhwckrsc_nhwc_tilesize32x32x8_stage3_warpsize1x2x1_g1_ffma"};
constexpr ByResult kPlain16Bit{
    "implicit_convolve_sgemm",
    "dgrad_engine",
    "wgrad_alg0_engine"};
constexpr ByResult kTf32{
    "sm80_xmma_fprop_implicit_gemm_tf32f32_tf32f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x8",
    "sm80_xmma_dgrad_implicit_gemm_tf32f32_tf32f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x8",
    "sm80_xmma_wgrad_implicit_gemm_indexed_tf32f32_tf32f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x8"};
constexpr ByResult kFp16{
    "sm80_xmma_fprop_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x16",
    "sm80_xmma_dgrad_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x16",
    "sm80_xmma_wgrad_implicit_gemm_indexed_f16f16_f16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x16"};
constexpr ByResult kBf16{
    "sm80_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x16",
    "sm80_xmma_dgrad_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x16",
    "sm80_xmma_wgrad_implicit_gemm_indexed_bf16bf16_bf16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage5_warpsize2x2x1_g1_tensor16x8x16"};
constexpr ByResult kTuringFp16{
    "sm75_xmma_fprop_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage1_warpsize2x1x2_g1_tensor16x8x8",
    "sm75_xmma_dgrad_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage1_warpsize2x1x2_g1_tensor16x8x8",
    "sm75_xmma_wgrad_implicit_gemm_indexed_f16f16_f16f32_f32_nhwckrsc_nhwc_tilesize64x32x64_stage1_warpsize2x2x1_g1_tensor16x8x8"};

// In the order of CudnnKernel.
constexpr std::array kOtherKernels{
    "_ZN5cudnn26pooling_fw_kernel_max_nhwcIffLi0EL21cudnnNanPropagation_t0ELb0EEEvNS_13PoolingParamsEPT_PKS3_T0_S7_i",
    "_ZN5cudnn26pooling_bw_avg_nhwc_kernelIffLi0ELi0EEEv17cudnnTensorStructPKT_S1_PS2_18cudnnPoolingStructT0_S7_iNS_15reduced_divisorES8_S8_",
    "bn_fw_inf_1C11_kernel_NCHW",
    "_ZN5cudnn24bn_fw_tr_1C11_singlereadIfLi512ELb0ELi2ELi2ELi0EEEvNS_18bn_fw_tr_1C11_argsIT_EE",
    "_ZN5cudnn21bn_bw_1C11_singlereadIfLi512ELb0ELi3ELi2ELi0EEEvNS_15bn_bw_1C11_argsIT_EE",
    "elemWiseRNNcell",
    "GRU_elementWise_bp1",
    "_ZN5cudnn27compute_grads_deterministicIfLi32ELi1EEEv18cudnnCTCLossStructPKT_PKiS6_S6_S6_S6_S6_S4_S4_PS2_S4_10ulonglong3S8_iiii",
    "cudnn_generated_fort_native_sdpa_sm80_flash_fprop"};

constexpr auto kHopperTf32 =
    "sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize128x128x32_warpgroupsize1x1x1_execute_segment_k_off_kernel__5x_cublas";
constexpr auto kHopperFp32 =
    "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas";
// clang-format on

}  // namespace

const char* matmul_kernel(cudaDataType type, bool tf32) {
  const int capability = card().capability;
  if (is_fp8(type)) return "nvjet_sm90_qqtst_128x128_128x6_2x1_v_bz_TNT";
  if (type == CUDA_R_16BF) {
    return capability >= 90 ? "nvjet_sm90_tst_128x256_64x4_2x1_v_bz_coopA_TNT"
                            : "ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_64x3_tn";
  }
  if (type == CUDA_R_16F) {
    if (capability >= 90) return "nvjet_sm90_hsh_128x256_64x4_2x1_v_bz_coopA_TNT";
    if (capability >= 80) return "ampere_fp16_s16816gemm_fp16_128x128_ldg8_f2f_stages_64x3_tn";
    return capability >= 70 ? "turing_fp16_s1688gemm_fp16_128x128_ldg8_f2f_tn"
                            : "volta_fp16_sgemm_fp16_128x64_tn";
  }
  if (capability >= 90) return tf32 ? kHopperTf32 : kHopperFp32;
  if (tf32) return "_ZN7cutlass7Kernel2I52cutlass_80_tensorop_s1688gemm_128x128_16x4_tn_align4EEvNT_6ParamsE";
  return capability >= 80 ? "ampere_sgemm_128x64_tn" : "volta_sgemm_128x64_tn";
}

const char* convolution_kernel(const ConvolutionKind& kind) {
  const auto result = static_cast<std::size_t>(kind.result);
  if (!kind.tensor_cores && kind.depthwise) return kDepthwise.at(result);
  if (kind.type == CUDA_R_32F) return (kind.tensor_cores ? kTf32 : kPlainFp32).at(result);
  if (!kind.tensor_cores) return kPlain16Bit.at(result);
  if (kind.type == CUDA_R_16BF) return kBf16.at(result);
  return (card().capability >= 80 ? kFp16 : kTuringFp16).at(result);
}

const char* name_of_kernel(CudnnKernel kernel) { return kOtherKernels.at(static_cast<std::size_t>(kernel)); }

}  // namespace ampbench::simulated
