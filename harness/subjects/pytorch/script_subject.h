// The user's own PyTorch code as a subject of the sweep.
#pragma once

#include "harness/subjects/pytorch/profiled.h"
#include "harness/subjects/pytorch/script_case.h"

namespace ampbench::pytorch {

struct SubjectOptions {
  CaseOptions each;
  bool precisions_were_chosen = false;
  bool times_search = false;           // Even where the script has cudnn.benchmark on already.
  bool kernels = true;                 // The profiler's pass records the GPU's work too.
  std::filesystem::path trace_folder;  // The run's folder, where traces are to be kept.
  // Judges a profiler's pass, against the baseline's if there is one.
  std::function<void(CaseResult&, const Profiled&, const std::optional<Profiled>& baseline)> judge;
};

class ScriptSubject final : public Subject {
 public:
  ScriptSubject(Stepper& stepper, std::vector<CaseSpec> cases, SubjectOptions options)
      : stepper_(stepper), cases_(std::move(cases)), options_(std::move(options)) {}

  std::unique_ptr<TimedCase> load(CaseResult& result) override;
  [[nodiscard]] bool can_alternate(const CaseSpec& one, const CaseSpec& other) const override {
    return one.settings.autotune == other.settings.autotune;
  }

 private:
  struct Seen {
    std::optional<std::string> out_of_memory;
    std::optional<Profiled> pass;
  };

  Seen& seen(const CaseSpec& spec);
  void record(ScriptSampler& sampler, CaseResult& result);
  [[nodiscard]] std::string trace_name(const CaseSpec& spec) const;

  Stepper& stepper_;
  std::vector<CaseSpec> cases_;
  SubjectOptions options_;
  std::vector<Seen> seen_{cases_.size()};
  std::optional<double> baseline_first_ms_;
};

// The search is paid in a case's first step, less what its twin's first step cost without one.
void add_search_costs(std::vector<CaseResult>& cases);

}  // namespace ampbench::pytorch
