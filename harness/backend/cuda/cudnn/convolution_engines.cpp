#include "harness/backend/cuda/cudnn/convolution_engines.h"

#include <algorithm>

#include "harness/core/error.h"

namespace ampbench::cuda {
namespace {

struct DirectionNames {
  cudnnBackendDescriptorType_t operation;
  cudnnBackendAttributeName_t x, w, y, convolution, alpha, beta;
};

// In the order of Direction.
constexpr std::array<DirectionNames, 3> kDirectionNames{{
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
}};

// The shape is N, C, ... in both layouts; only the strides differ. As in PyTorch, a 1-D convolution runs as a
// 2-D one of height 1.
Descriptor graph_tensor(Tensor tensor, Index id, Index alignment) {
  if (tensor.shape.size() == 3) tensor = tensor.as_image();
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, cudnn_type(tensor.type))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.shape)
      .set(CUDNN_ATTR_TENSOR_STRIDES, tensor.strides())
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, Shape{id})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, Shape{alignment})
      .finalize("describing a convolution's tensor");
}

// cuDNN infers the groups from x's and w's channels. We ask for FP32 sums, as PyTorch does; an engine that
// splits them may still add the parts in the output's type.
Descriptor convolution_window(const Window& window) {
  const auto with_height = [](Shape values, Index height) {
    if (values.size() == 1) values.insert(values.begin(), height);
    return values;
  };
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, Shape{std::ssize(with_height(window.size, 1))})
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, with_height(window.padding, 0))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, with_height(window.padding, 0))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, with_height(window.dilation, 1))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, with_height(window.stride, 1))
      .finalize("describing a convolution");
}

Descriptor convolution_graph(const CudnnTarget& target, const Convolution& op, Index alignment) {
  const DirectionNames& names = kDirectionNames.at(static_cast<std::size_t>(op.direction));
  Descriptor operation(names.operation);
  operation.set(names.x, graph_tensor(op.x, kConvolutionIds[0], alignment))
      .set(names.w, graph_tensor(op.w, kConvolutionIds[1], alignment))
      .set(names.y, graph_tensor(op.y, kConvolutionIds[2], alignment))
      .set(names.convolution, convolution_window(op.window))
      .set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F)
      .set(names.beta, CUDNN_TYPE_FLOAT, 0.0F)
      .finalize("describing a convolution");
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
  if (target.handle != nullptr) graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, target.handle);
  return graph.finalize("building a convolution's graph");
}

std::optional<Descriptor> described_device(const CudnnTarget& target) {
  if (target.handle != nullptr) return std::nullopt;
  if (!kDeviceless) throw Unsupported("planning for an absent GPU needs cuDNN 9.8 or later");
  return Descriptor(kDeviceless->descriptor)
      .set_array(kDeviceless->json, CUDNN_TYPE_CHAR, target.description.size(), target.description.data())
      .finalize("reading a GPU's description");
}

// The engine's number and its knobs, which together name a configuration.
std::string configuration_name(const Descriptor& configuration, const Descriptor& engine) {
  std::vector<std::pair<int, Index>> knobs;
  for (const Descriptor& knob : configuration.children(
           CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, CUDNN_KNOB_TYPE_COUNTS)) {
    cudnnBackendKnobType_t type{};
    knob.get_array(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, 1, &type);
    knobs.emplace_back(type, knob.integer(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE));
  }
  std::ranges::sort(knobs);
  std::string name = fmt::format("cuDNN engine {}", engine.integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  for (const auto& [type, value] : knobs) name += fmt::format(" k{}={}", type, value);
  return name;
}

bool compiles_at_run_time(const Descriptor& engine) {
  std::array<cudnnBackendBehaviorNote_t, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT> notes{};
  const Index count =
      engine.get_array(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, notes.size(), notes.data());
  return std::count(notes.begin(), notes.begin() + count, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) > 0;
}

}  // namespace

