// cuBLAS is column-major, where row-major c = op(a) op(b) reads as c' = op(b)' op(a)'. So its A is our b, its
// B is our a, and its m and n are our n and m.
#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "harness/backend/cuda/plans.h"
#include "harness/backend/cuda/versions.h"
#include "harness/core/error.h"
#include "kernels/channels.h"

namespace ampbench::cuda {
namespace {

constexpr float kBetaZero = 0;

cudaDataType blas_type(DType type) {
  switch (type) {
    case DType::f32:
      return CUDA_R_32F;
    case DType::f16:
      return CUDA_R_16F;
    case DType::bf16:
      return CUDA_R_16BF;
    case DType::e4m3:
    case DType::e5m2:
      if (kFp8) return type == DType::e4m3 ? kFp8->e4m3 : kFp8->e5m2;
      break;
    case DType::i32:
    case DType::u8:
      break;
  }
  refuse_type(type, "cuBLAS");
}

// The compute type is FP32 in every precision, so alpha and beta are always floats. As under PyTorch's
// default, a split-K algorithm may add its partial sums in the output's type.
cublasComputeType_t blas_compute_type(const Gemm& op) {
  return op.a.type == DType::f32 && op.math == Math::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

cublasOperation_t blas_operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

// NVIDIA's recommendation.
std::size_t blas_workspace_bytes(const Gpu& gpu) {
  return std::size_t{gpu.capability() >= 90 ? 32U : 4U} << 20;
}

Index leading_dimension(const Tensor& matrix) { return matrix.shape.back(); }
Index matrix_elements(const Tensor& matrix) {
  return matrix.shape.back() * matrix.shape[matrix.shape.size() - 2];
}

// Heuristics assume 256 bytes unless they are told less.
std::uint32_t pointer_alignment(const Tensor& matrix) {
  return static_cast<std::uint32_t>(address_alignment(matrix));
}

// Each attribute has a documented width, which T must match.
template <class Descriptor, class Attribute, class T>
void set_attribute(cublasStatus_t (*set)(Descriptor*, Attribute, const void*, std::size_t),
                   const std::shared_ptr<Descriptor>& descriptor, Attribute attribute, const T& value) {
  check(set(descriptor.get(), attribute, &value, sizeof(T)), "describing a matmul");
}

// As stored, before any transpose.
Owned<cublasLtMatrixLayout_t> matrix_layout(const Tensor& matrix, Index batch) {
  auto layout = make_owned("describing a matrix", cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy,
                           blas_type(matrix.type), matrix.shape.back(), matrix.shape[matrix.shape.size() - 2],
                           leading_dimension(matrix));
  if (batch > 1) {
    set_attribute(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                  static_cast<std::int32_t>(batch));
    set_attribute(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                  std::int64_t{matrix_elements(matrix)});
  }
  return layout;
}

Owned<cublasLtMatmulDesc_t> matmul_description(const Gemm& op) {
  auto matmul = make_owned("describing a matmul", cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy,
                           blas_compute_type(op), CUDA_R_32F);
  const auto set = cublasLtMatmulDescSetAttribute;
  set_attribute(set, matmul, CUBLASLT_MATMUL_DESC_TRANSA, blas_operation(op.transpose_b));
  set_attribute(set, matmul, CUBLASLT_MATMUL_DESC_TRANSB, blas_operation(op.transpose_a));
  if (op.bias) {
    set_attribute(set, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    // Before the heuristic is asked, since it looks at this pointer's alignment.
    set_attribute(set, matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, op.bias.data());
  }
  return matmul;
}

Owned<cublasLtMatmulPreference_t> matmul_preference(const Gpu& gpu, const Gemm& op) {
  auto preference =
      make_owned("describing a matmul", cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  const auto set = cublasLtMatmulPreferenceSetAttribute;
  set_attribute(set, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                std::uint64_t{blas_workspace_bytes(gpu)});
  set_attribute(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, pointer_alignment(op.b));
  set_attribute(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, pointer_alignment(op.a));
  set_attribute(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, pointer_alignment(op.c));
  set_attribute(set, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, pointer_alignment(op.c));
  return preference;
}

// Only a label, so an algorithm that will not say counts as having none.
bool uses_tensor_cores(const cublasLtMatmulAlgo_t& algorithm) {
  std::uint64_t flags = 0;
  std::size_t written = 0;
  cublasLtMatmulAlgoCapGetAttribute(&algorithm, CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, &flags, sizeof flags,
                                    &written);
  return (flags & CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK) != 0;
}

std::optional<Plan> plan_with_lt(const Gpu& gpu, const Gemm& op, const Owned<cublasLtMatmulDesc_t>& matmul) {
  const auto a = matrix_layout(op.b, op.batch());
  const auto b = matrix_layout(op.a, op.batch());
  const auto c = matrix_layout(op.c, op.batch());
  std::array<cublasLtMatmulHeuristicResult_t, 4> results{};
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      gpu.blas_lt.get(), matmul.get(), a.get(), b.get(), c.get(), c.get(), matmul_preference(gpu, op).get(),
      results.size(), results.data(), &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return std::nullopt;
  check(status, "choosing a matmul's algorithm");
  const auto offered = std::span(results).first(found);
  const auto best =
      std::ranges::find(offered, CUBLAS_STATUS_SUCCESS, &cublasLtMatmulHeuristicResult_t::state);
  if (best == offered.end()) return std::nullopt;
  const auto run = [&gpu, op, matmul, a, b, c, choice = *best](std::byte* workspace) {
    check(cublasLtMatmul(gpu.blas_lt.get(), matmul.get(), &op.alpha, op.b.data(), a.get(), op.a.data(),
                         b.get(), &kBetaZero, op.c.data(), c.get(), op.c.data(), c.get(), &choice.algo,
                         workspace, choice.workspaceSize, gpu.stream.get()),
          "running a matmul");
  };
  return Plan{.run = run,
              .workspace_bytes = best->workspaceSize,
              .algorithm = op.bias ? "cublasLt with bias epilogue" : "cublasLt",
              .tensor_cores = uses_tensor_cores(best->algo)};
}

int blas_int(Index value) { return static_cast<int>(value); }

// Its own would be allocated on demand, which a capture forbids.
void lend_workspace(const Gpu& gpu, std::byte* workspace) {
  check(cublasSetWorkspace(gpu.blas.get(), workspace, blas_workspace_bytes(gpu)),
        "giving cuBLAS its workspace");
}

Plan plan_with_gemm_ex(const Gpu& gpu, const Gemm& op) {
  const auto run = [&gpu, op](std::byte* workspace) {
    const cudaDataType type = blas_type(op.a.type);
    lend_workspace(gpu, workspace);
    check(cublasGemmStridedBatchedEx(
              gpu.blas.get(), blas_operation(op.transpose_b), blas_operation(op.transpose_a),
              blas_int(op.n()), blas_int(op.m()), blas_int(op.k()), &op.alpha, op.b.data(), type,
              blas_int(leading_dimension(op.b)), matrix_elements(op.b), op.a.data(), type,
              blas_int(leading_dimension(op.a)), matrix_elements(op.a), &kBetaZero, op.c.data(), type,
              blas_int(leading_dimension(op.c)), matrix_elements(op.c), blas_int(op.batch()),
              blas_compute_type(op), CUBLAS_GEMM_DEFAULT),
          "running a matmul");
  };
  return {run, blas_workspace_bytes(gpu), "cublasGemmEx"};
}

// The whole batch in FP32. FP16 is storage only, and has no batched call: cublasSgemmEx widens one product.
cublasStatus_t sgemm(const Gpu& gpu, const Gemm& op, Index entry) {
  const auto at = [&](const Tensor& matrix) -> void* {
    return matrix.data() + static_cast<std::size_t>(entry * matrix_elements(matrix)) * size_of(matrix.type);
  };
  const cublasOperation_t op_a = blas_operation(op.transpose_b);
  const cublasOperation_t op_b = blas_operation(op.transpose_a);
  const int m = blas_int(op.n());
  const int n = blas_int(op.m());
  const int k = blas_int(op.k());
  const int lda = blas_int(leading_dimension(op.b));
  const int ldb = blas_int(leading_dimension(op.a));
  const int ldc = blas_int(leading_dimension(op.c));
  const float beta = op.bias ? 1 : 0;
  if (op.a.type == DType::f32 && op.batch() > 1) {
    return cublasSgemmStridedBatched(gpu.blas.get(), op_a, op_b, m, n, k, &op.alpha, op.b.data<float>(), lda,
                                     matrix_elements(op.b), op.a.data<float>(), ldb, matrix_elements(op.a),
                                     &beta, op.c.data<float>(), ldc, matrix_elements(op.c),
                                     blas_int(op.batch()));
  }
  if (op.a.type == DType::f32) {
    return cublasSgemm(gpu.blas.get(), op_a, op_b, m, n, k, &op.alpha, static_cast<float*>(at(op.b)), lda,
                       static_cast<float*>(at(op.a)), ldb, &beta, static_cast<float*>(at(op.c)), ldc);
  }
  const cudaDataType type = blas_type(op.a.type);
  return cublasSgemmEx(gpu.blas.get(), op_a, op_b, m, n, k, &op.alpha, at(op.b), type, lda, at(op.a), type,
                       ldb, &beta, at(op.c), type, ldc);
}

// cublasGemmEx and its batched form refuse Kepler, even in FP32. The bias goes into c first, so that an FP16
// result is rounded once, as PyTorch's is.
Plan plan_with_sgemm(const Gpu& gpu, const Gemm& op) {
  const auto run = [&gpu, op](std::byte* workspace) {
    if (op.bias) {
      launch(gpu, kernels::add_bias_kernel(op.c.type), streaming_grid(op.c),
             {.y = op.c.data(),
              .x = nullptr,
              .bias = op.bias.data(),
              .count = narrow(op.c.elements()),
              .channels = narrow(op.n()),
              .inner = 1});
    }
    lend_workspace(gpu, workspace);
    for (Index entry = 0; entry < (op.a.type == DType::f32 ? 1 : op.batch()); ++entry)
      check(sgemm(gpu, op, entry), "running a matmul");
  };
  const std::string call = op.a.type != DType::f32 ? "cublasSgemmEx"
                           : op.batch() > 1        ? "cublasSgemmStridedBatched"
                                                   : "cublasSgemm";
  return {run, blas_workspace_bytes(gpu), op.bias ? "a bias kernel, then " + call : call};
}

Plan then_bias_kernel(PlanContext& context, Plan plan, const Tensor& bias, const Tensor& c) {
  const Tensor rows = c.view({c.elements() / bias.elements(), bias.elements(), 1});
  plan.run = [product = plan.run,
              add_bias = make_plan(context, AddBias{bias, rows, rows}).run](std::byte* workspace) {
    product(workspace);
    add_bias(workspace);
  };
  plan.algorithm += ", then a bias kernel";
  return plan;
}

}  // namespace

Plan make_plan(PlanContext& context, const Gemm& op) {
  if (context.gpu.is_kepler()) return plan_with_sgemm(context.gpu, op);
  if (auto plan = plan_with_lt(context.gpu, op, matmul_description(op))) return *plan;
  if (!op.bias) return plan_with_gemm_ex(context.gpu, op);
  Gemm bare = op;
  bare.bias = {};
  return then_bias_kernel(context, make_plan(context, bare), op.bias, op.c);
}

// cuBLAS's A is transposed and its B is not, which is the "TN" that FP8 needs.
Plan make_plan(PlanContext& context, const ScaledGemm& op) {
  if (!kFp8) refuse_type(op.a.type, "this cuBLAS");
  const Gemm unscaled{.a = op.a, .b = op.b, .c = op.c, .transpose_b = true, .bias = op.bias};
  const auto matmul = matmul_description(unscaled);
  const auto set = cublasLtMatmulDescSetAttribute;
  // The scales stay on the device, so a step never waits for them, and a graph reads each replay's own.
  set_attribute(set, matmul, kFp8->a_scale, op.b_scale.data());
  set_attribute(set, matmul, kFp8->b_scale, op.a_scale.data());
  set_attribute(set, matmul, kFp8->fast_accumulation, static_cast<std::int8_t>(op.fast_accumulation));
  if (auto plan = plan_with_lt(context.gpu, unscaled, matmul)) return *plan;
  if (!op.bias) throw Unsupported("cuBLASLt has no algorithm for {} on this GPU", signature(op));
  ScaledGemm bare = op;
  bare.bias = {};
  return then_bias_kernel(context, make_plan(context, bare), op.bias, op.c);
}

}  // namespace ampbench::cuda
