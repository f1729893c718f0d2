// Gets training steps out of a script, whatever else it does between them: end, crash, evaluate or save.
#pragma once

#include "harness/subjects/pytorch/session.h"
#include "harness/subjects/pytorch/steps.h"

namespace ampbench::pytorch {

class Stepper {
 public:
  explicit Stepper(Session& session) : session_(session) {}

  [[nodiscard]] Session& session() const { return session_; }
  [[nodiscard]] const ScriptFacts& facts() const { return session_.facts(); }

  // A crash is the case's only if it comes again in a fresh process. Otherwise it counts as the script's end.
  StepsReply take(const StepsOrder& order, std::optional<double> limit_s = {});
  // The same, but again from a fresh start if the script's end cuts it short.
  StepsReply take_in_a_row(const StepsOrder& order, std::optional<double> limit_s = {});

  // Why the agent cannot impose it. Empty if it can.
  std::string refusal(const Imposed& imposed);

  // What all of these steps do is part of a step.
  void learn_usual(const std::vector<Step>& steps);
  [[nodiscard]] bool is_usual(const Step& step) const;
  void accept_every_step() { accepts_all_ = true; }

  // At most. Empty where a loader has no workers, or its epoch was too short to tell.
  std::optional<double> loader_ms_per_batch();
  // Empty until it has ended by itself.
  [[nodiscard]] std::optional<int> script_length() const { return length_; }
  void set_script_length(std::optional<int> length) { length_ = length; }
  [[nodiscard]] bool has_stepped_in_a_case() const { return usual_.has_value(); }

  [[nodiscard]] bool script_crashed() const { return own_crashes_ > 0; }
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  Session& session_;
  std::optional<Step> usual_;
  bool accepts_all_ = false;
  std::optional<std::optional<double>> loader_ms_;
  int counted_start_ = 0, steps_of_start_ = 0;
  std::optional<int> length_;
  int own_crashes_ = 0;
  std::string own_crash_;  // The first.
};

}  // namespace ampbench::pytorch
