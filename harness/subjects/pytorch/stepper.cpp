#include "harness/subjects/pytorch/stepper.h"

#include <utility>

namespace ampbench::pytorch {
namespace {

std::string some_of(const std::vector<std::string>& paths) {
  return paths[0] + (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "");
}

}  // namespace

StepsReply Stepper::take(const StepsOrder& order, std::optional<double> limit_s) {
  const bool was_fresh = session_.is_fresh();
  StepsReply reply;
  try {
    reply = merged_reply(session_.ask(encode(order), limit_s));
  } catch (const ScriptCrashed& crash) {
    if (was_fresh) throw;
    reply = take(order, limit_s);
    if (own_crashes_++ == 0) own_crash_ = crash.what();
    return reply;
  }
  if (std::exchange(counted_start_, session_.starts()) != session_.starts())
    steps_of_start_ = facts().steps_taken;
  steps_of_start_ += static_cast<int>(reply.steps.size());
  if (reply.cut_short) length_ = steps_of_start_;
  return reply;
}

StepsReply Stepper::take_in_a_row(const StepsOrder& order, std::optional<double> limit_s) {
  const bool was_fresh = session_.is_fresh();
  const StepsReply reply = take(order, limit_s);
  return reply.cut_short && !was_fresh ? take(order, limit_s) : reply;
}

std::string Stepper::refusal(const Imposed& imposed) {
  return session_.ask({{"order", "check"}, {"case", encode(imposed)}}).at(0).at("refusal");
}

void Stepper::learn_usual(const std::vector<Step>& steps) {
  if (usual_) return;
  usual_ = {.evaluations = std::ranges::min(steps, {}, &Step::evaluations).evaluations,
            .saves = std::ranges::min(steps, {}, &Step::saves).saves};
}

bool Stepper::is_usual(const Step& step) const {
  return accepts_all_ ||
         (step.backward_passes == facts().backward_passes && !step.at_epoch_edge && step.compilations == 0 &&
          step.evaluations <= usual_->evaluations && step.saves <= usual_->saves);
}

std::optional<double> Stepper::loader_ms_per_batch() {
  if (!loader_ms_) {
    const std::vector<Json> replies = session_.ask({{"order", "loader"}});
    decode(replies.empty() ? Json() : replies[0].value("ms_per_batch", Json()), loader_ms_.emplace());
  }
  return *loader_ms_;
}

std::vector<std::string> Stepper::notes() const {
  std::vector<std::string> notes;
  if (script_crashed())
    notes.push_back(
        fmt::format("{}, {}. It was started again, and the times are those of the steps that ran.",
                    own_crashes_ == 1 ? "Once" : fmt::format("{} times", own_crashes_), own_crash_));
  if (length_) {
    notes.push_back(fmt::format(
        "The script ends after {} steps, so it was started {} times; a longer run is quicker to measure.",
        *length_, session_.starts()));
  }
  if (accepts_all_) {
    notes.emplace_back(
        "Nearly every step starts an epoch, evaluates, saves or compiles, so such steps are in the times.");
  }
  if (const auto kept = session_.workspace().files("kept"); !kept.empty())
    notes.push_back(fmt::format("The script was not allowed to replace or remove {}.", some_of(kept)));
  if (const auto saved = session_.workspace().files("saved"); !saved.empty()) {
    notes.push_back(fmt::format(
        "The script saved {}. Weights are wound back between rounds, so do not resume from what it saved.",
        some_of(saved)));
  }
  return notes;
}

}  // namespace ampbench::pytorch
