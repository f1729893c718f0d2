#include "harness/accuracy/script_check.h"

#include "harness/accuracy/cure.h"
#include "harness/accuracy/loop_calls.h"
#include "harness/accuracy/script_replies.h"
#include "harness/accuracy/training.h"
#include "harness/core/kept_layers.h"
#include "harness/subjects/pytorch/code_lines.h"

namespace ampbench::accuracy {
namespace {

constexpr int kWatchedSteps = 3;
constexpr int kTimingRounds = 5;

using Patterns = std::vector<std::string>;

class ScriptCheck {
 public:
  ScriptCheck(pytorch::Stepper& stepper, const ScriptQuestion& question, Report& report)
      : stepper_(stepper), facts_(stepper.facts()), question_(question), report_(report) {}

  void run() {
    require_matches(report_.keep_fp32, facts_.modules);
    if (!facts_.sharded_by.empty())
      throw InputError(
          "{} holds each weight in pieces; run the model unsharded, or pass it to ampbench.accuracy()",
          facts_.sharded_by);
    record();
    add_reference();
    for (const Precision precision : question_.precisions) {
      if (precision != Precision::fp32) add_outputs(precision);
    }
    if (trains() && stepper_.session().options().attach.empty()) watch_loop();
    for (const Precision precision : question_.precisions) {
      if (question_.steps > 0) add_curve(precision);
    }
  }

 private:
  [[nodiscard]] bool trains() const { return !facts_.optimizers.empty(); }

  [[nodiscard]] pytorch::Imposed imposed(Precision precision, Patterns kept = {}) const {
    CaseSpec spec{.settings = facts_.own};
    spec.settings.precision = precision;
    if (!trains()) spec.settings.mode = Mode::infer;
    if (autocast_type(precision) != DType::f32)
      kept.insert(kept.end(), report_.keep_fp32.begin(), report_.keep_fp32.end());
    spec.settings.keep_fp32 = kept;
    return imposed_by(spec, facts_);
  }

  // The first rank's reply.
  Json ask(const char* order, const pytorch::Imposed& settings, const std::vector<double>& scales = {}) {
    const std::vector<Json> replies = stepper_.session().ask(
        {{"order", order}, {"case", encode(settings)}, {"scales", scales}, {"seed", report_.seed}});
    if (replies.empty() || replies[0].contains("cut_short"))
      throw InputError("the script ends after too few training steps; give it at least 10");
    return replies[0];
  }

  void record() {
    const Json reply = ask("record", imposed(Precision::fp32));
    if (reply.at("items") == 0)
      throw Error(
          "the script's forward pass could not be recorded; pass the model and a batch to "
          "ampbench.accuracy()");
    decode(reply.at("input_shape"), report_.input_shape);
    if (reply.at("lost_a_link"))
      report_.notes.emplace_back(
          "A part of the forward pass could not be recorded, and keeps its FP32 values in every precision.");
  }

  void add_reference() {
    fmt::print(stderr, "checking fp32\n");
    const Json reply = ask("examine", imposed(Precision::fp32),
                           question_.gradients ? std::vector{1.0} : std::vector<double>());
    const PrecisionOutputs& outputs = report_.outputs.emplace_back(outputs_from(reply, Precision::fp32));
    if (outputs.status != Status::ok)
      throw Error("the recorded step fails when it is run again in FP32: {}", outputs.reason);
    if (reply.at("products").empty()) return;
    report_.gradients = gradients_from(reply);
    report_.narrow_weights = narrow_weights_from(reply);
    if (const double reached = reply.at("reached"); reached < 0.99)
      report_.notes.push_back(fmt::format(
          "This batch gives gradients to {:.0f}% of the trained weights, and the rest are not covered.",
          100 * reached));
    if (reply.contains("no_weights"))
      report_.notes.push_back(fmt::format("Weights in 16 bits could not be tried with this optimizer ({}).",
                                          reply.at("no_weights").get<std::string>()));
  }

  // As the scaler would go down, but faster. Below 1, gradients vanish instead.
  [[nodiscard]] std::vector<double> scales_for(Precision precision) const {
    if (!report_.gradients) return {};
    if (precision != Precision::fp16) return {1};
    const double first = first_loss_scale(report_.gradients->scales);
    return {first, first / 4, first / 64, std::min(1.0, first / 256)};
  }

  [[nodiscard]] std::string refusal_of(Precision precision) const {
    if (facts_.on_gpu() && autocast_type(precision) == DType::f32 && !facts_.has_units_for(Precision::tf32))
      return "TF32 needs compute capability 8.0";
    return precision == Precision::fp16 ? facts_.no_fp16 : "";
  }

