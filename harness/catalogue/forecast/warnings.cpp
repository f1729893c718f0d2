#include "harness/catalogue/forecast/warnings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/core/text.h"

namespace ampbench::forecast {
namespace {

double input_delay_ms(const StepTime& time) {
  return time.step_ms - combined(time.gpu_ms, time.cpu_ms, {}).step_ms;
}

std::optional<Finding> input_warning(const StepTime& time, const OwnTime& own) {
  const double ms = input_delay_ms(time) - own.fixed_ms;
  if (ms < 0.15 * time.step_ms) return std::nullopt;
  return Finding{
      .cause = "input-bound",
      .evidence = fmt::format("at the pace that your data loads now, the GPU would wait {} of each step, and "
                              "no precision shortens that",
                              share_text(ms, time.step_ms)),
      .advice = "give the DataLoader more workers, and rent enough CPU cores for them",
      .ms = ms};
}

std::optional<Finding> launch_warning(const Step& step, const StepTime& time) {
  if (time.cpu_ms < 0.8 * time.gpu_ms || 2 * input_delay_ms(time) > time.step_ms) return std::nullopt;
  double calls = 0;
  for (const Work& work : step.work) calls += work.count;
  return Finding{
      .cause = "launch-bound",
      .evidence = fmt::format("the CPU needs about {} ms for a step's {} operations, and the GPU {} ms. "
                              "Faster kernels then gain little or nothing, and autocast's casts add launches",
                              milliseconds_text(time.cpu_ms), with_commas(std::llround(calls)),
                              milliseconds_text(time.gpu_ms)),
      .advice = "raise the batch size, or launch less with CUDA graphs",
      .ms = std::max(0.0, time.step_ms - input_delay_ms(time) - time.gpu_ms),
      .code = "model = torch.compile(model, mode=\"reduce-overhead\")"};
}

std::optional<Finding> cliff_warning(const Card& card, const Step& step, const StepTime& time,
                                     const std::string& measuring) {
  std::set<std::string> kinds;
  double ms = 0;
  for (const Work& work : step.work) {
    const auto* op = std::get_if<Conv>(&work.kernel);
    if (op == nullptr || (op->groups == 1 && op->dimensions < 3)) continue;
    kinds.insert(op->dimensions >= 3 ? "3-D" : (op->is_depthwise() ? "depthwise" : "grouped"));
    ms += work_ms(card, work);
  }
  if (kinds.empty()) return std::nullopt;
  return Finding{
      "slow-kernel",
      fmt::format(
          "{} convolutions are {:.0f}% of the forecast GPU time. For some of their shapes cuDNN has only a "
          "kernel that is several times slower, in one precision or layout, and no forecast can see which",
          join({kinds.begin(), kinds.end()}, " and "), 100 * ms / time.gpu_ms),
      fmt::format("measure them on the card before you commit to it: {}", measuring)};
}

// Pads the kernel's sizes to what tensor cores load best, and notes those that it changed.
void pad_kernel(Kernel& kernel, Number type, std::set<double>& sizes) {
  const auto pad = [&](double& size) {
    if (first_misaligned({size}, type) == 0) return;
    sizes.insert(size);
    size = std::ceil(size / 8) * 8;
  };
  if (auto* matmul = std::get_if<Matmul>(&kernel); matmul != nullptr && matmul->misaligned > 0) {
    sizes.insert(std::exchange(matmul->misaligned, 0));
  } else if (auto* rnn = std::get_if<Recurrence>(&kernel)) {
    pad(rnn->hidden);
  } else if (auto* op = std::get_if<Conv>(&kernel); op != nullptr && op->groups == 1) {
    if (op->in_channels > 4) pad(op->in_channels);  // Nobody can pad an image's three.
    pad(op->out_channels);
  }
}

std::optional<Finding> padding_advice(const Card& card, const Step& step, const StepTime& time) {
  std::set<double> sizes;
  double saved_ms = 0;
  for (const Work& work : step.work) {
    if (!card.has_tensor_cores(work.type) || std::holds_alternative<Stream>(work.kernel)) continue;
    Work padded = work;
    pad_kernel(padded.kernel, work.type, sizes);
    saved_ms += work_ms(card, work) - work_ms(card, padded);
  }
  const double padded_ms = combined(time.gpu_ms - saved_ms, time.cpu_ms, step.own).step_ms;
  if (padded_ms > 0.98 * time.step_ms) return std::nullopt;
  std::vector<std::string> changes;
  for (auto size = sizes.rbegin(); size != sizes.rend() && changes.size() < 6; ++size)
    changes.push_back(fmt::format("{:.0f} to {:.0f}", *size, std::ceil(*size / 8) * 8));
  return Finding{
      .cause = "misaligned",
      .evidence = fmt::format("sizes that are no multiple of 8 get slower tensor-core kernels. Padded, the "
                              "step would take about {} ms instead of {}",
                              milliseconds_text(padded_ms), milliseconds_text(time.step_ms)),
      .advice = "pad " + join(changes, ", "),
      .ms = time.step_ms - padded_ms};
}

}  // namespace

std::string limit_of(const StepTime& time, const OwnTime& own) {
  if (2 * (input_delay_ms(time) - own.fixed_ms) > time.step_ms) return "input";
  return time.cpu_ms < 0.8 * time.gpu_ms ? "gpu" : "cpu";
}

std::vector<Finding> warnings_about(const Card& card, const Step& step, const StepTime& time,
                                    const std::string& measuring) {
  std::vector<Finding> findings;
  for (const auto& finding : {input_warning(time, step.own), launch_warning(step, time),
                              cliff_warning(card, step, time, measuring), padding_advice(card, step, time)}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

}  // namespace ampbench::forecast
