#include "harness/results/results.h"

#include <algorithm>
#include <utility>

namespace ampbench {

std::vector<Results> split_by_gpu(Results results) {
  std::vector<Results> runs;
  std::vector<CaseResult> cases = std::exchange(results.cases, {});
  for (CaseResult& result : cases) {
    if (runs.empty() || (result.model && result.model->gpu != runs.back().platform.device.name))
      runs.push_back(results);
    if (result.model) runs.back().platform.device.name = result.model->gpu;
    runs.back().cases.push_back(std::move(result));
  }
  if (runs.empty()) runs.push_back(std::move(results));
  return runs;
}

bool OtherWork::crowds_the_cpu(const DeviceInfo& device) const {
  // Steps on a CPU use every core, and wait for the slowest. A GPU needs only a core or two to feed it.
  if (device.kind == "cpu") return cores >= std::max(0.3, 0.1 * of_cores);
  return cores >= std::max(0.5, of_cores - 2.0);
}

void ClockSummary::add(const ClockSample& sample) {
  sm_mhz_low = sm_mhz_high == 0 ? sample.sm_mhz : std::min(sm_mhz_low, sample.sm_mhz);
  sm_mhz_high = std::max(sm_mhz_high, sample.sm_mhz);
  memory_mhz = std::max(memory_mhz, sample.memory_mhz);
  temperature_c = std::max(temperature_c, sample.temperature_c);
  power_w = std::max(power_w, sample.power_w);
  for (const std::string& reason : sample.throttling) {
    if (std::ranges::count(throttling, reason) == 0) throttling.push_back(reason);
  }
}

}  // namespace ampbench
