#include "tools/ampbench/runner/supervisor.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include <set>

#include "harness/core/interrupt.h"
#include "harness/core/text.h"
#include "harness/findings/from_run.h"
#include "harness/results/baselines.h"
#include "reports/summary.h"
#include "tools/ampbench/runner/worker.h"

namespace ampbench {
namespace {

std::string death_text(int status) {
  if (!WIFSIGNALED(status))
    return fmt::format("the worker ended with exit code {}; its own message is above", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL)
    return "the worker was killed, most likely for want of host memory; lower --batch or --size";
  return fmt::format("the worker crashed ({}); run `ampbench selftest` and report it",
                     strsignal(WTERMSIG(status)));
}

class JobSupervisor {
 public:
  // What `cases` holds already is not measured again, unless it failed.
  JobSupervisor(Job job, std::string prefix, std::vector<CaseResult>& cases, std::function<void()> on_change)
      : job_(std::move(job)),
        prefix_(std::move(prefix)),
        cases_(cases),
        on_change_(std::move(on_change)),
        first_case_(std::ranges::find_if(cases, [&](const CaseResult& result) { return is_ours(result); }) -
                    cases.begin()) {
    for (const CaseResult& result : cases) {
      const auto spec = std::ranges::find(job_.cases, result.spec);
      if (spec != job_.cases.end() && result.status != Status::failed)
        keep(spec - job_.cases.begin(), result);
    }
    finished_at_start_ = finished_.size();
  }

  // False if it was interrupted first.
  bool run() {
    while (!job_.wanted.empty() && !interrupt_requested()) run_worker();
    return job_.wanted.empty();
  }

 private:
  void say(const std::string& text) const { fmt::print(stderr, "{}\n", printable(prefix_ + text)); }

  [[nodiscard]] bool is_ours(const CaseResult& result) const {
    return result.spec.workload == job_.cases[0].workload;
  }

  // True if this worker has timed the case already, and so came back only to record it.
  [[nodiscard]] bool recording(std::optional<std::size_t> index) const {
    return index && timed_by_worker_.contains(*index);
  }

  void run_worker() {
    timed_by_worker_.clear();
    WorkerProcess worker(job_);
    std::optional<std::size_t> active;
    std::optional<std::string> error;
    while (const auto message = worker.next()) {
      if (message->working_on) active = message->working_on;
      if (message->progress) say(*message->progress);
      if (message->error) error = message->error;
      if (!message->result) continue;
      record(*std::exchange(active, std::nullopt), *message->result);
      worker.acknowledge();
    }
    const int status = worker.finish();
    if (interrupt_requested()) return;
    if (!error && status != 0) error = death_text(status);
    if (error && recording(active))
      say("warning: the timings are saved, but recording them failed: " + *error);
    if (active && !recording(active) && std::erase(job_.measured, *active) > 0)
      return;  // It was only serving as a baseline.
    if (active && error && !finished_.contains(*active)) {
      record(*active, {.spec = job_.cases[*active], .status = Status::failed, .reason = *error});
    } else if (error && finished_.size() == finished_at_start_) {
      throw Error("{}", *error);
    } else if (status != 0 && job_.wanted.empty() && !recording(active)) {
      say("warning: " + death_text(status));
    }
    finished_at_start_ = finished_.size();
  }

  void keep(std::size_t index, const CaseResult& result) {
    finished_[index] = result;
    // It is worked out again, against a twin that may only now be measured.
    if (result.search) finished_[index].search->payback_steps.reset();
    std::erase(job_.wanted, index);
    if (result.status == Status::ok && std::ranges::count(job_.measured, index) == 0)
      job_.measured.push_back(index);
  }

  void record(std::size_t index, const CaseResult& result) {
    keep(index, result);
    if (!recording(index)) {
      say(case_label(result.spec, job_.cases) + ": " +
          (result.timing ? milliseconds_text(result.timing->step_ms.median) + " ms"
                         : name_of(result.status)));
    }
    if (job_.record && result.status == Status::ok) timed_by_worker_.insert(index);
    std::vector<CaseResult> cases;
    for (const auto& entry : finished_) cases.push_back(entry.second);
    add_unpaired_speedups(cases);
    compare_with_twins(cases);
    std::erase_if(cases_, [&](const CaseResult& other) { return is_ours(other); });
    cases_.insert(cases_.begin() + first_case_, cases.begin(), cases.end());
    on_change_();
  }

  Job job_;
  std::string prefix_;
  std::vector<CaseResult>& cases_;
  std::function<void()> on_change_;
  std::ptrdiff_t first_case_;
  std::map<std::size_t, CaseResult> finished_;
  std::set<std::size_t> timed_by_worker_;
  std::size_t finished_at_start_ = 0;
};

std::function<void()> saver(Results& results, const OutputFolder& out) {
  return [&] {
    results.findings = find_causes(results);
    out.save(results);
  };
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

bool measure_yardstick(const Job& job, Results& results, const OutputFolder& out) {
  return JobSupervisor(job, "yardstick: ", results.yardstick, saver(results, out)).run();
}

bool supervise(const std::vector<Job>& jobs, Results& results, const OutputFolder& out) {
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const std::string prefix = fmt::format("[{}/{}] {}: ", i + 1, jobs.size(), jobs[i].cases[0].workload);
    if (!JobSupervisor(jobs[i], prefix, results.cases, saver(results, out)).run()) return false;
  }
  return true;
}

std::optional<std::vector<CaseResult>> measure_unsaved(const Job& job, const std::string& prefix) {
  std::vector<CaseResult> cases;
  return JobSupervisor(job, prefix, cases, [] {}).run() ? std::optional(cases) : std::nullopt;
}

}  // namespace ampbench