  void add_outputs(Precision precision) {
    fmt::print(stderr, "checking {}\n", name_of(precision));
    const bool is_narrow = autocast_type(precision) != DType::f32;
    if (const std::string reason = refusal_of(precision); !reason.empty()) {
      report_.outputs.push_back({.precision = precision, .status = Status::unsupported, .reason = reason});
      return;
    }
    const Json reply = ask("examine", imposed(precision), scales_for(precision));
    PrecisionOutputs& outputs = report_.outputs.emplace_back(outputs_from(reply, precision));
    outputs.emulated = !facts_.on_gpu();
    if (outputs.status != Status::ok) return;
    if (report_.gradients) report_.gradients->agreement.push_back(agreement_from(reply, precision));
    if (reply.at("moved_bce") && precision == Precision::fp16)
      report_.notes.emplace_back(
          "CUDA's autocast refuses BCELoss, so it ran outside; use BCEWithLogitsLoss.");
    if (is_narrow &&
        std::ranges::all_of(outputs.layers,
                            [](const LayerError& layer) { return layer.type == DType::f32; }) &&
        outputs.error.max_abs_error == 0) {
      outputs = {.precision = precision,
                 .status = Status::unsupported,
                 .reason = "nothing ran in it, since the model keeps autocast out"};
    } else if (question_.cure && is_narrow && !outputs.error.safe && report_.outputs[0].error.safe) {
      add_cure(outputs);
    }
  }

  void add_cure(PrecisionOutputs& outputs) {
    const Precision precision = outputs.precision;
    fmt::print(stderr, "looking for the modules to keep in FP32\n");
    const auto trial = [&](const Patterns& kept, const std::vector<double>& scales) {
      return outputs_from(ask("examine", imposed(precision, kept), scales), precision);
    };
    // Forward alone is quicker. Backward joins in where that is what breaks.
    outputs.cure = find_cure(outputs, report_.keep_fp32, [&](const Patterns& kept) {
      const PrecisionOutputs forward = trial(kept, {});
      return forward.error.safe && report_.gradients ? trial(kept, scales_for(precision)) : forward;
    });
    if (!outputs.cure) return;
    const pytorch::Imposed cured = imposed(precision, outputs.cure->keep_fp32);
    outputs.cure->code = keep_fp32_code(cured.kept_modules, facts_);
    if (facts_.has_units_for(precision)) time_cure(imposed(precision), cured, *outputs.cure);
  }

  void time_cure(const pytorch::Imposed& plain, const pytorch::Imposed& cured, Cure& cure) {
    std::vector<double> plain_ms;
    std::vector<double> costs;
    for (int round = 0; round <= kTimingRounds; ++round) {
      const Json before = ask("time", plain);
      const Json after = ask("time", cured);
      if (before.at("ms").is_null() || after.at("ms").is_null()) return;
      if (round == 0) continue;  // A warm-up.
      plain_ms.push_back(before.at("ms"));
      costs.push_back(after.at("ms").get<double>() - plain_ms.back());
    }
    cure.uncured_ms = median_of(plain_ms);
    cure.cost_ms = median_of(costs);
  }

  std::vector<Json> take_steps(const char* name, Precision precision, int steps) {
    Json order = encode(pytorch::StepsOrder{.imposed = imposed(precision),
                                            .steps = std::vector(steps, pytorch::Watch::whole)});
    order["order"] = name;
    order["seed"] = report_.seed;
    return stepper_.session().ask(order);
  }

  void watch_loop() {
    const std::vector<Json> replies = take_steps("calls", Precision::as_is, kWatchedSteps);
    if (replies.empty() || !replies[0].contains("calls")) {
      report_.notes.emplace_back(
          "The script ended before its loop could be watched; give it at least 10 steps.");
      return;
    }
    std::vector<LoopCall> calls;
    for (const Json& call : replies[0].at("calls"))
      calls.push_back({parse_name<Call>(call.at("what").get<std::string>()), call.at("optimizer"),
                       call.value("scaler", -1)});
    report_.loop_mistakes = mistakes_in(calls, kWatchedSteps);
    if (facts_.autocast == Precision::fp16 &&
        std::ranges::count(calls, Call::scaler_scale, &LoopCall::what) == 0)
      report_.loop_mistakes.push_back(LoopMistake::no_scaler);
  }

  void add_curve(Precision precision) {
    if (!trains() || facts_.weights != "fp32") {
      if (precision == Precision::fp32)
        report_.notes.emplace_back("Loss curves need a script that trains FP32 weights.");
      return;
    }
    if (std::ranges::find(report_.outputs, precision, &PrecisionOutputs::precision)->status != Status::ok)
      return;
    fmt::print(stderr, "training in {}\n", name_of(precision));
    stepper_.session().stop();  // From the start each time, so that a seeded script gives the same batches.
    Curve curve{precision};
    try {
      const pytorch::StepsReply reply =
          pytorch::merged_reply(take_steps("train", precision, question_.steps));
      for (const pytorch::Step& step : reply.steps) {
        if (step.skipped) curve.skipped_steps.push_back(static_cast<int>(curve.loss.size()));
        curve.loss.push_back(step.loss);
        if (step.loss_scale) curve.loss_scale.push_back(*step.loss_scale);
      }
    } catch (const pytorch::ScriptCrashed& crash) {
      report_.notes.push_back(fmt::format("Training in {}, {}.", name_of(precision), crash.what()));
    }
    if (!curve.loss.empty()) report_.training.push_back(std::move(curve));
  }

  pytorch::Stepper& stepper_;
  const pytorch::ScriptFacts& facts_;
  const ScriptQuestion& question_;
  Report& report_;
};

}  // namespace

void check_script(pytorch::Stepper& stepper, const ScriptQuestion& question, Report& report) {
  report.subject = SubjectKind::pytorch;
  report.weights_type = stepper.facts().weights;
  report.real_weights = report.real_input = true;
  ScriptCheck(stepper, question, report).run();
}

}  // namespace ampbench::accuracy
