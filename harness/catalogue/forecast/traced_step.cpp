#include "harness/catalogue/forecast/traced_step.h"

#include <algorithm>

#include "harness/catalogue/forecast/step_time.h"
#include "harness/catalogue/steps/call.h"
#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/timeline/inputs.h"

namespace ampbench::forecast {
namespace {

using timeline::Analysis;
using timeline::Arithmetic;
using timeline::Operation;
using timeline::Role;

bool name_holds(const std::string& name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

bool ran_in_16_bits(const Analysis& analysis) {
  return std::ranges::any_of(analysis.operations, [](const Operation& operation) {
    return operation.role == Role::matmul && is_16_bit(operation.type);
  });
}

bool is_autocast(Precision precision) {
  return precision != Precision::as_is && autocast_type(precision) != DType::f32;
}

// Autocast runs these in FP32.
bool stays_in_fp32(const Operation& operation) {
  return (operation.phase != Phase::forward && operation.phase != Phase::backward) ||
         name_holds(operation.name, {"layer_norm", "group_norm", "rms_norm", "softmax", "loss", "::pow",
                                     "::exp", "::log", "::rsqrt", "embedding", "upsample"});
}

std::string type_in(const Operation& operation, Precision precision, bool keeps_types) {
  if (keeps_types && !is_16_bit(operation.type)) return "float32";
  if (precision == Precision::as_is) return operation.type == Arithmetic::fp16 ? "float16" : "bfloat16";
  if (!is_autocast(precision) || (!keeps_types && stays_in_fp32(operation))) return "float32";
  return precision == Precision::fp16 ? "float16" : "bfloat16";
}

// Before PyTorch 2.1, a trace has no strides or padding. Backward's shapes give the output's size.
Shape convolution_output(const Analysis& analysis, const Shape& x, const Shape& w) {
  for (const Operation& other : analysis.operations) {
    if (!other.name.ends_with("convolution_backward")) continue;
    const std::vector<Shape> shapes = timeline::numbers_by_input(other.shapes);
    const std::size_t input = other.name == "aten::convolution_backward" ? 1 : 0;
    if (shapes.size() > 2 && shapes[input] == x && shapes[2] == w) return shapes[1 - input];
  }
  return {};
}

Call call_of(const Analysis& analysis, const Operation& operation, const std::string& type, Layout layout) {
  Call call{.name = operation.name.substr(operation.name.starts_with("aten::") ? 6 : 0),
            .phase = operation.phase,
            .count = operation.calls};
  const std::vector<Shape> values = timeline::numbers_by_input(operation.values);
  for (const Shape& shape : timeline::numbers_by_input(operation.shapes)) {
    const std::size_t place = call.inputs.size();
    Argument& input = call.inputs.emplace_back(Argument{.type = shape.empty() ? "" : type, .shape = shape});
    if (place < values.size()) input.values = values[place];
    if (layout == Layout::channels_last && shape.size() == 4 &&
        name_holds(call.name, {"convolution", "batch_norm"}))
      input.strides = {2, 1, 2, 2};
  }
  if (call.name == "cudnn_convolution_backward" && call.inputs.size() > 2) {
    call.name = "convolution_backward";
    call.inputs = {call.inputs[1], call.inputs[0], call.inputs[2]};
  } else if (call.name == "convolution" && call.inputs.size() > 3 && call.inputs[3].values.empty()) {
    const Shape output = convolution_output(analysis, call.inputs[0].shape, call.inputs[1].shape);
    if (!output.empty()) call.outputs.push_back({.type = type, .shape = output});
  }
  return call;
}

std::optional<GpuModel> listed_source(const Analysis& analysis) {
  if (!analysis.gpu) return std::nullopt;
  const GpuModel gpu = gpu_named(analysis.gpu->name, analysis.gpu->capability);
  return gpu.listed ? std::optional(gpu) : std::nullopt;
}

// On a card that we know, a kernel's time says how much it moves better than its inputs' shapes do, and it
// says so for compiled and custom kernels too.
Work measured_work(const GpuModel& source, const Operation& operation, Work work, double size_ratio) {
  const Card card(source);
  const Family family = work.known ? std::get<Stream>(work.kernel).family : Family::elementwise;
  const double element_bytes = is_16_bit(operation.type) ? 4 : 8;  // Read once, and written once.
  const double us = std::max(0.0, 1000 * operation.ms / operation.calls - card.fit.kernel_us);
  Stream stream{family, us * card.bytes_rate, us * card.bytes_rate / element_bytes};
  for (int refinement = 0; refinement < 3 && us > 0; ++refinement) {
    const double ratio = us / std::max(1e-9, time_us(card, stream, work.type) - card.fit.kernel_us);
    stream = {family, stream.bytes * ratio, stream.elements * ratio};
  }
  stream.bytes *= size_ratio;
  work.kernel = stream;
  return work;
}

// An input may be a view, a list, or a table that is hardly read. None moves more than its device could in
// its time.
std::vector<Work> bounded_by_time(Work work, const Operation& operation, bool on_gpu) {
  auto& stream = std::get<Stream>(work.kernel);
  if (stream.bytes <= 0 || (!work.known && !on_gpu)) return {};
  const double most_bytes = operation.ms / operation.calls * (on_gpu ? 5e9 : 1e8);
  const double share = std::min(1.0, most_bytes / stream.bytes);
  stream = {stream.family, stream.bytes * share, stream.elements * share, stream.rows * share};
  return {work};
}

Work cast_work(double elements, double count, Phase phase) {
  return {.name = "_to_copy",
          .kernel = Stream{Family::cast, 6 * elements, elements},
          .phase = phase,
          .count = count};
}

OwnTime own_time(const Analysis& analysis, Layout layout) {
  const timeline::StepProfile& profile = analysis.profile;
  const auto input = profile.phases.find(Phase::input);
  const double input_ms = input != profile.phases.end() ? input->second.host_ms : 0;
  // With no GPU, the CPU's time went to the operations themselves.
  if (!analysis.gpu) return {.input_wait_ms = input_ms};
  Step as_traced;
  for (const Operation& operation : analysis.operations) {
    for (const Work& work : traced_work(analysis, operation, Precision::as_is, layout))
      as_traced.work.push_back(work);
  }
  // A CPU that runs ahead blocks in its launches, so its time counts only as far as the GPU really waited for
  // it.
  const double starved_ms = profile.of(timeline::IdleCause::host);
  double cpu_ms = std::max(0.0, profile.step.host_ms - input_ms);
  if (starved_ms < 0.1 * profile.step_ms) cpu_ms = std::min(cpu_ms, launching_ms(as_traced));
  OwnTime own{.extra_cpu_ms = cpu_ms - launching_ms(as_traced),
              .input_wait_ms = profile.of(timeline::IdleCause::input)};
  const double kernel_ms =
      std::min(profile.busy_ms, profile.step.kernel_ms - profile.of(timeline::KernelClass::communication));
  own.fixed_ms = std::max(0.0, profile.step_ms - combined(std::max(0.0, kernel_ms), cpu_ms, own).step_ms);
  return own;
}

}  // namespace

std::vector<Work> traced_work(const Analysis& analysis, const Operation& operation, Precision precision,
                              Layout layout) {
  const bool was_16 = ran_in_16_bits(analysis);
  const bool keeps_types = precision == Precision::as_is || (was_16 && is_autocast(precision));
  if (operation.calls <= 0 || operation.role == Role::item || operation.phase == Phase::input ||
      name_holds(operation.name, {"nccl", "record_param_comms", "c10d::"}))
    return {};
  if (was_16 && !keeps_types && (operation.role == Role::cast || operation.phase == Phase::scaler)) return {};
  const Call call = call_of(analysis, operation, type_in(operation, precision, keeps_types), layout);
  if (precision == Precision::as_is && operation.type == Arithmetic::fp32)
    precision = operation.tensor_core_ms > 0 ? Precision::tf32 : Precision::fp32;
  if (std::vector<Work> heavy = heavy_work(call, precision); !heavy.empty()) return heavy;
  Work work = streaming_work(call);
  // What is left of these, once the matmul and the casts are taken out, is copies and bias.
  work.known =
      work.known || name_holds(call.name, {"linear", "matmul", "einsum", "conv1d", "conv2d", "conv3d"});
  const std::optional<GpuModel> source = listed_source(analysis);
  if (!source) return bounded_by_time(work, operation, analysis.gpu.has_value());
  const bool has_type = operation.type == Arithmetic::fp32 || is_16_bit(operation.type);
  const double size_ratio =
      has_type ? bytes_of(Argument{.type = type_in(operation, precision, keeps_types)}.number()) /
                     (is_16_bit(operation.type) ? 2 : 4)
               : 1;
  return {measured_work(*source, operation, work, size_ratio)};
}

std::vector<Work> added_by_autocast(const Analysis& analysis, Precision precision) {
  if (!is_autocast(precision) || ran_in_16_bits(analysis)) return {};
  const bool trains = std::ranges::count(analysis.operations, Phase::backward, &Operation::phase) > 0;
  Step added;
  double weights = 0;
  const auto cast = [&](double elements, double count) {
    added.work.push_back(cast_work(elements, count, Phase::forward));
    if (trains) added.work.push_back(cast_work(elements, count, Phase::backward));
  };
  for (const Operation& operation : analysis.operations) {
    if (operation.phase != Phase::forward) continue;
    const Call call = call_of(analysis, operation, "float32", Layout::contiguous);
    if (call.name == "mm" || call.name == "addmm" || call.name == "convolution") {
      const double elements = call.input(call.name == "addmm" ? 2 : 1).elements();
      weights += elements * call.count;
      cast(elements, call.count);
      if (call.name == "addmm") cast(call.input(0).elements(), call.count);
    } else if (name_holds(call.name, {"layer_norm", "group_norm", "rms_norm", "softmax"})) {
      cast(call.input(0).elements(), call.count);  // Its FP32 result, for the matmul after it.
    }
  }
  if (trains && precision == Precision::fp16) add_loss_scaler(added, weights);
  return added.work;
}

bool has_convolutions(const Analysis& analysis) {
  return std::ranges::any_of(analysis.operations, [](const Operation& operation) {
    return name_holds(operation.name, {"convolution"});
  });
}

// In the other layout, tensor cores need cuDNN's transposes.
Layout traced_layout(const Analysis& analysis) {
  const auto runs = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(
        analysis.kernels, [&](const timeline::Kernel& kernel) { return name_holds(kernel.name, parts); });
  };
  const bool channels_last =
      runs({"channels_last", "nhwc_batch_norm", "batchnorm_fwtr_nhwc", "max_pool_forward_nhwc"}) ||
      (runs({"nhwc"}) && !runs({"nchwToNhwc"}));
  return channels_last ? Layout::channels_last : Layout::contiguous;
}

Step traced_step(const Analysis& analysis, Precision precision, Layout layout) {
  if (!analysis.has_shapes)
    throw InputError("the trace has no shapes; record it with torch.profiler.profile(record_shapes=True)");
  Step step{.work = added_by_autocast(analysis, precision),
            .own = own_time(analysis, traced_layout(analysis))};
  double in_operations_ms = 0;
  for (const Operation& operation : analysis.operations) {
    for (const Work& work : traced_work(analysis, operation, precision, layout)) step.work.push_back(work);
    in_operations_ms += operation.ms;
  }
  if (std::ranges::none_of(step.work, [](const Work& work) { return flops_of(work.kernel) > 0; }))
    throw InputError(
        "the trace has no matmul, convolution or attention with shapes; record one that has, without "
        "torch.compile or CUDA graphs");
  const double outside_ms = analysis.profile.step.kernel_ms - in_operations_ms -
                            analysis.profile.of(timeline::KernelClass::communication);
  if (const auto source = listed_source(analysis);
      source && outside_ms > 0.01 * analysis.profile.step.kernel_ms) {
    step.work.push_back(measured_work(*source, {.calls = 1, .ms = outside_ms},
                                      {.name = "kernels outside any operation", .known = false}, 1));
  }
  step.notes.emplace_back(
      "A trace has no memory figures, and does not say which tensor feeds which operation, so autocast's "
      "casts are estimated. `plan -- python train.py` has both.");
  if (analysis.gpu)
    step.notes.emplace_back(
        "CPU time and waits for input are the trace's. The profiler adds to the CPU's time, so a CPU-bound "
        "step may be faster without it.");
  if (step.own.fixed_ms > 0.05 * analysis.profile.step_ms) {
    step.notes.push_back(fmt::format(
        "{} of the traced step goes to copies, communication and syncs, and is carried over unchanged.",
        share_text(step.own.fixed_ms, analysis.profile.step_ms)));
  }
  if (analysis.steps.empty())
    step.notes.emplace_back("No step was found in the trace, so the figures are for all of it.");
  return step;
}

}  // namespace ampbench::forecast
