#include "reports/notes.h"

#include <algorithm>
#include <functional>

#include "harness/core/text.h"

namespace ampbench {
namespace {

// Only in the first release's files, where each median also has rounds that the other case did not run.
bool medians_disagree(const WorkloadGroup& group, const LabelledCase& entry) {
  const CaseResult& result = *entry.result;
  const CaseResult* twin =
      result.speedup && result.speedup->baseline == "fp32" ? fp32_twin(group, entry) : nullptr;
  if (twin == nullptr || !twin->timing) return false;
  const double ratio = twin->timing->step_ms.median / result.timing->step_ms.median;
  return ratio < 0.95 * result.speedup->low || ratio > 1.05 * result.speedup->high;
}

void add_case_notes(const WorkloadGroup& group, const LabelledCase& entry,
                    const std::function<void(const std::string&)>& note) {
  const CaseResult& result = *entry.result;
  if (result.status != Status::ok) return note(name_of(result.status) + ": " + result.reason);
  if (!result.native) {
    note(fmt::format(
        "this device has no fast unit for the type, so it is stored in {} bits and computed in FP32",
        result.spec.settings.precision == Precision::fp8 ? 8 : 16));
  }
  if (result.fp8_scaling_ms && result.timing) {
    note(fmt::format("finding FP8's scales and quantising take {} ms of its {} ms",
                     milliseconds_text(*result.fp8_scaling_ms),
                     milliseconds_text(result.timing->step_ms.median)));
  }
  if (result.model) {
    for (const Misalignment& found : result.misaligned) {
      if (!found.can_be_padded()) continue;
      note(fmt::format("{} in {} is misaligned for tensor cores; pad it to {}", with_commas(found.size),
                       found.layer, with_commas(found.padded)));
    }
    if (!result.timing) note("the catalogue has no rate for this card, so there is no lower bound");
    return;
  }
  if (result.speedup && !result.speedup->paired)
    note("not timed in alternation with its baseline, so drift is not in the interval");
  if (medians_disagree(group, entry))
    note(
        "the machine's speed drifted, so trust the speed-up, which pairs rounds, over the ratio of the "
        "steps");
  if (result.speedup && result.speedup->baseline.ends_with("unfused")) {
    note("no FP32 case has fused attention, so the speed-up is fusion's alone, over the unfused case");
  }
  for (const std::string& text : result.script ? result.script->notes : std::vector<std::string>())
    note(text);
  // A script's two losses are on different batches.
  if (!result.script && result.loss_first && result.loss_last && !(*result.loss_last < *result.loss_first)) {
    note("the loss did not fall; check the learning rate");
  }
  if (result.clocks && !result.clocks->throttling.empty())
    note("the GPU throttled: " + join(result.clocks->throttling, ", "));
  if (result.timing->launch_bound && result.spec.subject == SubjectKind::library) {
    note("launch-bound: the GPU waits for the CPU, so this times the launches more than the kernels");
  } else if (result.timing->launch_bound && !result.script) {
    note(
        "launch-bound: the GPU waits for the CPU. PyTorch needs far more CPU time than our engine, so this "
        "time is a lower bound and the ratio does not carry over; give `ampbench explain` a trace of your "
        "own program, and try "
        "--graph on or a larger --batch");
  }
  if (!result.unrecorded.empty()) note("no timeline was recorded: " + result.unrecorded);
  for (const std::string& warning : result.activity ? result.activity->warnings : std::vector<std::string>())
    note(warning);
  if (result.timing->discarded_blocks > 0) note("blocks with a skipped step were discarded");
  if (result.timing->phases && std::ranges::any_of(*result.timing->phases, [](const auto& phase) {
        return phase.second.queue_full;
      })) {
    note("the launch queue was probably full, so CPU time includes waiting inside launch calls");
  }
}

}  // namespace

std::string source_sentence(const Platform& platform) {
  const DeviceInfo& device = platform.device;
  if (platform.source == "simulated")
    return fmt::format("Simulated {}: these times mean nothing.", device.name);
  if (platform.source == "trace")
    return fmt::format(
        "From traces of {}. A profiler makes steps longer. A step is the median, and its parts are means.",
        device.name.empty() ? "a GPU" : device.name);
  if (platform.source == "modelled")
    return fmt::format(
        "Lower bounds for {}, modelled from published peaks. Nothing was measured, and real steps take "
        "longer.",
        device.name);
  if (device.kind == "cpu" && device.processors == 0)
    return fmt::format("Measured on a CPU ({}). This predicts nothing about a GPU.", device.name);
  if (device.kind == "cpu") {
    return fmt::format("Measured on a CPU ({}, {} thread{}). This predicts nothing about a GPU.", device.name,
                       device.processors, device.processors == 1 ? "" : "s");
  }
  return fmt::format("Measured on {} (compute capability {}).", device.name, device.compute_capability);
}

std::string device_words(const Platform& platform) {
  if (platform.source == "simulated") return "a simulated " + platform.device.name;
  if (platform.device.kind != "cpu") return platform.device.name;
  // The sentence under the heading has the whole name.
  std::string name = platform.device.name.substr(0, platform.device.name.find(" @ "));
  for (const std::string_view noise : {"(R)", "(TM)", " Processor", " CPU"}) {
    for (std::size_t at = name.find(noise); at != name.npos; at = name.find(noise))
      name.erase(at, noise.size());
  }
  return "a CPU (" + name + ")";
}

std::string other_work_sentence(const Results& run) {
  if (!run.shared_the_machine()) return "";
  const OtherWork& work = *run.other_work;
  std::vector<std::string> uses;
  if (work.crowds_the_cpu(run.platform.device))
    uses.push_back(fmt::format("other work used {:.1f} of its {} CPU cores", work.cores, work.of_cores));
  if (work.gpu_processes > 0)
    uses.push_back(fmt::format("{} other process{} had the GPU open", work.gpu_processes,
                               work.gpu_processes == 1 ? "" : "es"));
  return fmt::format("The machine was busy: {}. Times may be too long, and speed-ups wrong.",
                     join(uses, ", and "));
}

std::vector<std::string> group_notes(const WorkloadGroup& group) {
  std::vector<std::pair<std::string, std::vector<std::string>>> labels_by_note;
  for (const LabelledCase& entry : group.cases) {
    add_case_notes(group, entry, [&](const std::string& note) {
      auto known =
          std::ranges::find_if(labels_by_note, [&](const auto& other) { return other.first == note; });
      if (known == labels_by_note.end()) known = labels_by_note.insert(known, {note, {}});
      known->second.push_back(entry.label);
    });
  }
  std::vector<std::string> notes;
  for (const auto& [note, labels] : labels_by_note) {
    const bool all = labels.size() == group.cases.size() && labels.size() > 2;
    const std::string some =
        labels.size() > 8 ? fmt::format("{} and {} more", labels[0], labels.size() - 1) : join(labels, ", ");
    notes.push_back(fmt::format("{}: {}.", all ? "Every case" : some, note));
  }
  return notes;
}

}  // namespace ampbench
