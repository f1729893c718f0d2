#include "harness/catalogue/forecast/intervals.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/core/text.h"

namespace ampbench::forecast {
namespace {

// The cards that the published timings were taken on.
bool was_measured(const GpuModel& gpu) {
  static const std::vector<GpuModel> measured = [] {
    std::vector<GpuModel> list;
    for (const std::string& name : split("P4,P100 PCIe,TITAN Xp,V100 SXM,V100 PCIe,T4,2080 Ti,TITAN RTX,A100 "
                                         "SXM 40GB,A100 SXM 80GB,A100 PCIe 40GB,"
                                         "A100 PCIe 80GB,A10,A40,3090,L4,L40S,4060 Ti,H100 SXM,H200 "
                                         "SXM,5090,PRO 6000 Max-Q,PRO 6000 Server",
                                         ','))
      list.push_back(find_gpu(name));
    return list;
  }();
  return std::ranges::any_of(measured, [&](const GpuModel& other) {
    return other.capability == gpu.capability && other.processors == gpu.processors &&
           other.bandwidth_gb_s == gpu.bandwidth_gb_s && other.fp16_tflops == gpu.fp16_tflops &&
           other.power_w == gpu.power_w;
  });
}

// No whole model was timed on Kepler, Maxwell, Turing without tensor cores, or Blackwell's other chips.
bool architecture_was_measured(const GpuModel& gpu) {
  const bool lacks_its_tensor_cores = gpu.capability >= 70 && !gpu.tensor_cores;
  return gpu.capability >= 60 && (gpu.capability <= 90 || gpu.capability == 120) && !lacks_its_tensor_cores;
}

// Empty where the timings hold work like it.
std::string unmeasured_kind(const Card& card, const Work& work) {
  const auto* convolution = std::get_if<Conv>(&work.kernel);
  if (!work.known) return "operations that the model does not know";
  if (std::holds_alternative<Recurrence>(work.kernel)) return "RNNs";
  if (convolution != nullptr && convolution->dimensions != 2)
    return fmt::format("{}-D convolutions", convolution->dimensions);
  if (std::holds_alternative<Stream>(work.kernel)) return "";
  if (work.type == Number::fp8 || work.type == Number::fp64)
    return work.type == Number::fp8 ? "FP8 training" : "FP64";
  return work.type == Number::bf16 && card.capability < 80 ? "BF16 before Ampere" : "";
}

Estimate around(double median, double low, double high, double widening) {
  return {median, median * std::pow(low, widening), median * std::pow(high, widening)};
}

}  // namespace

// The widenings are judgements: by their nature, no timing can check them.
Doubt doubt_about(const Card& card, const GpuModel& gpu, const Step& step) {
  Doubt doubt;
  if (!architecture_was_measured(gpu)) {
    doubt = {1.75, {"this architecture"}};
  } else if (!was_measured(gpu)) {
    doubt = {1.2, {"this card"}};
  }
  std::map<std::string, double> kind_ms;
  double all_ms = 0;
  for (const Work& work : step.work) {
    const double ms = work_ms(card, work);
    all_ms += ms;
    if (const std::string kind = unmeasured_kind(card, work); !kind.empty()) kind_ms[kind] += ms;
  }
  for (const auto& [kind, ms] : kind_ms) {
    doubt.widening += 2 * ms / all_ms;
    if (ms > 0.05 * all_ms) doubt.reasons.push_back(kind);
  }
  return doubt;
}

Estimate step_estimate(const StepTime& time, const OwnTime& own, const Doubt& doubt) {
  const Constants fit;
  const Estimate ratio = time.risks_cpu_bound()
                             ? around(1, fit.cpu_step_low, fit.cpu_step_high, doubt.widening)
                             : around(1, fit.step_low, fit.step_high, doubt.widening);
  // Another machine's CPU and disks load data at another pace.
  const auto scaled = [&](double work_ratio, double own_ratio) {
    return combined(time.gpu_ms * work_ratio, time.cpu_ms * work_ratio,
                    {.input_wait_ms = own.input_wait_ms * own_ratio,
                     .loader_ms = own.loader_ms * own_ratio,
                     .fixed_ms = own.fixed_ms * own_ratio})
        .step_ms;
  };
  return {time.step_ms, scaled(ratio.low, fit.step_low), scaled(ratio.high, fit.step_high)};
}

Estimate speedup_estimate(double median, bool risks_cpu_bound, const Doubt& doubt) {
  const Constants fit;
  return risks_cpu_bound ? around(median, fit.cpu_speedup_low, fit.cpu_speedup_high, doubt.widening)
                         : around(median, fit.speedup_low, fit.speedup_high, doubt.widening);
}

}  // namespace ampbench::forecast
