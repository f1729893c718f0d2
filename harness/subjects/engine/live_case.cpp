#include "harness/subjects/engine/live_case.h"

#include <cmath>

#include "harness/backend/check/op_case.h"
#include "harness/core/interrupt.h"
#include "harness/core/stopwatch.h"
#include "harness/measure/recording.h"
#include "harness/subjects/engine/alignment.h"
#include "harness/subjects/engine/matrix.h"
#include "harness/subjects/engine/scaling_clock.h"

namespace ampbench {
namespace {

constexpr int kLearningSteps = 10;
constexpr int kMostSkippedSteps = 40;  // By then the scale is 2^-24, and no scale will do.
constexpr int kProfiledSteps = 3;
constexpr std::size_t kLayerRounds = 7;
constexpr int kScalingPasses = 3;

double finite_loss(double loss, const char* when) {
  if (std::isfinite(loss)) return loss;
  throw Error("the loss is {} {}; lower the learning rate, or if only fp16 does this, use bf16", loss, when);
}

}  // namespace

void KernelChecks::check(Backend& backend, const Model& model) {
  model.require_work_in_fp8();
  if (model.settings.precision == Precision::fp8) check_in(Precision::bf16, backend, model);
  check_in(model.settings.precision, backend, model);
}

void KernelChecks::check_in(Precision precision, Backend& backend, const Model& model) {
  std::set<std::pair<Precision, std::string>> due;
  for (const Op* op : model.ops()) {
    if (!passed_.contains({precision, op_name(*op)})) due.emplace(precision, op_name(*op));
  }
  if (due.empty()) return;
  for (const OpCase& test : op_cases(precision, Depth::quick)) {
    if (std::ranges::none_of(test.ops, [&](const Op& op) { return due.contains({precision, op_name(op)}); }))
      continue;
    try {
      if (const auto mismatch = check_case(backend, test)) {
        throw Error("the check '{}' failed: {}; run `ampbench selftest` and report it", test.name, *mismatch);
      }
    } catch (const Unsupported&) {
      // A library may refuse a small odd shape and take the model's. Planning the model decides that.
    }
  }
  passed_.merge(due);
}

LiveCase::LiveCase(Backend& backend, const Job& job, CaseResult& result, KernelChecks& checks,
                   std::string range_name, Recording recording, const EngineRules& rules)
    : backend_(backend),
      result_(result),
      range_name_(std::move(range_name)),
      recording_(std::move(recording)) {
  const nvtx::Range range(range_name_);
  set_up(job, checks, rules);
  learn_one_batch(job);
  const bool graph = result.spec.settings.graph == Switch::on;
  sampler_ = std::make_unique<LocalSampler>(backend, *trainer_);
  timer_ = std::make_unique<CaseTimer>(
      *sampler_, TimerSettings{.budget_ms = job.worker_budget_ms(),
                               .cycle = result.spec.vary_shapes,
                               .has_phases = !graph,
                               .has_scaler = static_cast<bool>(trainer_->model().scaler.scale),
                               .fewest_rounds = job.fewest_rounds()});
  timer_->warm_up();
  if (job.layers && !graph) layer_clock_ = std::make_unique<LayerClock>(backend, trainer_->model());
  if (job.profile) profile();
}

void LiveCase::set_up(const Job& job, KernelChecks& checks, const EngineRules& rules) {
  const StepSettings& settings = result_.spec.settings;
  Model model = build_model(workload_sizes(job.source, result_.spec), settings);
  result_.parameters = model.state.parameter_count();
  const Support support = backend_.supports(settings.precision);
  result_.native = support && support.native;
  support.require();
  result_.misaligned = misaligned_sizes(model, [&](Precision type) {
    const Support units = backend_.supports(type);
    return backend_.has_own_queue() && units && units.native;
  });
  if (settings.graph == Switch::on) backend_.supports_graphs().require();
  // This also loads the libraries' code, which would otherwise be charged to the first case's set-up.
  if (!job.is_repeat) checks.check(backend_, model);

  const Stopwatch planning;
  trainer_ = std::make_unique<Trainer>(backend_, std::move(model), Tensors{}, rules);
  const Compilation compilation = trainer_->executable().compilation();
  const double planning_ms = planning.milliseconds() - compilation.waited_ms;
  result_.compile_cache = backend_.compile_cache();
  if (!result_.compile_cache.empty()) result_.compile_ms = compilation.ms;
  result_.autotune_ms = 0;
  if (settings.autotune == Switch::on) {
    search_algorithms();
  } else {
    trainer_->executable().settle_on_heuristic();
  }
  result_.convolutions = trainer_->executable().convolutions();
  result_.layer_types = trainer_->executable().layer_types();
  if (!job.is_repeat || settings.autotune == Switch::on) trainer_->executable().check_plans();
  const Stopwatch initialising;
  trainer_->initialise(job.seed);
  backend_.synchronize();
  result_.setup_ms = planning_ms + initialising.milliseconds();
  result_.peak_bytes = trainer_->executable().peak_bytes();
}

void LiveCase::search_algorithms() {
  SearchResult& search = result_.search.emplace();
  for (SearchCost& cost : trainer_->executable().search_algorithms()) {
    if (backend_.compile_cache() == "off") cost.build_ms += cost.compile_ms;
    search.compile_ms += cost.compile_ms;
    search.build_ms += cost.build_ms;
    search.trial_ms += cost.trial_ms;
    search.ms_by_input_size.push_back(cost.build_ms + cost.trial_ms);
  }
  result_.autotune_ms = search.build_ms + search.trial_ms;
  for (const ConvolutionRecord& record : trainer_->executable().convolutions()) {
    if (record.heuristic.ms)
      search.gain_ms += (*record.heuristic.ms - *record.chosen.ms) / result_.spec.vary_shapes;
  }
}

// On one batch, because from batch to batch the loss moves by more than a few steps lower it.
void LiveCase::learn_one_batch(const Job& job) {
  const nvtx::Range range(nvtx::Stage::warm_up);
  const StepSettings& settings = result_.spec.settings;
  if (!job.is_repeat) result_.loss_first = finite_loss(trainer_->first_batch_loss(), "before any step");
  MarkingClock clock;
  const auto step = [&] {
    throw_if_interrupted();
    const nvtx::Range step_range(nvtx::Stage::step);
    trainer_->step_on_same_batch(clock);
    backend_.synchronize();
  };
  const Stopwatch first_step;
  step();
  result_.first_step_ms = first_step.milliseconds();
  if (settings.graph == Switch::on) {
    const Stopwatch capturing;
    trainer_->capture_graphs();
    *result_.setup_ms += capturing.milliseconds();
  }
  if (settings.mode == Mode::infer || job.is_repeat) return;
  for (int steps = 1; steps < kLearningSteps + std::min(trainer_->skipped_steps(), kMostSkippedSteps);
       ++steps)
    step();
  result_.loss_last = finite_loss(trainer_->first_batch_loss(), "after a few steps");
}

void LiveCase::profile() {
  trainer_->restore();
  backend_.synchronize();
  backend_.set_profiling(true);
  {
    // Again, since a profiler does not see a range that opened before it started.
    const nvtx::Range case_range(range_name_);
    const nvtx::Range range(nvtx::Stage::profile);
    sampler_->run_block(kProfiledSteps);
  }
  backend_.set_profiling(false);
}

void LiveCase::round() {
  const nvtx::Range range(range_name_);
  timer_->round();
  if (layer_clock_ && timer_->rounds().size() <= kLayerRounds) {
    const nvtx::Range measuring(nvtx::Stage::measure);
    layer_clock_->time_cycle(*trainer_);
  }
  if (const auto sample = backend_.sample_clocks()) result_.add_clocks(*sample);
}

void LiveCase::conclude() {
  if (result_.spec.settings.mode == Mode::train)
    finite_loss(trainer_->current_loss(), "after the timed steps");
  if (const Tensor& scale = trainer_->model().scaler.scale)
    result_.loss_scale = download_element(backend_, scale);
  result_.timing = timer_->timing();
  if (trainer_->model().uses<Quantize>()) {
    ScalingClock scaling(backend_, *trainer_);
    for (int pass = 0; pass < kScalingPasses; ++pass) scaling.time_pass();
    result_.fp8_scaling_ms = scaling.median_ms();
  }
  if (layer_clock_) result_.layers = layer_clock_->results();
  // The CPU runs work as it is issued, so its host is always busy and nothing is launched.
  if (!backend_.has_own_queue()) result_.timing->launch_bound = false;
}

timeline::Timeline LiveCase::steps_under(Recorder& recorder) {
  if (result_.spec.settings.graph == Switch::on) trainer_->capture_graphs();
  const int cycle = result_.spec.vary_shapes;
  return record_steps(backend_, recorder, *trainer_,
                      static_cast<int>(ceil_div(kProfiledSteps, cycle)) * cycle);
}

}  // namespace ampbench
