// The graph API is the real cuDNN's up to execution. Where it is given a handle, it gets the card's
// description instead.
#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "tests/simulated_gpu/cudnn/record.h"
#include "tests/simulated_gpu/doubles/memory.h"

namespace ampbench::simulated {
namespace {

template <class Function>
Function* real_function(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  require_simulated(found != nullptr, "a process without the real cuDNN");
  return reinterpret_cast<Function*>(found);
}

#define AMPBENCH_REAL(name) real_function<decltype(name)>(#name)
auto* const real_create = AMPBENCH_REAL(cudnnBackendCreateDescriptor);
auto* const real_destroy = AMPBENCH_REAL(cudnnBackendDestroyDescriptor);
auto* const real_set = AMPBENCH_REAL(cudnnBackendSetAttribute);
auto* const real_get = AMPBENCH_REAL(cudnnBackendGetAttribute);
auto* const real_finalize = AMPBENCH_REAL(cudnnBackendFinalize);
#undef AMPBENCH_REAL

using Records = std::map<cudnnBackendDescriptor_t, std::shared_ptr<Record>>;
Records& records = *new Records;

const std::shared_ptr<Record>& record_of(cudnnBackendDescriptor_t descriptor) {
  require_param(records.contains(descriptor), "a descriptor that is null or destroyed");
  return records.at(descriptor);
}

void describe_card(cudnnBackendDescriptor_t properties) {
  const std::string json = description_of(card());
  pass_on(real_set(properties, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(json),
                   json.data()));
}

void give_card(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name) {
  static auto& cards = *new std::map<std::string, cudnnBackendDescriptor_t>;
  cudnnBackendDescriptor_t& properties = cards[card().id];
  if (properties == nullptr) {
    pass_on(real_create(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &properties));
    describe_card(properties);
    pass_on(real_finalize(properties));
  }
  pass_on(real_set(descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, static_cast<void*>(&properties)));
}

template <class Note>
bool engine_has(cudnnBackendDescriptor_t configuration, cudnnBackendAttributeName_t name,
                cudnnBackendAttributeType_t type, Note note) {
  cudnnBackendDescriptor_t engine = nullptr;
  pass_on(real_create(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine));
  const std::shared_ptr<void> owner(engine, real_destroy);
  std::int64_t count = 0;
  pass_on(real_get(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count,
                   static_cast<void*>(&engine)));
  std::array<Note, 32> notes{};
  pass_on(real_get(engine, name, type, notes.size(), &count, notes.data()));
  return std::count(notes.begin(), notes.begin() + count, note) > 0;
}

void finalize_plan(cudnnBackendDescriptor_t descriptor, Record& plan) {
  auto* configuration = plan.one<cudnnBackendDescriptor_t>(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  if (faults().no_engine) pass_on(CUDNN_STATUS_NOT_SUPPORTED);
  if (plan.graph->has_handle) give_card(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
  pass_on(real_finalize(descriptor));
  plan.tensor_cores = engine_has(configuration, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                 CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  std::int64_t count = 0;
  pass_on(real_get(descriptor, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &count,
                   &plan.workspace_bytes));
}

std::size_t attribute_bytes(cudnnBackendAttributeType_t type) {
  if (type == CUDNN_TYPE_BOOLEAN || type == CUDNN_TYPE_CHAR) return 1;
  const bool wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE || type == CUDNN_TYPE_VOID_PTR ||
                    type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return wide ? 8 : 4;
}

// Reference, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR.
Addresses addresses_in(const Record& pack) {
  const auto ids = pack.all<std::int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const auto pointers = pack.all<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
  Addresses addresses;
  for (std::size_t i = 0; i < std::min(ids.size(), pointers.size()); ++i) addresses[ids[i]] = pointers[i];
  require_param(addresses.size() == ids.size() && ids.size() == pointers.size(),
                "ids that repeat, or lack a pointer");
  return addresses;
}

}  // namespace

View bound_view(const Record& tensor, const Addresses& addresses) {
  require_param(addresses.contains(tensor.id()), "a tensor's id is not in the variant pack");
  View view = tensor.layout();
  view.type = element_type(tensor.one<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE));
  view.data = addresses.at(tensor.id());
  // Reference, CUDNN_BACKEND_TENSOR_DESCRIPTOR.
  if (tensor.flag(CUDNN_ATTR_TENSOR_IS_BY_VALUE)) {
    require_param(!is_device_range(view.data, 1), "a by-value tensor in device memory");
    return view;
  }
  view.require_on_device();
  require_param(is_aligned_to(view.data, tensor.one<std::int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)),
                "a tensor less aligned than its descriptor promised");
  return view;
}

extern "C" {

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t* descriptor) {
  return cudnn_call([&] {
    pass_on(real_create(type, descriptor));
    records[*descriptor] = std::make_shared<Record>(Record{type});
  });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  records.erase(descriptor);
  return real_destroy(descriptor);
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void* values) {
  return cudnn_call([&] {
    Record& record = *record_of(descriptor);
    if (type == CUDNN_TYPE_HANDLE) {
      require_handle(*static_cast<const cudnnHandle_t*>(values));
      record.has_handle = true;
      if (name == CUDNN_ATTR_DEVICEPROP_HANDLE) describe_card(descriptor);
      return;
    }
    pass_on(real_set(descriptor, name, type, count, values));
    const auto* start = static_cast<const std::byte*>(values);
    record.bytes[name].assign(start, start + count * attribute_bytes(type));
    if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) return;
    record.children[name].clear();
    for (auto* other : record.all<cudnnBackendDescriptor_t>(name)) {
      const auto& child = record_of(other);
      record.children[name].push_back(child);
      if (child->type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) record.graph = child;
      if (child->graph) record.graph = child->graph;
    }
  });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room, int64_t* count,
                                       void* values) {
  return cudnn_call([&] {
    pass_on(real_get(descriptor, name, type, room, count, values));
    if (name != CUDNN_ATTR_ENGINEHEUR_RESULTS) return;
    for (int64_t i = 0; i < std::min(room, *count); ++i)
      record_of(static_cast<cudnnBackendDescriptor_t*>(values)[i])->graph = record_of(descriptor)->graph;
  });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return cudnn_call([&] {
    Record& record = *record_of(descriptor);
    const bool for_card = record.graph && record.graph->has_handle;
    if (for_card && record.type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
      give_card(descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
    if (record.graph && record.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
      finalize_plan(descriptor, record);
    } else {
      pass_on(real_finalize(descriptor));
    }
    record.finalized = true;
  });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan_descriptor,
                                  cudnnBackendDescriptor_t pack_descriptor) {
  return cudnn_call([&] {
    const Record& plan = *record_of(plan_descriptor);
    const Record& pack = *record_of(pack_descriptor);
    require_param(plan.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR && plan.finalized &&
                      pack.type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR && pack.finalized,
                  "executing what is not a finalized plan and variant pack");
    require_simulated(plan.graph->has_handle, "executing a plan that was made from a description");
    const Space workspace{pack.one<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE),
                          static_cast<std::size_t>(plan.workspace_bytes)};
    // No rule of alignment: NVIDIA's own frontend passes a workspace aligned to only four bytes.
    require_param(is_device_range(workspace.start, workspace.bytes),
                  "a workspace that is too small, or outside device memory");
    const Addresses addresses = addresses_in(pack);
    if (is_convolution(*plan.graph)) {
      enqueue_on(handle, convolution_kernel(convolution_kind(plan)), workspace,
                 convolution_work(plan, addresses));
    } else {
      enqueue_on(handle, name_of_kernel(CudnnKernel::attention), workspace,
                 fused_work(*plan.graph, addresses));
    }
  });
}

}  // extern "C"
}  // namespace ampbench::simulated
