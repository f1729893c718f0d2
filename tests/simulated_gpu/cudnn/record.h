// What was set on one of the graph API's descriptors, since cuDNN does not give all of it back.
#pragma once

#include <cstring>
#include <memory>

#include "tests/simulated_gpu/cudnn/view.h"

namespace ampbench::simulated {

struct Record {
  using Name = cudnnBackendAttributeName_t;

  cudnnBackendDescriptorType_t type{};
  std::map<Name, std::vector<std::byte>> bytes;
  std::map<Name, std::vector<std::shared_ptr<const Record>>> children;
  std::shared_ptr<const Record> graph;  // Of a heuristic, an engine, a configuration or a plan.
  bool has_handle = false, finalized = false;
  bool tensor_cores = false;  // Of a plan.
  std::int64_t workspace_bytes = 0;

  template <class T>
  [[nodiscard]] std::vector<T> all(Name name) const {
    if (!bytes.contains(name)) return {};
    std::vector<T> values(bytes.at(name).size() / sizeof(T));
    std::memcpy(values.data(), bytes.at(name).data(), values.size() * sizeof(T));
    return values;
  }

  template <class T>
  [[nodiscard]] T one(Name name, T unset = {}) const {
    const std::vector<T> values = all<T>(name);
    return values.empty() ? unset : values[0];
  }

  // Alpha and beta may be floats or doubles.
  [[nodiscard]] float factor(Name name, float unset) const {
    const bool wide = bytes.contains(name) && bytes.at(name).size() == sizeof(double);
    return wide ? static_cast<float>(one<double>(name)) : one(name, unset);
  }

  [[nodiscard]] bool flag(Name name) const { return one<char>(name) != 0; }
  [[nodiscard]] const Record& child(Name name) const { return *children.at(name).at(0); }

  // Of a tensor.
  [[nodiscard]] std::int64_t id() const { return one<std::int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID); }
  [[nodiscard]] View layout() const {
    return {CUDA_R_32F, all<std::int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS),
            all<std::int64_t>(CUDNN_ATTR_TENSOR_STRIDES)};
  }
};

// A variant pack's addresses, by tensor id.
using Addresses = std::map<std::int64_t, void*>;
View bound_view(const Record& tensor, const Addresses& addresses);

bool is_convolution(const Record& graph);
ConvolutionKind convolution_kind(const Record& plan);

// Each checks the call, and returns what to queue.
Work convolution_work(const Record& plan, const Addresses& addresses);
Work fused_work(const Record& graph, const Addresses& addresses);

}  // namespace ampbench::simulated
