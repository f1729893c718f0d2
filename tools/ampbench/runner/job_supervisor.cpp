#include "tools/ampbench/runner/job_supervisor.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "harness/core/interrupt.h"
#include "harness/core/text.h"
#include "harness/results/baselines.h"
#include "tools/ampbench/runner/worker.h"

namespace ampbench {

bool Checkpoints::save_if_due(const std::function<void()>& gather) {
  constexpr double kAlwaysAffordableMs = 25;
  constexpr double kWorkPerSave = 10;
  if (last_cost_ms_ > kAlwaysAffordableMs && since_last_.milliseconds() < kWorkPerSave * last_cost_ms_)
    return false;
  const Stopwatch saving;
  gather();
  save_();
  last_cost_ms_ = saving.milliseconds();
  since_last_ = {};
  return true;
}

std::string death_text(int status, SubjectKind subject) {
  if (!WIFSIGNALED(status))
    return fmt::format("the worker ended with exit code {}; its own message is above", WEXITSTATUS(status));
  const bool own_code = subject == SubjectKind::library;
  if (WTERMSIG(status) == SIGKILL)
    return fmt::format("the worker was killed, most likely for want of CPU memory{}",
                       own_code ? "" : "; lower --batch or --size");
  return fmt::format("the worker crashed ({}); {}", strsignal(WTERMSIG(status)),
                     own_code ? "to see where, run the program in gdb with `set follow-fork-mode child`"
                              : "run `ampbench selftest` and report it");
}

JobSupervisor::JobSupervisor(Job job, std::string prefix, std::vector<CaseResult>& cases,
                             Checkpoints& checkpoints)
    : job_(std::move(job)),
      prefix_(std::move(prefix)),
      labels_(case_labels(job_.cases)),
      cases_(cases),
      checkpoints_(checkpoints) {
  std::map<CaseSpec, std::size_t> indices;
  for (std::size_t index = 0; index < job_.cases.size(); ++index) indices.emplace(job_.cases[index], index);
  for (const CaseResult& result : cases) {
    const auto known = indices.find(result.spec);
    if (known != indices.end() && !deserves_another_try(result)) keep(known->second, result);
  }
}

bool JobSupervisor::measure() { return run_workers(); }

bool JobSupervisor::measure_again(int worker) {
  if (worker > job_.workers || timed_here_.empty()) return true;
  job_.is_repeat = true;
  job_.record = job_.layers = job_.profile = false;
  job_.wanted.assign(timed_here_.begin(), timed_here_.end());
  std::erase_if(job_.measured, [&](std::size_t index) { return timed_here_.contains(index); });
  say(fmt::format("timing again in a fresh process, {} of {}", worker, job_.workers));
  return run_workers();
}

bool JobSupervisor::run_workers() {
  if (job_.wanted.empty()) return true;
  try {
    while (!job_.wanted.empty() && !interrupt_requested()) run_worker();
  } catch (const Error&) {
    gather();
    throw;
  }
  if (unsaved_) gather();
  return job_.wanted.empty();
}

void JobSupervisor::run_worker() {
  timed_by_worker_.clear();
  worker_finished_any_ = false;
  WorkerProcess worker(job_);
  std::optional<std::size_t> active;
  std::optional<std::string> error;
  while (const auto message = worker.next()) {
    if (message->working_on) active = message->working_on;
    if (message->progress && !job_.is_repeat) say(*message->progress);
    if (message->error) error = message->error;
    if (message->result) take(*std::exchange(active, std::nullopt), *message->result);
    if (unsaved_ && checkpoints_.save_if_due([this] { gather(); })) unsaved_ = false;
    if (message->result) worker.acknowledge();
  }
  const int status = worker.finish();
  if (!interrupt_requested()) note_end(active, error, status);
}

void JobSupervisor::note_end(std::optional<std::size_t> active, std::optional<std::string> error,
                             int status) {
  const auto is_wanted = [&] { return active && std::ranges::count(job_.wanted, *active) > 0; };
  // A user's own code may call exit(0).
  const bool left_early = !job_.wanted.empty() && !worker_finished_any_;
  if (!error && (status != 0 || left_early)) error = death_text(status, job_.cases[0].subject);
  if (error && is_recording(active))
    say("warning: the timings are saved, but recording them failed: " + *error);
  if (active && !is_recording(active) && std::erase(job_.measured, *active) > 0)
    return;  // It was only serving as a baseline.
  if (error && is_wanted()) {
    take(*active, {.spec = job_.cases[*active], .status = Status::failed, .reason = *error});
  } else if (error && !worker_finished_any_) {
    throw Error("{}", *error);
  } else if (status != 0 && job_.wanted.empty() && !is_recording(active)) {
    say("warning: " + death_text(status, job_.cases[0].subject));
  }
}

void JobSupervisor::take(std::size_t index, const CaseResult& result) {
  worker_finished_any_ = unsaved_ = true;
  if (!result.timing) timed_here_.erase(index);
  // Memory that another program has taken meanwhile does not undo what was measured. A failure does.
  if (job_.is_repeat && result.status != Status::failed) {
    CaseResult so_far = finished_.at(index);
    if (result.timing) so_far.timing->add(*result.timing);
    return keep(index, so_far);
  }
  keep(index, result);
  if (!is_recording(index)) {
    say(labels_[index] + ": " +
        (result.timing ? milliseconds_text(result.timing->step_ms.median) + " ms" : name_of(result.status)));
  }
  if (!result.timing) return;
  timed_here_.insert(index);
  if (job_.record) timed_by_worker_.insert(index);
}

void JobSupervisor::keep(std::size_t index, const CaseResult& result) {
  finished_[index] = result;
  // It is worked out again, against a twin that may only now be measured.
  if (result.search) finished_[index].search->payback_steps.reset();
  std::erase(job_.wanted, index);
  std::erase(job_.measured, index);
  if (result.status == Status::ok) job_.measured.push_back(index);
}

// Puts the job's cases among the run's, in place of any that were there.
void JobSupervisor::gather() {
  std::vector<CaseResult> ours;
  for (const auto& entry : finished_) ours.push_back(entry.second);
  settle_speedups(ours);
  compare_with_twins(ours);
  const auto is_ours = [&](const CaseResult& result) {
    return result.spec.workload == job_.cases[0].workload;
  };
  const auto place = std::ranges::find_if(cases_, is_ours) - cases_.begin();
  std::erase_if(cases_, is_ours);
  cases_.insert(cases_.begin() + place, std::move_iterator(ours.begin()), std::move_iterator(ours.end()));
}

void JobSupervisor::say(const std::string& text) const {
  fmt::print(stderr, "{}\n", printable(prefix_ + text));
}

bool JobSupervisor::is_recording(std::optional<std::size_t> index) const {
  return index && timed_by_worker_.contains(*index);
}

}  // namespace ampbench
