#include "tools/ampbench/runner/supervisor.h"

#include <list>

#include "harness/findings/from_run.h"
#include "tools/ampbench/runner/job_supervisor.h"
#include "tools/ampbench/runner/worker.h"

namespace ampbench {
namespace {

struct NamedJob {
  const Job* job;
  std::string prefix;  // Of its lines of progress.
};

// Every job's first worker, then every job's second, and so on: a case's workers then lie far apart in time,
// and the spread between them shows how the machine drifts.
bool run_in_turns(const std::vector<NamedJob>& jobs, std::vector<CaseResult>& cases,
                  const std::function<void()>& save) {
  Checkpoints checkpoints(save);
  std::list<JobSupervisor> supervisors;
  int most_workers = 1;
  for (const auto& [job, prefix] : jobs) {
    if (!supervisors.emplace_back(*job, prefix, cases, checkpoints).measure()) return false;
    most_workers = std::max(most_workers, job->workers);
  }
  for (int worker = 2; worker <= most_workers; ++worker) {
    for (JobSupervisor& supervisor : supervisors) {
      if (!supervisor.measure_again(worker)) return false;
    }
  }
  return true;
}

WorkerMessage ask_worker(const std::string& device) {
  WorkerProcess worker({.device = device});
  const auto message = worker.next();
  const int status = worker.finish();
  if (!message) throw Error("cannot open the device: {}", death_text(status));
  if (message->error) throw InputError("{}", *message->error);
  return *message;
}

}  // namespace

std::vector<std::string> probe_all_devices() { return ask_worker(kAllDevices).devices.value(); }

Platform probe_device(const std::string& device) { return ask_worker(device).platform.value(); }

void save_with_findings(Results& results, const OutputFolder& out) {
  results.findings = find_causes(results);
  out.save(results);
}

bool measure_yardstick(const Job& job, Results& results, const OutputFolder& out) {
  return run_in_turns({{&job, "reference workload: "}}, results.yardstick,
                      [&] { save_with_findings(results, out); });
}

bool supervise(const std::vector<Job>& jobs, Results& results, const OutputFolder& out) {
  std::vector<NamedJob> named;
  for (const Job& job : jobs)
    named.push_back(
        {&job, fmt::format("[{}/{}] {}: ", named.size() + 1, jobs.size(), job.cases[0].workload)});
  return run_in_turns(named, results.cases, [&] { save_with_findings(results, out); });
}

std::optional<std::vector<CaseResult>> measure_unsaved(const Job& job, const std::string& prefix) {
  std::vector<CaseResult> cases;
  return run_in_turns({{&job, prefix}}, cases, [] {}) ? std::optional(cases) : std::nullopt;
}

}  // namespace ampbench
