#include "harness/timeline/kernel_names.h"

#include <gtest/gtest.h>

namespace ampbench::timeline {
namespace {

TEST(KernelNames, GiveClassAndType) {
  for (const auto& [name, wanted] : std::vector<std::pair<std::string, std::string>>{
           {"turing_fp16_s1688gemm_fp16_128x128_ldg8_f2f_tn", "tensor_core fp16"},
           {"ampere_fp16_sgemm_fp16_64x64_tn", "matmul fp16"},
           {"volta_sgemm_64x64_nt", "matmul fp32"},
           {"cutlass::Kernel2<cutlass_80_simt_sgemm_128x64_8x5_nt_align1>", "matmul fp32"},
           {"cutlass::Kernel<cutlass_80_tensorop_s1688gemm_64x64_16x6_tn_align4>", "tensor_core tf32"},
           {"sm80_xmma_wgrad_implicit_gemm_tf32f32_tf32f32_f32_nhwckrsc_nchw", "tensor_core tf32"},
           {"sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize32x32x8_stage3_ffma_aligna4", "matmul fp32"},
           {"sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64", "tensor_core bf16"},
           {"nvjet_tst_96x64_64x10_1x2_h_bz_bias_TNN", "tensor_core bf16"},
           {"nvjet_sm90_tst_128x256_64x4_2x1_v_bz_coopA_TNN", "tensor_core bf16"},
           {"nvjet_sm90_hsh_128x256_64x4_2x1_v_bz_coopA_TNN", "tensor_core fp16"},
           {"nvjet_sm100_qqtst_128x256_128x6_2x1_2cta_v_bz_TNT", "tensor_core fp8"},
           {"conv2d_c1_k1_nhwc_specialized", "matmul unknown"},
           {"void wgrad2d_c1_k1_nhwc<3, 3>(cudnn::Params, float, float)", "matmul unknown"},
           {"cudnn::detail::dgrad_engine<float, 512, 6, 5, 3, 3, 3, false>(int)", "matmul fp32"},
           {"miopenSp3AsmConv_v30_3_1_gfx9_fp16_dot2_edc_f2x3_stride1", "matmul fp16"},
           {"SubTensorOpWithScalar1d", "elementwise unknown"},
           {"void cudnn::ops::genericTranspose_kernel<float, __half, float, true>()", "layout unknown"},
           {"void kDequantizeBlockwise<__half, 512, 64, 8, 2>(float*)", "quantize unknown"},
           {"flash_fwd_kernel<Flash_kernel_traits<64, cutlass::half_t>>", "tensor_core fp16"},
           {"Cijk_Ailk_Bljk_BBS_BH_MT64x64x64_MI16x16x16x1_SN", "tensor_core bf16"},
           {"cudnn::ops::nchwToNhwcKernel<__half, __half, float>", "layout unknown"},
           {"at::native::max_pool_forward_nchw<float, float>", "reduction unknown"},
           {"at::native::vectorized_elementwise_kernel<4, bfloat16_copy_kernel_cuda>", "cast bf16"},
           {"at::native::unrolled_elementwise_kernel<direct_copy_kernel_cuda::{lambda(c10::Half)#1}, "
            "LoadWithCast<1>>",
            "cast fp16"},
           {"at::native::unrolled_elementwise_kernel<direct_copy_kernel_cuda::{lambda(long)#1}, "
            "LoadWithCast<1>>",
            "elementwise unknown"},
           {"at::native::multi_tensor_apply_kernel<_amp_foreach_non_finite_check_and_unscale_cuda_>",
            "scaler unknown"},
           {"at::native::multi_tensor_apply_kernel<BinaryOpListAlphaFunctor<float>>", "optimizer unknown"},
           {"at::native::multi_tensor_apply_kernel<CopyFunctor<float>>", "elementwise unknown"},
           {"ncclDevKernel_AllReduce_Sum_f16_RING_LL", "communication unknown"},
           {"a_gemm_that_nobody_has_met", "unknown unknown"}}) {
    const KernelFacts facts = classify_kernel(name);
    EXPECT_EQ(name_of(facts.kind) + " " + name_of(facts.type), wanted) << name;
  }
}

}  // namespace
}  // namespace ampbench::timeline
