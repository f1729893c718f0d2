#include "harness/findings/rule_list.h"

#include "harness/core/text.h"

namespace ampbench::rules {

bool matters(const Evidence& seen, double ms, double share) {
  return ms > 0 && (ms >= share * seen.step_ms || ms > seen.reported_ms.value_or(ms));
}

bool lacks_tensor_cores(const Evidence& seen) {
  return seen.emulated ||
         (seen.gpu && seen.gpu->ability(seen.amp.value_or(Precision::fp16)) != Ability::tensor_core);
}

bool optimizer_is_unfused(const Evidence& seen) {
  return seen.trace != nullptr && !seen.trace->clues.optimizer.fused &&
         !fused_optimizer_code(seen.trace->clues).empty();
}

std::string of_the_step(const Evidence& seen, double ms) {
  return fmt::format("{} of the {} ms {}", share_text(ms, seen.step_ms), milliseconds_text(seen.step_ms),
                     seen.unit);
}

std::string times_text(double count) { return count < 1.5 ? "once" : fmt::format("{:.0f} times", count); }

std::string at_place(std::string_view lead, const timeline::Place& place) {
  return place.text().empty() ? "" : std::string(lead) + place.text();
}

std::string idle_place(const Evidence& seen, timeline::IdleCause cause) {
  if (seen.trace == nullptr || !seen.trace->idling.places.contains(cause)) return "";
  return at_place(". For much of that, the CPU is in ", seen.trace->idling.places.at(cause));
}

void Fixes::offer(bool applies, std::string advice, std::string code) {
  if (applies) add(std::move(advice), std::move(code));
}

void Fixes::add(std::string advice, std::string code) {
  advice_.push_back(std::move(advice));
  if (!code.empty()) code_.push_back(std::move(code));
}

Diagnosis Fixes::for_the(std::string evidence, std::optional<double> ms) const {
  return {.evidence = std::move(evidence),
          .advice = join(advice_, ". "),
          .ms = ms,
          .code = code_.empty() ? std::nullopt : std::optional(join(code_, "\n"))};
}

std::string fused_optimizer_code(const timeline::Clues& clues) {
  const std::string& name = clues.optimizer.name;
  if (name != "Adam" && name != "AdamW" && name != "SGD") return "";
  return fmt::format("optimizer = torch.optim.{}(model.parameters(), lr=lr, fused=True)", name);
}

}  // namespace ampbench::rules
