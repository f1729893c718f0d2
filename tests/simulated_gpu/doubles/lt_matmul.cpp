// The heuristic is a guess. Its one algorithm is as demanding as the documentation allows: it takes a
// workspace if it may, and needs all the alignment that it was promised.
#include <algorithm>
#include <bit>
#include <cstring>

#include "tests/simulated_gpu/doubles/device.h"
#include "tests/simulated_gpu/doubles/lt_descriptors.h"
#include "tests/simulated_gpu/doubles/memory.h"

struct cublasLtContext {};

namespace ampbench::simulated {
namespace {

struct LtAlgorithm {
  std::uint64_t mark;
  std::uint64_t workspace_bytes;
  std::uint64_t numerical_flags;
  std::array<std::uint32_t, 4> alignments;
  std::uint64_t bias_alignment;
  std::array<std::uint64_t, 2> unused;
};
constexpr std::uint64_t kAlgorithmMark = 0x616c676f;

LtAlgorithm algorithm_of(const cublasLtMatmulAlgo_t* opaque) {
  require_simulated(opaque != nullptr, "cublasLtMatmul with no algorithm");
  const auto algorithm = std::bit_cast<LtAlgorithm>(*opaque);
  require(algorithm.mark == kAlgorithmMark, CUBLAS_STATUS_INVALID_VALUE,
          "an algorithm that no heuristic gave");
  return algorithm;
}

bool has_bias(const LtMatmul& matmul) { return matmul.epilogue == CUBLASLT_EPILOGUE_BIAS; }

Product described(const LtMatmul& matmul, const std::array<cublasLtMatrixLayout_t, 4>& layouts) {
  require_simulated(has_bias(matmul) || matmul.epilogue == CUBLASLT_EPILOGUE_DEFAULT, "this epilogue");
  // cuBLAS, cublasLtMatmul: the table of types.
  require(matmul.scale_type == CUDA_R_32F, CUBLAS_STATUS_NOT_SUPPORTED,
          "a scale type other than the sums' FP32");
  const auto matrix = [&](std::size_t i) { return static_cast<const LtLayout*>(layouts[i])->matrix; };
  return {matmul.compute,
          static_cast<cublasOperation_t>(matmul.op_a),
          static_cast<cublasOperation_t>(matmul.op_b),
          matrix(0),
          matrix(1),
          matrix(2),
          matrix(3),
          has_bias(matmul) ? matmul.bias : nullptr,
          nullptr,
          0,
          matmul.fp8};
}

LtAlgorithm choose_algorithm(const Product& product, const LtPreference& preference) {
  const bool tensor_cores = product.a.type == CUDA_R_32F ? rounds_to_tf32(product) : card().capability >= 70;
  // cublasLt.h, CUBLASLT_MATMUL_DESC_BIAS_POINTER: heuristics take the alignment to expect from its value.
  const std::uintptr_t bias_bits = reinterpret_cast<std::uintptr_t>(product.bias) | 256;
  return {kAlgorithmMark,
          std::min<std::uint64_t>(preference.workspace_bytes, 1024),
          tensor_cores ? CUBLASLT_NUMERICAL_IMPL_FLAGS_HMMA : CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA,
          preference.alignments,
          std::uint64_t{1} << std::countr_zero(bias_bits),
          {}};
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return library_call(CUBLAS_STATUS_NOT_INITIALIZED, [&] {
    require_working_device();
    require(card().capability >= 50, CUBLAS_STATUS_ARCH_MISMATCH, "cuBLASLt below compute capability 5.0");
    *handle = new cublasLtContext;
  });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

// cublasLt.h allows two ways to find nothing, and each fault takes one.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int requested,
                                              cublasLtMatmulHeuristicResult_t* results, int* found) {
  if (faults().no_heuristic) return CUBLAS_STATUS_NOT_SUPPORTED;
  return library_call(CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    require(handle != nullptr, CUBLAS_STATUS_NOT_INITIALIZED, "no handle");
    require(requested > 0, CUBLAS_STATUS_INVALID_VALUE, "asking for no algorithms");
    const auto& matmul = *static_cast<const LtMatmul*>(description);
    const Product product = described(matmul, {a, b, c, d});
    require_valid(product);
    *found = faults().no_bias_heuristic && has_bias(matmul) ? 0 : 1;
    if (*found == 0) return;
    const LtAlgorithm algorithm = choose_algorithm(product, *static_cast<const LtPreference*>(preference));
    results[0] = {std::bit_cast<cublasLtMatmulAlgo_t>(algorithm), algorithm.workspace_bytes,
                  CUBLAS_STATUS_SUCCESS};
  });
}

cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                 cublasLtMatmulAlgoCapAttributes_t name, void* value,
                                                 size_t bytes, size_t* written) {
  return library_call(CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    require_simulated(name == CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, "this capability of an algorithm");
    const std::uint64_t flags = algorithm_of(algorithm).numerical_flags;
    require(bytes == sizeof flags, CUBLAS_STATUS_INVALID_VALUE, "an attribute of the wrong size");
    std::memcpy(value, &flags, bytes);
    if (written != nullptr) *written = bytes;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* opaque_algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  return library_call(CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    // cublasLt.h: cublasLtMatmul's return values, and CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES.
    require(handle != nullptr, CUBLAS_STATUS_NOT_INITIALIZED, "no handle");
    const LtAlgorithm algorithm = algorithm_of(opaque_algorithm);
    require(workspace_bytes >= algorithm.workspace_bytes, CUBLAS_STATUS_INVALID_VALUE,
            "a workspace smaller than the algorithm needs");
    const auto& matmul = *static_cast<const LtMatmul*>(description);
    Product product = described(matmul, {a_layout, b_layout, c_layout, d_layout});
    require(!has_bias(matmul) || product.bias != nullptr, CUBLAS_STATUS_INVALID_VALUE,
            "a bias epilogue with no bias");
    const auto& [for_a, for_b, for_c, for_d] = algorithm.alignments;
    require(is_aligned_to(a, for_a) && is_aligned_to(b, for_b) && is_aligned_to(c, for_c) &&
                is_aligned_to(d, for_d) && is_aligned_to(product.bias, algorithm.bias_alignment),
            CUBLAS_STATUS_NOT_SUPPORTED, "a pointer less aligned than the heuristic was told");
    product.a.data = a;
    product.b.data = b;
    product.c.data = c;
    product.d.data = d;
    product.workspace = workspace;
    product.workspace_bytes = workspace_bytes;
    enqueue_product(stream, product, alpha, beta);
  });
}

}  // extern "C"
}  // namespace ampbench::simulated
