#include "tools/ampbench/runner/script_run.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "harness/core/exit_code.h"
#include "harness/core/interrupt.h"
#include "harness/findings/from_script.h"
#include "harness/measure/other_work.h"
#include "harness/results/baselines.h"
#include "harness/subjects/pytorch/cases.h"
#include "harness/subjects/pytorch/script_subject.h"
#include "reports/terminal.h"
#include "tools/ampbench/runner/advise.h"
#include "tools/ampbench/runner/device_run.h"
#include "tools/ampbench/runner/supervisor.h"
#include "tools/ampbench/version/version.h"

namespace ampbench {
namespace {

// Gathers the cases as they end, and hands on all that it has each time.
class Gatherer final : public SweepObserver {
 public:
  using Sink = std::function<void(std::vector<CaseResult>)>;
  Gatherer(const std::vector<CaseSpec>& cases, Sink sink)
      : labels_(case_labels(cases)), sink_(std::move(sink)) {}

  void working_on(std::size_t /*index*/) override {}
  void progress(const std::string& text) override { fmt::print(stderr, "{}\n", printable(text)); }
  void finished(std::size_t index, const CaseResult& result) override {
    if (!finished_.contains(index)) {
      progress(labels_[index] + ": " +
               (result.timing ? milliseconds_text(result.timing->step_ms.median) + " ms"
                              : name_of(result.status)));
    }
    finished_[index] = result;
    std::vector<CaseResult> all;
    for (const auto& entry : finished_) all.push_back(entry.second);
    sink_(std::move(all));
  }

