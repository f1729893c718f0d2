#include "reports/json/explained_run.h"

#include "reports/json/shared_fields.h"

namespace ampbench {
namespace {

// The GPU's parts where there are any, since they add up to its step. Otherwise the CPU's phases.
ByPhase<PhaseResult> explained_parts(const Json& trace) {
  ByPhase<PhaseResult> parts;
  const Json on_gpu = trace.value("parts_ms", Json::object());
  for (const auto& [name, ms] : on_gpu.items()) parts[name].synced_ms.median = ms.get<double>();
  if (!parts.entries.empty()) return parts;
  for (const auto& [name, usage] : trace.at("phases").items())
    parts[name].synced_ms.median = usage.at("host_ms").get<double>() + usage.at("wait_ms").get<double>();
  return parts;
}

CaseResult explained_case(const Json& trace) {
  std::vector<double> steps_ms;
  for (const Json& step : trace.at("steps")) {
    const double ms = step.at("span_us").get<double>() / 1000;
    if (step.value("kind", "steady") == "steady" && ms > 0) steps_ms.push_back(ms);
  }
  if (steps_ms.empty())
    throw InputError(
        "it has no whole training step to compare; record a few, and call the profiler's step() after each");
  return {.spec = {.workload = trace.value("case", "step"), .subject = SubjectKind::trace},
          .timing = Timing{.step_ms = summarise(steps_ms),
                           .phases = explained_parts(trace),
                           .workers = {{.rounds = steps_ms.size()}}}};
}

}  // namespace

Results explained_run(const Json& explanation) {
  Results run{.platform = {.source = "trace"}, .complete = true};
  const Json& device = explanation.at("device");
  run.platform.device.name = device.is_null() ? "a CPU" : device.at("name").get<std::string>();
  for (const Json& trace : explanation.value("cases", Json::array({explanation})))
    run.cases.push_back(explained_case(trace));
  decode(explanation.at("findings"), run.findings);
  return run;
}

}  // namespace ampbench
