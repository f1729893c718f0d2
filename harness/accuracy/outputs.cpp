#include "harness/accuracy/outputs.h"

#include "harness/accuracy/distances.h"
#include "harness/core/kept_layers.h"

namespace ampbench::accuracy {
namespace {

constexpr int kMostOverflowTrials = 12;
constexpr std::size_t kMostRoundingLayers = 8;

// The first to overflow, and all that FP32 shows would follow it. What reads a kept layer may come next.
std::vector<std::string> overflowing_layers(const PrecisionOutputs& outputs) {
  std::vector<std::string> names;
  for (const LayerError& layer : outputs.layers) {
    const bool too_large = layer.type == DType::f16 && layer.largest_in_fp32 > kLargestHalf;
    if (too_large || layer.name == outputs.error.first_overflow) names.push_back(layer.name);
  }
  return names;
}

// The last product first, since nothing after it averages its rounding away; then by the error that each
// adds.
std::vector<std::string> rounding_suspects(const PrecisionOutputs& outputs) {
  std::vector<std::pair<double, std::string>> gains;
  double before = 0;
  for (const LayerError& layer : outputs.layers) {
    const double error = layer.relative_error.value_or(0);
    const bool multiplies = layer.kind == "linear" || layer.kind == "conv2d" || layer.kind == "attention" ||
                            layer.kind == "gru" || layer.kind == "lstm";
    if (multiplies) gains.emplace_back(error * error - before * before, layer.name);
    before = error;
  }
  if (!gains.empty()) gains.back().first = std::numeric_limits<double>::infinity();
  std::ranges::stable_sort(gains, std::greater(), [](const auto& gain) { return gain.first; });
  std::vector<std::string> names;
  for (const auto& gain : gains) names.push_back(gain.second);
  return names;
}

}  // namespace

OutputCheck::OutputCheck(Backend& backend, const Subject& subject, OutputSink sink)
    : backend_(backend), subject_(subject), sink_(std::move(sink)) {
  fp32_ = measure(Precision::fp32, {});
}

PrecisionOutputs OutputCheck::measure(Precision precision, const std::vector<std::string>& also_kept) {
  StepSettings settings = subject_.settings(precision, Mode::infer);
  settings.keep_fp32.insert(settings.keep_fp32.end(), also_kept.begin(), also_kept.end());
  const auto trainer = place(backend_, subject_, settings);
  const Variant& variant = trainer->model().variants[0];
  const bool is_reference = precision == Precision::fp32;
  PrecisionOutputs outputs{
      .precision = precision,
      .emulated = !is_reference && !(backend_.has_own_queue() && backend_.supports(precision).native)};
  // At once, since the next layer may take over its memory.
  LayerVisitor visitor(variant, nullptr, [&](const LayerRecord& layer) {
    const Floats values = read_floats(backend_, layer.output->tensor);
    if (is_reference) wanted_layers_[layer.name] = values;
    // A layer that does nothing in FP32 may still cast, if it is kept.
    if (!wanted_layers_.contains(layer.name)) return;
    const Distance found = distance(values, wanted_layers_.at(layer.name));
    outputs.layers.push_back({layer.name, layer.kind, layer.output->tensor.type, found.max_abs,
                              found.relative, found.largest, found.largest_wanted, found.non_finite});
  });
  trainer->executable().run(variant.forward, visitor);
  const Floats output = read_floats(backend_, variant.output);
  if (is_reference) {
    wanted_output_ = output;
    classes_ = variant.output.layout == Layout::channels_last ? 0 : variant.loss.classes;
  }
  outputs.error = judge(output, outputs.layers);
  if (also_kept.empty()) deliver(precision, variant.output, output);
  return outputs;
}

void OutputCheck::deliver(Precision precision, const Tensor& output, const Floats& stored) const {
  if (!sink_) return;
  if (output.layout == Layout::contiguous) return sink_(precision, output.shape, stored);
  Floats ordered(stored.size());
  for (Index i = 0; i < std::ssize(ordered); ++i) ordered[i] = stored[output.position(i)];
  sink_(precision, output.shape, ordered);
}

OutputError OutputCheck::judge(const Floats& output, const std::vector<LayerError>& layers) const {
  const Distance found = distance(output, wanted_output_);
  OutputError error{found.max_abs, found.relative};
  const auto overflowed =
      std::ranges::find_if(layers, [](const LayerError& layer) { return layer.non_finite > 0; });
  if (overflowed != layers.end()) error.first_overflow = overflowed->name;
  if (classes_ > 1) {
    const LogitDistance logits = logit_distance(output, wanted_output_, classes_);
    error.top1_agreement = logits.top1_agreement;
    error.kl_divergence = logits.kl_divergence;
  }
  const auto& measure = classes_ > 1 ? error.kl_divergence : error.relative_error;
  error.safe =
      !error.first_overflow && measure && *measure <= (classes_ > 1 ? kHarmlessDivergence : kHarmlessError);
  return error;
}

// Nothing is advised that was not run.
std::optional<Cure> OutputCheck::find_cure(PrecisionOutputs failed) {
  std::vector<std::string> kept;
  const auto keep_and_measure = [&](const std::vector<std::string>& names) {
    const std::size_t before = kept.size();
    for (const std::string& name : names) {
      if (!is_kept(kept, name) && !is_kept(subject_.keep_fp32, name)) kept.push_back(literal_pattern(name));
    }
    if (kept.size() > before) failed = measure(failed.precision, kept);
    return kept.size() > before;
  };
  for (int trial = 0; failed.error.first_overflow; ++trial) {
    if (trial == kMostOverflowTrials || !keep_and_measure(overflowing_layers(failed))) return std::nullopt;
  }
  std::vector<std::string> suspects = rounding_suspects(failed);
  for (std::size_t count = 1; !failed.error.safe && count <= kMostRoundingLayers; count *= 2)
    keep_and_measure(
        {suspects.begin(), suspects.begin() + std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(count),
                                                                       std::ssize(suspects))});
  return failed.error.safe ? std::optional(Cure{kept, failed.error}) : std::nullopt;
}

PrecisionOutputs OutputCheck::check(Precision precision) {
  if (precision == Precision::fp32) return fp32_;
  try {
    PrecisionOutputs outputs = measure(precision, {});
    if (!outputs.error.safe && fp32_.error.safe) outputs.cure = find_cure(outputs);
    return outputs;
  } catch (const Unsupported& refusal) {
    return {.precision = precision, .status = Status::unsupported, .reason = refusal.what()};
  }
}

}  // namespace ampbench::accuracy
