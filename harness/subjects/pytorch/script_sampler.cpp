#include "harness/subjects/pytorch/script_sampler.h"

#include <algorithm>
#include <utility>

#include "harness/core/stopwatch.h"

namespace ampbench::pytorch {
namespace {

constexpr int kStepsForVaryingShapes = 4;
constexpr int kProfiledSteps = 3;
constexpr int kMostFruitlessOrders = 4;
constexpr int kMostSpareSteps = 2000;
constexpr int kRoundsToAStart = 40;  // A short script's blocks are cut so that about this many fit in it.

double mean_ms(const std::vector<Step>& steps, Watch watch) {
  double total = 0;
  for (const Step& step : steps) total += step.watch == watch ? step.ms : 0;
  return total / static_cast<double>(std::ranges::count(steps, watch, &Step::watch));
}

// On a CPU, work runs as it is issued, so the synced clock tells all.
StepTotals phase_totals(const std::vector<Step>& steps, bool on_gpu) {
  StepTotals totals{};
  for (const Step& step : steps) {
    StepTotals latest{};
    for (const Span& span : step.spans) {
      const auto phase = static_cast<std::size_t>(span.phase);
      PhaseTotals& total = totals.at(phase);
      if (step.watch == Watch::synced) {
        total.ran = true;
        total.synced += span.device_ms;
        total.drained_host += span.host_ms;
      }
      if (step.watch == Watch::synced && on_gpu) continue;
      total.device += span.device_ms;
      total.host += span.host_ms;
      total.wait += span.wait_ms;
      total.backlog += std::max(0.0, span.backlog_ms) -
                       std::exchange(latest.at(phase).backlog, std::max(0.0, span.backlog_ms));
    }
  }
  return per_step(totals, static_cast<int>(std::ranges::count(steps, Watch::synced, &Step::watch)));
}

}  // namespace

// The first step after a restore makes the optimizer's state, and fills the device's queue.
StepsOrder ScriptSampler::order_with_lead_in(const char* stage) {
  Session& session = stepper_.session();
  session.start_if_ended();
  const bool is_cold = std::exchange(warm_in_start_, session.starts()) != session.starts();
  const bool is_very_short = stepper_.script_length().value_or(100) < 8;
  const int lead_in = is_very_short ? 1 : std::max(busy_workers_, is_cold ? 2 : 1);
  return {.imposed = imposed_,
          .steps = std::vector(lead_in, Watch::lead_in),
          .ranges = {range_name_, stage},
          .drain = busy_workers_ > 0};
}

StepsReply ScriptSampler::noted(StepsReply reply) {
  moved_bce_ |= reply.moved_bce;
  for (const Step& step : reply.steps) {
    skipped_ += step.skipped ? 1 : 0;
    if (step.loss_scale)
      imposed_.loss_scale = std::min(*step.loss_scale, imposed_.loss_scale.value_or(*step.loss_scale));
  }
  // A scaler survives a bad batch, but no scale mends a forward pass that always overflows.
  const auto broken =
      std::ranges::count_if(reply.steps, [](const Step& step) { return step.has_loss && !step.loss; });
  // The script's own time is worth having whatever its loss.
  if (imposed_.spec.settings.precision == Precision::as_is) {
    loss_broke_ |= broken > 0;
  } else if (broken > (imposed_.loss_scale ? std::max<std::ptrdiff_t>(3, std::ssize(reply.steps) - 1) : 0)) {
    throw Error("{}", kBrokenLoss);
  }
  return reply;
}

std::vector<Step> ScriptSampler::first_steps(std::optional<double> limit_s) {
  const StepsOrder order{.imposed = imposed_,
                         .steps = {Watch::whole, Watch::types, Watch::whole, Watch::whole},
                         .ranges = {range_name_, "warm-up"}};
  const std::optional<int> length = stepper_.script_length();
  std::vector<Step> steps = noted(stepper_.take_in_a_row(order, limit_s)).steps;
  if (steps.empty() && stepper_.has_stepped_in_a_case()) {
    stepper_.set_script_length(length);  // That end was this case's doing.
    throw Error(
        "the script ran to its end without another optimizer step, as one does that skips a loss that is not "
        "finite; `ampbench accuracy` finds what overflows");
  }
  if (steps.size() < 2) throw InputError("the script ends after too few training steps; give it at least 10");
  warm_in_start_ = stepper_.session().starts();
  stepper_.learn_usual(steps);
  shapes_vary_ = std::ranges::any_of(steps, [&](const Step& step) {
    return !step.at_epoch_edge && !steps[1].at_epoch_edge && step.input_shape != steps[1].input_shape;
  });
  if (const auto& loader = stepper_.facts().loader; loader && loader->workers > 0) {
    const auto batch_ms = stepper_.loader_ms_per_batch();
    const Step quickest = std::ranges::min(steps, {}, &Step::ms);
    if (!batch_ms || *batch_ms * std::max(1, quickest.batches) > 0.8 * quickest.ms)
      busy_workers_ = loader->workers;
  }
  // Workers deliver in bursts of one batch each.
  cycle_ = std::max(1, busy_workers_);
  if (shapes_vary_) cycle_ *= static_cast<int>(ceil_div(kStepsForVaryingShapes, cycle_));
  return steps;
}

std::vector<Step> ScriptSampler::usual_steps(std::map<Watch, int> wanted, const char* stage) {
  std::vector<Step> found;
  for (int fruitless = 0, spare = 0;;) {
    std::erase_if(wanted, [](const auto& entry) { return entry.second == 0; });
    if (wanted.empty()) return found;
    StepsOrder order = order_with_lead_in(stage);
    for (const auto& [watch, count] : wanted)
      order.steps.insert(order.steps.end(), count + spare * cycle_, watch);
    StepsReply reply = noted(stepper_.take(order));
    if (reply.peak_bytes && !wanted.contains(Watch::layers))
      peak_bytes_ = std::max(peak_bytes_, reply.peak_bytes);
    const std::size_t before = found.size();
    for (Step& step : reply.steps) {
      if (!wanted.contains(step.watch) || wanted[step.watch] == 0 || !stepper_.is_usual(step)) continue;
      --wanted[step.watch];
      found.push_back(std::move(step));
    }
    // More each time, or an order as long as an epoch could meet the same steps for ever.
    spare = found.size() > before || reply.cut_short ? 0 : 2 * spare + 1;
    // An epoch ends with a spare batch for each that we drained, which can be hundreds.
    const bool among_spares = busy_workers_ > 0 && spare < kMostSpareSteps && !reply.cut_short &&
                              std::ranges::all_of(reply.steps, &Step::at_epoch_edge);
    fruitless = found.size() > before ? 0 : fruitless + (among_spares ? 0 : 1);
    if (fruitless == kMostFruitlessOrders) stepper_.accept_every_step();
    if (fruitless > kMostFruitlessOrders + 1)
      throw Error("the script keeps ending before it has taken a timed step; give it more steps");
  }
}

StepsReply ScriptSampler::profiled_steps(const std::string& trace, bool with_kernels) {
  const int steps = static_cast<int>(ceil_div(kProfiledSteps, cycle_)) * cycle_;
  StepsReply reply;
  for (int attempt = 0; attempt < kMostFruitlessOrders; ++attempt) {
    StepsOrder order = order_with_lead_in("profile");
    // Fewer each time, for a short epoch or a short script.
    order.steps.insert(order.steps.end(), std::max(1, steps - attempt * (steps / 3)),
                       trace.empty() ? Watch::whole : Watch::profiled);
    order.trace = trace;
    order.kernels = with_kernels;
    order.nsight = trace.empty();
    reply = noted(stepper_.take(order));
    const auto spoils = [&](const Step& step) {
      return step.watch == Watch::profiled && (step.skipped || !stepper_.is_usual(step));
    };
    if (!reply.cut_short && std::ranges::none_of(reply.steps, spoils)) return reply;
  }
  if (reply.cut_short) throw Error("the script ended while it was being profiled; give it more steps");
  return reply;
}

int ScriptSampler::fitted(int wanted) const {
  const auto length = stepper_.script_length();
  return length ? std::min(wanted, cycle_ * std::max(1, *length / kRoundsToAStart / cycle_)) : wanted;
}

double ScriptSampler::run_block(int steps) {
  return steps * mean_ms(usual_steps({{Watch::whole, fitted(steps)}}, "warm-up"), Watch::whole);
}

RoundSample ScriptSampler::sample_round(int block_steps, int phase_steps) {
  const Stopwatch spent;
  const bool on_gpu = stepper_.facts().on_gpu();
  phase_steps = fitted(phase_steps);
  const std::vector<Step> steps = usual_steps({{Watch::whole, fitted(block_steps)},
                                               {Watch::synced, phase_steps},
                                               {Watch::in_flight, on_gpu ? phase_steps : 0}},
                                              "measure");
  RoundSample sample{.step_ms = mean_ms(steps, Watch::whole), .spent_ms = spent.milliseconds()};
  for (const Step& step : steps) sample.skipped_steps += step.skipped && step.watch == Watch::whole ? 1 : 0;
  if (phase_steps > 0 && std::ranges::none_of(steps, &Step::skipped))
    sample.phases = phase_totals(steps, on_gpu);
  return sample;
}

}  // namespace ampbench::pytorch