 private:
  std::vector<std::string> labels_;
  Sink sink_;
  std::map<std::size_t, CaseResult> finished_;
};

void sweep_script(pytorch::Stepper& stepper, SweepPlan plan, pytorch::SubjectOptions options,
                  Gatherer::Sink sink) {
  plan.wanted.resize(plan.cases.size());
  std::iota(plan.wanted.begin(), plan.wanted.end(), 0);
  pytorch::ScriptSubject subject(stepper, plan.cases, std::move(options));
  Gatherer gatherer(plan.cases, std::move(sink));
  YardstickTimer yardstick;
  plan.yardstick = &yardstick;
  sweep(subject, plan, gatherer);
}

void publish(std::vector<CaseResult> cases, Results& results, const OutputFolder& out) {
  settle_speedups(cases);
  compare_with_twins(cases);
  results.cases = std::move(cases);
  save_with_findings(results, out);
}

// Adds more rounds to those of `cases` that ran.
void time_in_a_fresh_start(pytorch::Stepper& stepper, double budget_s, std::vector<CaseResult>& cases) {
  SweepPlan plan;
  for (const CaseResult& result : cases) {
    if (result.timing) plan.cases.push_back(result.spec);
  }
  stepper.session().stop();
  std::vector<CaseResult> again;
  sweep_script(stepper, plan, {.each = {.budget_s = budget_s}, .precisions_were_chosen = true},
               [&](std::vector<CaseResult> all) { again = std::move(all); });
  for (const CaseResult& more : again) {
    if (more.timing) std::ranges::find(cases, more.spec, &CaseResult::spec)->timing->add(*more.timing);
  }
}

void measure_cases(pytorch::Stepper& stepper, const ScriptRequest& request, Results& results,
                   const OutputFolder& out) {
  const bool times_search = stepper.facts().on_gpu() &&
                            std::ranges::count(request.axes.chosen(&StepSettings::autotune), Switch::on) > 0;
  // One profiler at a time: under --profile, that is Nsight Systems.
  const SweepPlan plan{.cases = script_cases(request.script.subject_name(), stepper.facts(), request.axes),
                       .record = !request.each.nsight};
  pytorch::CaseOptions each = request.each;
  each.budget_s /= request.workers;
  const pytorch::SubjectOptions options{
      .each = each,
      .precisions_were_chosen = !request.axes.chosen(&StepSettings::precision).empty(),
      .times_search = times_search,
      .kernels = request.cupti,
      .trace_folder = request.trace ? out.path() : "",
      .judge = judge_profile};
  std::vector<CaseResult> so_far;
  sweep_script(stepper, plan, options, [&](std::vector<CaseResult> cases) {
    if (times_search) pytorch::add_search_costs(cases);
    so_far = cases;
    publish(std::move(cases), results, out);
  });
  for (int worker = 2; worker <= request.workers; ++worker) {
    fmt::print(stderr, "starting the script again, {} of {}\n", worker, request.workers);
    time_in_a_fresh_start(stepper, each.budget_s, so_far);
    publish(so_far, results, out);
  }
}

std::vector<std::string> caveats_of(const pytorch::ScriptFacts& facts) {
  if (!facts.lacks_cuda_for_autocast) return {};
  return {
      "On a CPU, the script's CUDA autocast and GradScaler do nothing, so as written it ran without them. "
      "`ampbench accuracy` checks them with no GPU."};
}

// The one that the verdict names: a clear gain, or else the baseline.
const CaseResult* case_to_advise_on(const std::vector<CaseResult>& cases) {
  const CaseResult* best = nullptr;
  for (const CaseResult& result : cases) {
    if (!result.timing || result.spec.settings.mode != cases[0].spec.settings.mode) continue;
    const bool gains = result.speedup && result.speedup->verdict == Verdict::faster && result.script->code;
    if (best == nullptr || (gains && (!best->speedup || result.speedup->median > best->speedup->median)))
      best = &result;
  }
  return best;
}

void measure_advice(pytorch::Stepper& stepper, const ScriptRequest& request, Results& results) {
  const CaseResult* best = case_to_advise_on(results.cases);
  if (best == nullptr) return;
  const auto measure = [&](const std::vector<CaseSpec>& specs) {
    std::vector<CaseResult> cases;
    sweep_script(stepper, {.cases = specs, .against_first = true},
                 {.each = {.budget_s = request.each.budget_s}, .precisions_were_chosen = true},
                 [&](std::vector<CaseResult> all) { cases = std::move(all); });
    return std::optional(cases);
  };
  const std::vector<Fix> fixes = script_fixes(best->spec, stepper.facts());
  if (!fixes.empty()) results.advice = advice_for(best->spec, fixes, measure).value();
}

}  // namespace

int carry_out(const ScriptRequest& request) {
  const OutputFolder out(chosen_folder(request.out), request.overwrite);
  defer_interrupts(SecondSignal::is_deferred);  // The script's processes must be ended first.
  Results results{.command = request.command, .started = utc_now("%Y-%m-%dT%H:%M:%SZ"), .host = host_name()};
  pytorch::ScriptOptions script = request.script;
  script.out = out.path();
  script.inference = request.axes.chosen(&StepSettings::mode) == std::vector{Mode::infer};
  // A Python caller runs the steps itself.
  OtherWorkMeter other_work(script.attach.empty() ? getpid() : getppid());
  pytorch::Session session(script);
  pytorch::Stepper stepper(session);
  results.platform = session.facts().platform;
  // Every rank may count, since ranks often leave a context on the first card.
  other_work.look_at(results.platform.device, session.facts().ranks);
  results.platform.software["ampbench"] = AMPBENCH_VERSION;
  results.platform.software["ampbench_commit"] = source_commit();
  try {
    measure_cases(stepper, request, results, out);
    if (request.advise) measure_advice(stepper, request, results);
    results.complete = true;
  } catch (const Interrupted&) {
    if (results.cases.empty()) throw;
  }
  results.other_work = other_work.read();
  session.stop(/*for_good=*/true);
  results.notes = caveats_of(stepper.facts());
  std::ranges::move(stepper.notes(), std::back_inserter(results.notes));
  // Before saving, since the terminal may turn out to be the only copy.
  fmt::print("{}", terminal_report(results, wants_bold()));
  out.save(results);
  fmt::print("\nReport: {}\n", printable(out.report_path().string()));
  if (!results.complete) return kInterrupted;
  const auto count = [&](Status status) {
    return std::ranges::count(results.cases, status, &CaseResult::status);
  };
  return stepper.script_crashed() || count(Status::failed) > 0 || count(Status::ok) == 0 ? kFailed : kDone;
}

int with_trace_as_written(const pytorch::ScriptOptions& script, const TraceUse& use) {
  defer_interrupts(SecondSignal::is_deferred);
  pytorch::Session session(script);
  pytorch::Stepper stepper(session);
  const Axes as_is = Axes().choose(&StepSettings::precision, {Precision::as_is});
  CaseResult result{script_cases(script.subject_name(), session.facts(), as_is).at(0)};
  const std::filesystem::path trace =
      (script.out.empty() ? session.workspace().path() : script.out) / "trace.json";
  // Loading a case warms it up, and lets its loss scale settle.
  pytorch::ScriptCase(stepper, result, "as-is", {.budget_s = 0}, [&](pytorch::ScriptSampler& sampler) {
    sampler.profiled_steps(trace.string(), session.facts().on_gpu());
  }).record();
  session.stop(/*for_good=*/true);
  for (const std::string& note : stepper.notes()) fmt::print(stderr, "{}", wrapped(note));
  return use(trace, caveats_of(stepper.facts()));
}

}  // namespace ampbench
