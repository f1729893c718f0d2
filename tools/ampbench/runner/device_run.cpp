#include "tools/ampbench/runner/device_run.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "harness/core/exit_code.h"
#include "harness/core/interrupt.h"
#include "harness/core/text.h"
#include "harness/measure/other_work.h"
#include "reports/terminal.h"
#include "tools/ampbench/runner/advise.h"
#include "tools/ampbench/runner/resume.h"
#include "tools/ampbench/runner/shards.h"
#include "tools/ampbench/runner/suite.h"
#include "tools/ampbench/runner/supervisor.h"
#include "tools/ampbench/version/version.h"

namespace ampbench {
namespace {

int exit_code(const Results& results) {
  if (!results.complete) return interrupt_requested() ? kInterrupted : kFailed;
  if (results.shard && results.cases.empty()) return kDone;
  const auto count = [&](Status status) {
    return std::ranges::count(results.cases, status, &CaseResult::status);
  };
  return count(Status::failed) > 0 || count(Status::ok) == 0 ? kFailed : kDone;
}

// Each worker sets its cases up again, which a survey of a card, or the shortest run, cannot afford.
int default_workers(const RunRequest& request, const Platform& platform) {
  constexpr int kEnoughToJudgeNoise = 5;
  const bool is_the_suite = request.sources.empty() && request.own_cases.empty() && !request.common.replay;
  const bool once =
      is_the_suite || request.common.budget_s == 0 || request.common.profile || platform.source != "measured";
  return once ? 1 : kEnoughToJudgeNoise;
}

// We never do, but a program that uses the library may have before it called us.
bool has_started_cuda() {
  std::error_code ignored;
  return std::ranges::any_of(
      std::filesystem::directory_iterator("/proc/self/fd", ignored), [&](const auto& entry) {
        return std::filesystem::read_symlink(entry.path(), ignored) == "/dev/nvidia-uvm";
      });
}

// What was saved stays as it is, though its later workers never ran.
void note_missed_workers(const std::vector<Job>& jobs, Results& results) {
  if (jobs.empty() || results.resumed.empty() || !results.complete) return;
  const auto count = std::ranges::count_if(results.cases, [&](const CaseResult& result) {
    return result.timing && std::ssize(result.timing->workers) < jobs[0].workers;
  });
  const std::string note = fmt::format(
      "{} case(s) were saved before all {} workers had timed them, so `compare` knows less of their noise. "
      "For a baseline, run again with --overwrite.",
      count, jobs[0].workers);
  if (count > 0 && std::ranges::count(results.notes, note) == 0) results.notes.push_back(note);
}

std::vector<Job> jobs_for(const RunRequest& request, const Axes& axes, const Job& common, bool on_gpu) {
  if (common.replay) return {traced_job(axes, common, on_gpu)};
  if (request.own_cases.empty()) return plan_jobs(request.sources, axes, common, on_gpu);
  std::vector<Job> jobs;
  for (const std::vector<CaseSpec>& cases : request.own_cases) {
    jobs.emplace_back(common).cases = cases;
    jobs.back().want_every_case();
  }
  return jobs;
}

}  // namespace

std::string utc_now(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::array<char, 40> text{};
  std::strftime(text.data(), text.size(), format, std::gmtime(&now));
  return text.data();
}

DeviceRun::DeviceRun(const RunRequest& request, const Platform& platform)
    : request_(request),
      results_{.platform = platform,
               .command = request.command,
               .started = utc_now("%Y-%m-%dT%H:%M:%SZ"),
               .seed = request.common.seed,
               .host = host_name(),
               .shard = request.shard} {
  results_.platform.software["ampbench"] = AMPBENCH_VERSION;
  results_.platform.software["ampbench_commit"] = source_commit();
  const bool on_gpu = platform.device.kind != "cpu";
  Axes axes = request.axes;
  if (!request.size_was_chosen) axes.size = on_gpu ? Size::full : Size::small;
  Job common = request.common;
  common.device = platform.device.id;
  // CUPTI serves one profiler at a time, so it stays off under --profile.
  common.record = !common.replay && (on_gpu ? request.cupti && !common.profile : request.trace);
  common.workers = request.workers.value_or(default_workers(request, platform));
  common.times_yardstick = platform.source == "measured";
  jobs_ = jobs_for(request, axes, common, on_gpu);
  if (common.replay)
    std::ranges::transform(common.replay->notes, std::back_inserter(results_.notes), as_sentence);
  results_.sweep = sweep_digest(jobs_);
  if (request.shard) {
    jobs_ = take_shard(std::move(jobs_), *request.shard);
    yardstick_ = yardstick_job(common, axes.size);
  }
  // Last, so that unlike cards split one sweep alike.
  drop_repeats_of_fp32(jobs_, axes, platform);
}

void DeviceRun::claim_folder(const std::filesystem::path& folder) {
  // A report with no run beside it is not this run's to replace.
  const bool resuming = request_.resume && std::filesystem::exists(folder / "results.json");
  out_.emplace(folder, request_.overwrite || resuming);
  if (resuming) results_ = resumed_run(folder, results_);
  for (Job& job : jobs_) job.trace_folder = request_.trace ? out_->path().string() : "";
}

int DeviceRun::measure() {
  defer_interrupts(SecondSignal::ends_process);
  if (!results_.cases.empty()) fmt::print(stderr, "resuming after {} saved case(s)\n", results_.cases.size());
  std::optional<std::string> stopped_by;
  OtherWorkMeter other_work(getpid());
  other_work.look_at(results_.platform.device, has_started_cuda() ? 1 : 0);
  const bool was_complete = results_.complete;
  try {
    const bool needs_yardstick = yardstick_ && results_.cases.empty();
    results_.complete = (!needs_yardstick || measure_yardstick(*yardstick_, results_, *out_)) &&
                        supervise(jobs_, results_, *out_) &&
                        (!request_.advise || try_advice(jobs_, results_, *out_));
  } catch (const Error& error) {
    stopped_by = error.what();
  }
  other_work.look_at(results_.platform.device, has_started_cuda() ? 1 : 0);
  note_missed_workers(jobs_, results_);
  // Of a run that is resumed, the busier part counts.
  if (!was_complete && !results_.shared_the_machine()) results_.other_work = other_work.read();
  try {
    if (results_.complete || !results_.cases.empty()) save_with_findings(results_, *out_);
  } catch (const Error& error) {
    stopped_by = stopped_by.value_or(error.what());
  }
  // Shown even if saving failed, since the terminal may then be the only copy.
  fmt::print("{}", terminal_report(results_, wants_bold()));
  if (const std::string note = stand_ins_note(results_); !note.empty())
    fmt::print("\n{}", wrapped(note, "", ""));
  if (stopped_by) throw Error("{}", *stopped_by);
  if (request_.trace &&
      std::ranges::any_of(results_.cases, [](const CaseResult& result) { return !result.trace.empty(); }))
    fmt::print("\nTraces, for Perfetto or `ampbench explain`: {}\n",
               printable((out_->path() / "traces").string()));
  if (jobs_.empty()) fmt::print("This shard has no cases: the sweep has fewer parts than shards.\n");
  return exit_code(results_);
}

}  // namespace ampbench
