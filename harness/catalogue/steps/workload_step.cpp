#include "harness/catalogue/steps/workload_step.h"

#include "harness/backend/cost.h"
#include "harness/catalogue/roofline.h"
#include "harness/subjects/engine/matrix.h"

namespace ampbench::forecast {
namespace {

double real(Index count) { return static_cast<double>(count); }

template <class T, class... Others>
constexpr bool kIsOneOf = (std::is_same_v<T, Others> || ...);

Family batch_norm_family(const BatchNorm& op) {
  if (!op.reserve) return Family::batch_norm_inference;
  return op.x.layout == Layout::channels_last ? Family::batch_norm_channels_last : Family::batch_norm;
}

template <class T>
Family engine_family(const T& op) {
  if constexpr (kIsOneOf<T, BatchNorm>) return batch_norm_family(op);
  if constexpr (kIsOneOf<T, BatchNormBackward>) return batch_norm_family(op.forward);
  if (kIsOneOf<T, Cast, Quantize>) return Family::cast;
  if (kIsOneOf<T, AddBias>) return Family::strided;
  if (kIsOneOf<T, CopyColumns>) return Family::concatenate;
  if (kIsOneOf<T, Transpose>) return Family::transpose;
  if (kIsOneOf<T, ChannelSum, WeightedSum, Amax>) return Family::reduction;
  if (kIsOneOf<T, Pooling>) return Family::pooling;
  if (kIsOneOf<T, PoolingBackward>) return Family::pooling_backward;
  if (kIsOneOf<T, LayerNorm, RmsNorm>) return Family::layer_norm;
  if (kIsOneOf<T, LayerNormBackward, RmsNormBackward>) return Family::layer_norm_backward;
  if (kIsOneOf<T, Embedding, EmbeddingBackward>) return Family::gather;
  if (kIsOneOf<T, Softmax, SoftmaxBackward, CrossEntropy, CrossEntropyBackward, Ctc>) return Family::softmax;
  return kIsOneOf<T, Unscale, ClipNorm, Pass, FusedSgd, FusedAdam> ? Family::optimizer : Family::elementwise;
}

template <class T>
Kernel kernel_of(const T& op, Number /*type*/) {
  const double bytes = cost_of(op).bytes;
  const Family family = engine_family(op);
  double elements = 0;
  const Operands operands = operands_of(op);
  for (const Tensor& tensor : operands.inputs + operands.outputs)
    elements = std::max(elements, real(tensor.elements()));
  // A list's tensors all count, and a table's rows only where they are looked up.
  return Stream{family, bytes,
                family == Family::optimizer || family == Family::gather ? bytes / 12 : elements};
}

Kernel kernel_of(const Gemm& op, Number type) {
  return Matmul{
      .batch = real(op.batch()),
      .m = real(op.m()),
      .n = real(op.n()),
      .k = real(op.k()),
      .misaligned = first_misaligned({real(op.a.shape.back()), real(op.b.shape.back()), real(op.n())}, type)};
}

Kernel kernel_of(const ScaledGemm& op, Number /*type*/) {
  return Matmul{.m = real(op.m()), .n = real(op.n()), .k = real(op.k()), .quantises = false};
}

Kernel kernel_of(const Convolution& op, Number /*type*/) {
  return Conv{.direction = op.direction,
              .batch = real(op.x.shape[0]),
              .in_channels = real(op.x.shape[1]),
              .out_channels = real(op.y.shape[1]),
              .groups = real(op.groups),
              .in_pixels = real(pixel_count(op.x.shape)),
              .out_pixels = real(pixel_count(op.y.shape)),
              .taps = real(pixel_count(op.w.shape)),
              .dimensions = static_cast<int>(op.window.size.size()),
              .channels_last = op.x.layout == Layout::channels_last};
}

Kernel kernel_of(const Rnn& op, Number /*type*/) {
  return Recurrence{.batch = real(op.x.shape[0]),
                    .steps = real(op.x.shape[1]),
                    .inputs = real(op.x.shape[2]),
                    .hidden = real(op.hidden),
                    .gates = real(op.gates())};
}

Kernel kernel_of(const RnnBackward& op, Number type) {
  Kernel kernel = kernel_of(op.forward, type);
  std::get<Recurrence>(kernel).backward = true;
  return kernel;
}

Kernel kernel_of(const ampbench::FusedAttention& op, Number /*type*/) {
  return FusedAttention{.heads = real(op.y.shape[0] * op.form.heads),
                        .queries = real(op.y.shape[1]),
                        .keys = real(op.key_steps()),
                        .head_size = real(op.head_size()),
                        .causal = op.form.causal};
}

Kernel kernel_of(const FusedAttentionBackward& op, Number type) {
  Kernel kernel = kernel_of(op.forward, type);
  std::get<FusedAttention>(kernel).backward = true;
  return kernel;
}

Work engine_work(const Op& op, Phase phase) {
  Work work{.name = op_name(op), .type = parse_name<Number>(name_of(arithmetic_of(op))), .phase = phase};
  work.kernel = std::visit([&](const auto& typed) { return kernel_of(typed, work.type); }, op);
  if (const auto* rnn = std::get_if<Rnn>(&op)) work.count = real(rnn->directions);
  if (const auto* rnn = std::get_if<RnnBackward>(&op)) work.count = real(rnn->forward.directions);
  if (const auto* pass = std::get_if<Pass>(&op))
    work.launches = list_launches(static_cast<double>(pass->x.size()));
  return work;
}

// Through the memory at this batch and at a neighbouring one.
std::vector<MemoryLine> workload_memory(const WorkloadSource& source, CaseSpec spec, double bytes) {
  const Index batch = spec.batch;
  for (const Index other : {2 * batch, batch / 2}) {
    try {
      spec.batch = std::max<Index>(other, 1);
      if (spec.batch == batch) break;
      const double other_bytes =
          static_cast<double>(planned_bytes(build_model(workload_sizes(source, spec), spec.settings)));
      const double sample_bytes = (other_bytes - bytes) / real(spec.batch - batch);
      return {{bytes - sample_bytes * real(batch), sample_bytes}};
    } catch (const InputError&) {
      continue;  // Twice the batch has a tensor too large for the engine.
    }
  }
  return {};
}

}  // namespace

Step workload_step(const WorkloadSource& source, const CaseSpec& spec) {
  const Model model = build_model(workload_sizes(source, spec), spec.settings);
  Step step{.peak_bytes = static_cast<double>(planned_bytes(model))};
  step.memory_lines = workload_memory(source, spec, *step.peak_bytes);
  for (const auto& [phase, program] : phase_programs(model)) {
    for (const Segment& segment : *program) {
      for (const Op& op : segment.ops) step.work.push_back(engine_work(op, phase));
    }
  }
  return step;
}

}  // namespace ampbench::forecast
