#include "tests/simulated_gpu/doubles/product.h"

#include <algorithm>
#include <vector>

#include "tests/simulated_gpu/doubles/elements.h"
#include "tests/simulated_gpu/doubles/kernel_names.h"
#include "tests/simulated_gpu/doubles/memory.h"
#include "tests/simulated_gpu/doubles/streams.h"

namespace ampbench::simulated {
namespace {

using std::int64_t;

int64_t rows_of(const Matrix& matrix, cublasOperation_t op) {
  return op == CUBLAS_OP_N ? matrix.rows : matrix.columns;
}
int64_t columns_of(const Matrix& matrix, cublasOperation_t op) {
  return op == CUBLAS_OP_N ? matrix.columns : matrix.rows;
}

std::size_t span_bytes(const Matrix& matrix) {
  if (matrix.rows == 0 || matrix.columns == 0 || matrix.batch == 0) return 0;
  const int64_t last =
      (matrix.batch - 1) * matrix.stride + (matrix.columns - 1) * matrix.leading + matrix.rows;
  return last * element_bytes(matrix.type);
}

// A real card would fault later, or corrupt its neighbour.
void require_on_device(const Matrix& matrix) {
  require(is_device_range(matrix.data, span_bytes(matrix)), CUBLAS_STATUS_INVALID_VALUE,
          "a matrix or a bias outside device memory");
  require(is_aligned_to(matrix.data, element_bytes(matrix.type)), CUBLAS_STATUS_INVALID_VALUE,
          "a matrix or a bias that is not aligned to its type");
}

bool overlap(const void* a, std::size_t a_bytes, const void* b, std::size_t b_bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(a);
  const auto second = reinterpret_cast<std::uintptr_t>(b);
  return std::max(first, second) < std::min(first + a_bytes, second + b_bytes);
}

// op(matrix) of one batch entry, packed and column-major.
std::vector<float> unpacked(const Matrix& matrix, cublasOperation_t op, int64_t entry, bool tf32) {
  std::vector<float> values(matrix.rows * matrix.columns);
  for (int64_t column = 0; column < matrix.columns; ++column) {
    for (int64_t row = 0; row < matrix.rows; ++row) {
      const float value =
          load(matrix.type, matrix.data, entry * matrix.stride + column * matrix.leading + row);
      values[op == CUBLAS_OP_N ? column * matrix.rows + row : row * matrix.columns + column] =
          tf32 ? rounded_to_tf32(value) : value;
    }
  }
  return values;
}

// The hot loop touches only this file's own vectors, so it can do without the sanitizers.
[[gnu::no_sanitize("address", "undefined"), gnu::noinline]] void multiply_column(float* sums, const float* a,
                                                                                 const float* b, int64_t m,
                                                                                 int64_t k) {
  for (int64_t i = 0; i < k; ++i) {
    const float factor = b[i];
#pragma omp simd
    for (int64_t row = 0; row < m; ++row) sums[row] += a[i * m + row] * factor;
  }
}

void multiply(const Product& product, float alpha, float beta, bool tf32) {
  const Matrix& c = product.c;
  const Matrix& d = product.d;
  const int64_t k = columns_of(product.a, product.op_a);
  for (int64_t entry = 0; entry < d.batch; ++entry) {
    const std::vector<float> a = unpacked(product.a, product.op_a, entry, tf32);
    const std::vector<float> b = unpacked(product.b, product.op_b, entry, tf32);
    std::vector<float> sums(d.rows * d.columns);
    for (int64_t column = 0; column < d.columns; ++column) {
      multiply_column(sums.data() + column * d.rows, a.data(), b.data() + column * k, d.rows, k);
      for (int64_t row = 0; row < d.rows; ++row) {
        float value = alpha * sums[column * d.rows + row];
        // cuBLAS, cublasGemmEx: "If beta == 0, C does not have to be a valid input."
        if (beta != 0) value += beta * load(c.type, c.data, entry * c.stride + column * c.leading + row);
        if (product.bias != nullptr) value += load(d.type, product.bias, row);
        store(d.type, const_cast<void*>(d.data), entry * d.stride + column * d.leading + row, value);
      }
    }
  }
}

void run_product(const Product& product, float alpha, float beta, bool tf32) {
  std::string precision = tf32 ? "tf32" : "fp32";
  if (product.a.type != CUDA_R_32F) precision = product.a.type == CUDA_R_16F ? "fp16" : "bf16";
  if (is_fp8(product.a.type)) precision = "fp8";
  for (const void* scale : {product.fp8.a_scale, product.fp8.b_scale}) {
    if (scale != nullptr) alpha *= load(CUDA_R_32F, scale, 0);
  }
  const std::size_t count = ++device().products_run[precision];
  const auto strikes = [&](const std::optional<ProductFault>& fault) {
    return fault && fault->precision == precision && count >= fault->nth;
  };
  if (strikes(faults().sticky)) {
    device().sticky_error = cudaErrorIllegalAddress;
    return;
  }
  // Only its start, since 32 MiB for every product would be most of a test's time.
  poison(product.workspace, std::min<std::size_t>(product.workspace_bytes, 1 << 16));
  multiply(product, strikes(faults().wrong_gemm) ? 1.5F * alpha : alpha, beta, tf32);
}

// cuBLAS, cublasLtMatmul: the requirements and the table of types for FP8, as they stand for Ada and Hopper.
void require_valid_fp8(const Product& product) {
  const auto supported = [](bool holds, const char* mistake) {
    require(holds, CUBLAS_STATUS_NOT_SUPPORTED, mistake);
  };
  const Matrix& a = product.a;
  const Matrix& b = product.b;
  supported(card().capability >= 89, "FP8 below compute capability 8.9");
  supported(is_fp8(a.type) && is_fp8(b.type) && (a.type == CUDA_R_8F_E4M3 || b.type == CUDA_R_8F_E4M3),
            "FP8 with another type, or E5M2 with E5M2");
  supported(product.compute == CUBLAS_COMPUTE_32F && product.c.type == product.d.type,
            "types that do not go together");
  supported(product.op_a == CUBLAS_OP_T && product.op_b == CUBLAS_OP_N, "FP8 that is not TN");
  for (const Matrix* matrix : {&a, &b, &product.d}) {
    const auto bytes = static_cast<int64_t>(element_bytes(matrix->type));
    supported(matrix->rows * bytes % 16 == 0 && matrix->leading * bytes % 16 == 0,
              "FP8 with a size that is no multiple of 16 bytes");
  }
  require_simulated(!is_fp8(product.d.type) && (product.bias == nullptr || product.d.type != CUDA_R_32F),
                    "an FP8 result, or a bias on an FP32 one");
}

}  // namespace

bool rounds_to_tf32(const Product& product) {
  return product.compute == CUBLAS_COMPUTE_32F_FAST_TF32 && tf32_available();
}

// cuBLAS, cublasGemmEx and cublasLtMatmul: their tables of types and of return values.
void require_valid(const Product& product) {
  const auto& [compute, op_a, op_b, a, b, c, d, bias, workspace, workspace_bytes, fp8] = product;
  require_simulated(compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_PEDANTIC ||
                        compute == CUBLAS_COMPUTE_32F_FAST_TF32,
                    "this compute type");
  for (const Matrix* matrix : {&a, &b, &c, &d}) {
    require(matrix->rows >= 0 && matrix->columns >= 0 && matrix->batch >= 0 && matrix->stride >= 0,
            CUBLAS_STATUS_INVALID_VALUE, "a negative size");
    require(matrix->leading >= std::max<int64_t>(1, matrix->rows), CUBLAS_STATUS_INVALID_VALUE,
            "a leading dimension below the number of rows");
    require(matrix->batch == d.batch, CUBLAS_STATUS_INVALID_VALUE, "batch counts that differ");
  }
  require(rows_of(a, op_a) == d.rows && columns_of(b, op_b) == d.columns &&
              columns_of(a, op_a) == rows_of(b, op_b) && c.rows == d.rows && c.columns == d.columns,
          CUBLAS_STATUS_INVALID_VALUE, "shapes that do not multiply");
  // cuBLAS, cublasGemmStridedBatchedEx: "C[i] matrices must not overlap".
  require(d.batch <= 1 || d.stride >= d.rows * d.columns, CUBLAS_STATUS_INVALID_VALUE,
          "outputs that overlap");
  if (is_fp8(a.type) || is_fp8(b.type)) return require_valid_fp8(product);
  // cublasLt.h, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER.
  require(fp8.a_scale == nullptr && fp8.b_scale == nullptr, CUBLAS_STATUS_INVALID_VALUE,
          "a scale for a type that has none");
  require(a.type == b.type && c.type == d.type && (d.type == a.type || d.type == CUDA_R_32F) &&
              (compute != CUBLAS_COMPUTE_32F_FAST_TF32 || a.type == CUDA_R_32F),
          CUBLAS_STATUS_NOT_SUPPORTED, "types that do not go together");
  // Programming guide, "Alternate Floating Point".
  require(a.type != CUDA_R_16BF || card().capability >= 80, CUBLAS_STATUS_NOT_SUPPORTED,
          "BF16 below compute capability 8.0");
}

void enqueue_product(cudaStream_t stream, const Product& product, const void* alpha, const void* beta) {
  require_valid(product);
  // cuBLAS, "Scalar Parameters", and the same tables: on the host by default, and floats for FP32 sums.
  require(alpha != nullptr && beta != nullptr && !is_device_range(alpha, 1) && !is_device_range(beta, 1),
          CUBLAS_STATUS_INVALID_VALUE, "alpha or beta is not on the host");
  const float alpha_value = *static_cast<const float*>(alpha);
  const float beta_value = *static_cast<const float*>(beta);
  const Matrix& d = product.d;
  // cuBLAS, cublasSetWorkspace and cublasLtMatmul.
  require(
      is_device_range(product.workspace, product.workspace_bytes) && is_aligned_to(product.workspace, 256),
      CUBLAS_STATUS_INVALID_VALUE, "a workspace outside device memory, or not aligned to 256 bytes");
  const Matrix bias{d.type, product.bias != nullptr ? d.rows : 0, 1, d.rows, 1, 0, product.bias};
  for (const Matrix* matrix : {&product.a, &product.b, &bias, &d}) {
    require_on_device(*matrix);
    // Not documented, but tiles are written while others are still being read.
    require(!overlap(matrix->data, span_bytes(*matrix), product.workspace, product.workspace_bytes) &&
                (matrix == &d || !overlap(matrix->data, span_bytes(*matrix), d.data, span_bytes(d))),
            CUBLAS_STATUS_INVALID_VALUE, "an output or a workspace that overlaps an operand");
  }
  for (const void* scale : {product.fp8.a_scale, product.fp8.b_scale}) {
    if (scale != nullptr) require_on_device({CUDA_R_32F, 1, 1, 1, 1, 0, scale});
  }
  if (beta_value != 0) require_on_device(product.c);
  ++device().counters.library_calls;
  const char* name = matmul_kernel(product.a.type, rounds_to_tf32(product));
  enqueue(stream, {"cuLaunchKernel", Traced::Kind::kernel, name},
          [product, alpha_value, beta_value, tf32 = rounds_to_tf32(product)] {
            run_product(product, alpha_value, beta_value, tf32);
          });
}

}  // namespace ampbench::simulated
