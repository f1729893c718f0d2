// Like the real ones, these check an attribute's size and little else until they are used.
#include "tests/simulated_gpu/doubles/lt_descriptors.h"

#include <cstring>

#include "tests/simulated_gpu/doubles/device.h"

namespace ampbench::simulated {
namespace {

// cublasLt.h gives each attribute's type, and refuses any other size.
struct Attribute {
  const void* value;
  std::size_t bytes;

  template <class T>
  cublasStatus_t into(T& field) const {
    return library_call(CUBLAS_STATUS_INTERNAL_ERROR, [&] {
      require(value != nullptr && bytes == sizeof field, CUBLAS_STATUS_INVALID_VALUE,
              "an attribute of the wrong size");
      std::memcpy(&field, value, bytes);
    });
  }
};

cublasStatus_t unknown_attribute() {
  require_simulated(false, "this cuBLASLt attribute");
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  *layout = new LtLayout{{}, {type, static_cast<int64_t>(rows), static_cast<int64_t>(columns), leading}};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  delete static_cast<LtLayout*>(layout);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t name, const void* value,
                                                size_t bytes) {
  Matrix& matrix = static_cast<LtLayout*>(layout)->matrix;
  const Attribute attribute{value, bytes};
  if (name == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) return attribute.into(matrix.batch);
  if (name == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) return attribute.into(matrix.stride);
  return unknown_attribute();
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmul, cublasComputeType_t compute,
                                        cudaDataType_t scale_type) {
  *matmul = new LtMatmul{{}, compute, scale_type};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmul) {
  delete static_cast<LtMatmul*>(matmul);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmul,
                                              cublasLtMatmulDescAttributes_t name, const void* value,
                                              size_t bytes) {
  auto& fields = *static_cast<LtMatmul*>(matmul);
  const Attribute attribute{value, bytes};
  if (name == CUBLASLT_MATMUL_DESC_TRANSA) return attribute.into(fields.op_a);
  if (name == CUBLASLT_MATMUL_DESC_TRANSB) return attribute.into(fields.op_b);
  if (name == CUBLASLT_MATMUL_DESC_EPILOGUE) return attribute.into(fields.epilogue);
  if (name == CUBLASLT_MATMUL_DESC_BIAS_POINTER) return attribute.into(fields.bias);
  if (name == CUBLASLT_MATMUL_DESC_A_SCALE_POINTER) return attribute.into(fields.fp8.a_scale);
  if (name == CUBLASLT_MATMUL_DESC_B_SCALE_POINTER) return attribute.into(fields.fp8.b_scale);
  if (name == CUBLASLT_MATMUL_DESC_FAST_ACCUM) return attribute.into(fields.fp8.fast_accumulation);
  return unknown_attribute();
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  *preference = new LtPreference{};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  delete static_cast<LtPreference*>(preference);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t name,
                                                    const void* value, size_t bytes) {
  auto& fields = *static_cast<LtPreference*>(preference);
  const Attribute attribute{value, bytes};
  if (name == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES) return attribute.into(fields.workspace_bytes);
  if (name == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES) return attribute.into(fields.alignments[0]);
  if (name == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES) return attribute.into(fields.alignments[1]);
  if (name == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES) return attribute.into(fields.alignments[2]);
  if (name == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES) return attribute.into(fields.alignments[3]);
  return unknown_attribute();
}

}  // extern "C"
}  // namespace ampbench::simulated