ConvolutionEngines::ConvolutionEngines(const CudnnTarget& target, const Convolution& op, EngineChoice choice)
    : target_(target),
      shape_(signature(op)),
      strict_fp32_(op.x.type == DType::f32 && op.math == Math::strict),
      choice_(std::move(choice)),
      device_(described_device(target)),
      graph_(convolution_graph(target, op, choice_.alignment)) {}

void ConvolutionEngines::ask_heuristic(cudnnBackendHeurMode_t mode) {
  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph_)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  if (kDeviceless && device_) heuristic.set(kDeviceless->in_heuristic, *device_);
  if (!heuristic.try_finalize()) return;
  try {
    const Index count =
        heuristic.get_array(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr);
    for (const Descriptor& configuration :
         heuristic.children(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, count)) {
      configurations_.push_back(configuration);
    }
  } catch (const Unsupported&) {
    // This mode has nothing; the next may.
  }
}

std::optional<Descriptor> ConvolutionEngines::finalized_plan(const Descriptor& configuration) const {
  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
  if (target_.handle != nullptr)
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, target_.handle);
  if (kDeviceless && device_) plan.set(kDeviceless->in_plan, *device_);
  return plan.try_finalize() ? std::optional(plan) : std::nullopt;
}

void ConvolutionEngines::try_to_build(const Descriptor& configuration, bool may_compile) {
  const Descriptor engine =
      configuration.children(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> notes{};
  const Index note_count = engine.get_array(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                            notes.size(), notes.data());
  const auto noted = [&](cudnnBackendNumericalNote_t note) {
    return std::count(notes.begin(), notes.begin() + note_count, note) > 0;
  };
  // TF32 is no data type here: it is FP32 on a tensor-core engine.
  const bool tensor_cores = noted(CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  if (noted(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) || (strict_fp32_ && tensor_cores)) return;
  // Its error is too large to tell from a wrong result. It serves only 5x5 filters.
  if (noted(CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13)) return;
  const std::string name = configuration_name(configuration, engine);
  if (std::ranges::count(engines_, name, &Engine::name) > 0) return;

  const bool compiled = compiles_at_run_time(engine);
  if (compiled && !may_compile) {
    passed_over_.push_back(configuration);
    return;
  }
  const auto build = [&] { return finalized_plan(configuration); };
  const std::optional<Descriptor> plan =
      compiled ? choice_.compiled->get(fmt::format("{} {} {}", shape_, choice_.alignment, name), compilation_,
                                       build)
               : build();
  if (!plan) return;
  const auto workspace = static_cast<std::size_t>(plan->integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE));
  if (workspace > choice_.workspace_limit) return;
  engines_.push_back({.plan = *plan,
                      .name = name,
                      .workspace_bytes = workspace,
                      .tensor_cores = tensor_cores,
                      .winograd = noted(CUDNN_NUMERICAL_NOTE_WINOGRAD),
                      .compiled = compiled,
                      .stands_in = engines_.empty() && !compiled && !passed_over_.empty()});
}

std::vector<Engine> ConvolutionEngines::first(std::size_t count) {
  while (engines_.size() < count && (tried_ < configurations_.size() || !modes_left_.empty())) {
    if (tried_ < configurations_.size()) {
      try_to_build(configurations_[tried_++], choice_.may_compile);
    } else {
      ask_heuristic(modes_left_.back());
      modes_left_.pop_back();
    }
  }
  for (std::size_t i = 0; engines_.empty() && i < passed_over_.size(); ++i)
    try_to_build(passed_over_[i], /*may_compile=*/true);
  if (engines_.empty()) {
    throw_if_device_lost();
    throw Unsupported("none of cuDNN's {} engines for {} suits this GPU and its free memory",
                      configurations_.size(), shape_);
  }
  return {engines_.begin(), engines_.begin() + static_cast<std::ptrdiff_t>(std::min(count, engines_.size()))};
}

}  // namespace ampbench::cuda
