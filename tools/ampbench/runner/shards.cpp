#include "tools/ampbench/runner/shards.h"

#include <tuple>

#include "harness/core/flag_values.h"
#include "harness/subjects/engine/matrix.h"
#include "reports/json/worker_json.h"

namespace ampbench {

Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw InputError("--shard is '{}', and takes I/N, such as 1/4", text);
  const Index count = whole_value("--shard's N", text.substr(slash + 1), {1, 1e6});
  const Index index = whole_value("--shard's I", text.substr(0, slash), {1, static_cast<double>(count)});
  return {static_cast<int>(index), static_cast<int>(count)};
}

// FNV-1a, since std::hash may differ from one build to the next.
std::string sweep_digest(const std::vector<Job>& jobs) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (Job job : jobs) {
    job.device = job.source.file = "";
    for (const unsigned char byte : to_json_line(job)) hash = (hash ^ byte) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

std::vector<Job> take_shard(std::vector<Job> jobs, Shard shard) {
  std::map<std::tuple<std::string, Index, Mode, OptimizerKind>, int> groups;
  for (Job& job : jobs) {
    std::vector<std::size_t> kept;
    for (const std::size_t index : job.wanted) {
      const CaseSpec& spec = job.cases[index];
      const auto group =
          groups.try_emplace({spec.workload, spec.batch, spec.settings.mode, spec.settings.optimizer},
                             static_cast<int>(groups.size()));
      if (group.first->second % shard.count == shard.index - 1) kept.push_back(index);
    }
    job.wanted = kept;
  }
  std::erase_if(jobs, [](const Job& job) { return job.wanted.empty(); });
  return jobs;
}

Job yardstick_job(const Job& common, Size size) {
  Job job{.device = common.device,
          .source = find_workload("mlp"),
          .budget_s = std::min(common.budget_s, 2.0),
          .workers = common.workers,
          .times_yardstick = common.times_yardstick};
  job.cases = expand_cases(
      job.source, Axes{.size = size}.choose(&StepSettings::precision, {Precision::fp32, Precision::fp16}),
      /*on_gpu=*/false);
  job.want_every_case();
  return job;
}

}  // namespace ampbench
