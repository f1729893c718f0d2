// The one file that includes NVIDIA's cudnn-frontend, which takes most of a minute to compile.
#include <cudnn_frontend.h>

#include <cmath>

#include "harness/backend/cuda/cudnn/attention.h"
#include "harness/core/error.h"

// The frontend names these for kernels of its own, which we never ask for. Weak, so that the backend loads
// where there is no NVRTC.
#pragma weak nvrtcCompileProgram
#pragma weak nvrtcCreateProgram
#pragma weak nvrtcDestroyProgram
#pragma weak nvrtcGetCUBIN
#pragma weak nvrtcGetCUBINSize
#pragma weak nvrtcGetPTX
#pragma weak nvrtcGetPTXSize
#pragma weak nvrtcGetProgramLog
#pragma weak nvrtcGetProgramLogSize
// Nor these, which runtimes before 12.8 lack. A release is built with a later one than many a PyTorch brings.
#pragma weak cudaGetDriverEntryPointByVersion
#pragma weak cudaKernelSetAttributeForDevice
#pragma weak cudaLibraryGetKernel
#pragma weak cudaLibraryLoadData
#pragma weak cudaLibraryUnload

namespace ampbench::cuda {
namespace {

namespace fe = cudnn_frontend;
using GraphTensor = fe::graph::Tensor_attributes;

// cuDNN's axes are batch, head, step and feature; the strides pick those out of the rows of `stored`.
void lay_out(GraphTensor& tensor, const FusedAttention& op, AttentionTensor id) {
  const bool is_key_or_value = id == kKey || id == kValue || id == kDKey || id == kDValue;
  const Tensor& of_queries = id == kOutput || id == kDOutput ? op.y : op.x;
  const Shape& stored = (is_key_or_value ? op.keys_and_values() : of_queries).shape;
  tensor.set_uid(id)
      .set_dim({stored[0], is_key_or_value ? op.form.kv_heads : op.form.heads, stored[1], op.head_size()})
      .set_stride({stored[1] * stored[2], op.head_size(), stored[2], 1});
}

void lay_out_statistics(GraphTensor& tensor, const FusedAttention& op) {
  const Index steps = op.y.shape[1];
  tensor.set_uid(kStatistics)
      .set_data_type(fe::DataType_t::FLOAT)
      .set_dim({op.y.shape[0], op.form.heads, steps, 1})
      .set_stride({op.form.heads * steps, steps, 1, 1});
}

void add_attention(fe::graph::Graph& graph, const FusedAttention& op, bool backward) {
  const float scale = 1 / std::sqrt(static_cast<float>(op.head_size()));
  const auto input = [&](AttentionTensor id) {
    auto tensor = graph.tensor(GraphTensor().set_name("input" + std::to_string(id)));
    lay_out(*tensor, op, id);
    return tensor;
  };
  const auto q = input(kQuery);
  const auto k = input(kKey);
  const auto v = input(kValue);
  if (!backward) {
    const bool training = static_cast<bool>(op.reserve);
    const auto [output, statistics] = graph.sdpa(q, k, v,
                                                 fe::graph::SDPA_attributes()
                                                     .set_name("attention")
                                                     .set_generate_stats(training)
                                                     .set_causal_mask(op.form.causal)
                                                     .set_attn_scale(scale));
    lay_out(output->set_output(true), op, kOutput);
    if (training) lay_out_statistics(statistics->set_output(true), op);
    return;
  }
  const auto statistics = graph.tensor(GraphTensor().set_name("statistics"));
  lay_out_statistics(*statistics, op);
  const auto [dq, dk, dv] = graph.sdpa_backward(q, k, v, input(kOutput), input(kDOutput), statistics,
                                                fe::graph::SDPA_backward_attributes()
                                                    .set_name("attention_backward")
                                                    .set_causal_mask(op.form.causal)
                                                    .set_attn_scale(scale));
  lay_out(dq->set_output(true), op, kDQuery);
  lay_out(dk->set_output(true), op, kDKey);
  lay_out(dv->set_output(true), op, kDValue);
}

// The whole message has a page for each engine that declined.
std::string short_reason(const std::string& message) {
  if (message.find("RUNTIME_PREREQUISITE_MISSING") != std::string::npos)
    return "it could not load NVRTC or the driver, with which it compiles these kernels";
  return message.substr(0, message.find('\n'));
}

fe::DataType_t frontend_type(DType type) {
  switch (type) {
    case DType::f16:
      return fe::DataType_t::HALF;
    case DType::bf16:
      return fe::DataType_t::BFLOAT16;
    case DType::f32:
    case DType::i32:
    case DType::u8:
    case DType::e4m3:
    case DType::e5m2:
      break;
  }
  refuse_type(type, "fused attention");
}

}  // namespace

AttentionGraph build_attention(const CudnnTarget& target, const FusedAttention& op, bool backward) {
  const auto require = [](fe::error_t status) {
    if (status.is_good()) return;
    throw_if_device_lost();
    throw Unsupported("cuDNN has no fused attention for this shape and GPU: {}",
                      short_reason(status.get_message()));
  };
  const auto graph = std::make_shared<fe::graph::Graph>();
  graph->set_io_data_type(frontend_type(op.x.type))
      .set_intermediate_data_type(fe::DataType_t::FLOAT)
      .set_compute_data_type(fe::DataType_t::FLOAT)
      .set_sm_version(target.capability);
  add_attention(*graph, op, backward);
  require(graph->validate());
  require(graph->build_operation_graph(target.handle));
  require(graph->create_execution_plans({fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}));
  require(graph->check_support());
  require(graph->build_plans());
  std::int64_t workspace_bytes = 0;
  require(graph->get_workspace_size(workspace_bytes));
  const auto execute = [graph](cudnnHandle_t handle, AttentionAddresses& addresses, void* workspace) {
    fe::error_t status = graph->execute(handle, addresses, workspace);
    if (status.is_good()) return;
    throw_if_device_lost();
    throw Error("running fused attention failed: {}", status.get_message());
  };
  return {execute, static_cast<std::size_t>(workspace_bytes)};
}

}  // namespace ampbench::cuda
