#include "harness/backend/cuda/cudnn/descriptors.h"

#include "harness/core/error.h"

namespace ampbench::cuda {
namespace {

std::string status_text(cudnnStatus_t status) {
  const std::string detail = last_cudnn_error();
  return detail.empty() ? cudnnGetErrorString(status)
                        : fmt::format("{} ({})", cudnnGetErrorString(status), detail);
}

[[noreturn]] void fail_cudnn(cudnnStatus_t status, const char* doing) {
  const std::string text = status_text(status);
  throw_if_device_lost();
  if (is_allocation_failure(status)) fail(cudaErrorMemoryAllocation, doing);
  if (is_refusal(status)) throw Unsupported("cuDNN refused while {}: {}", doing, text);
  throw Error("{} failed: {}", doing, text);
}

}  // namespace

cudnnDataType_t cudnn_type(DType type) {
  switch (type) {
    case DType::f32:
      return CUDNN_DATA_FLOAT;
    case DType::f16:
      return CUDNN_DATA_HALF;
    case DType::bf16:
      return CUDNN_DATA_BFLOAT16;
    case DType::i32:
    case DType::u8:
    case DType::e4m3:
    case DType::e5m2:
      break;
  }
  refuse_type(type, "cuDNN");
}

Owned<cudnnTensorDescriptor_t> tensor_descriptor(DType type, const Shape& shape, const Shape& strides) {
  auto descriptor =
      make_owned("describing a tensor", cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  const std::vector<int> extents(shape.begin(), shape.end());
  const std::vector<int> steps(strides.begin(), strides.end());
  check(cudnnSetTensorNdDescriptor(descriptor.get(), cudnn_type(type), static_cast<int>(extents.size()),
                                   extents.data(), steps.data()),
        "describing a tensor");
  return descriptor;
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t created = nullptr;
  check(cudnnBackendCreateDescriptor(type, &created), "creating a cuDNN descriptor");
  handle_ = {created, cudnnBackendDestroyDescriptor};
}

Descriptor& Descriptor::set_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                  std::size_t count, const void* values) {
  check(cudnnBackendSetAttribute(get(), name, type, static_cast<std::int64_t>(count), values),
        "setting a cuDNN attribute");
  return *this;
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, const Shape& integers) {
  return set_array(name, CUDNN_TYPE_INT64, integers.size(), integers.data());
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, const Descriptor& other) {
  kept_.push_back(std::make_shared<const Descriptor>(other));
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.get());
}

Descriptor& Descriptor::finalize(const char* doing) {
  check(cudnnBackendFinalize(get()), doing);
  return *this;
}

bool Descriptor::try_finalize() { return cudnnBackendFinalize(get()) == CUDNN_STATUS_SUCCESS; }

Index Descriptor::get_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, Index room,
                            void* values) const {
  std::int64_t count = 0;
  check(cudnnBackendGetAttribute(get(), name, type, room, &count, values), "reading a cuDNN attribute");
  return room > 0 ? std::min(count, room) : count;
}

Index Descriptor::integer(cudnnBackendAttributeName_t name) const {
  std::int64_t value = 0;
  get_array(name, CUDNN_TYPE_INT64, 1, &value);
  return value;
}

// cuDNN fills in descriptors that the caller has made.
std::vector<Descriptor> Descriptor::children(cudnnBackendAttributeName_t name,
                                             cudnnBackendDescriptorType_t type, Index most) const {
  const auto parent = std::make_shared<const Descriptor>(*this);
  std::vector<Descriptor> made;
  std::vector<cudnnBackendDescriptor_t> handles;
  while (std::ssize(made) < most) {
    handles.push_back(made.emplace_back(type).get());
    made.back().kept_.push_back(parent);
  }
  if (most > 0)
    made.erase(made.begin() + get_array(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, handles.data()),
               made.end());
  return made;
}

}  // namespace ampbench::cuda

void check(cudnnStatus_t status, const char* doing) {
  if (status != CUDNN_STATUS_SUCCESS) ampbench::cuda::fail_cudnn(status, doing);
}
