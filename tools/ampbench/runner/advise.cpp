#include "tools/ampbench/runner/advise.h"

#include "harness/subjects/engine/advice.h"

namespace ampbench {
namespace {

// The unchanged case runs again, so that each fix alternates with it.
std::optional<std::vector<Advice>> try_fixes(const Job& original, const CaseSpec& spec,
                                             const std::vector<Fix>& fixes) {
  Job job{.device = original.device,
          .source = original.source,
          .cases = {spec},
          .budget_s = original.budget_s,
          .seed = original.seed,
          .against_first = true};
  for (const Fix& fix : fixes) fix.apply(job.cases.emplace_back(spec));
  job.want_every_case();
  const auto cases = measure_unsaved(job, "advice for " + spec.workload + ": ");
  if (!cases) return std::nullopt;
  std::vector<Advice> advice;
  for (std::size_t i = 0; i < fixes.size(); ++i)
    advice.push_back(advice_from(fixes[i], cases->at(0), cases->at(i + 1)));
  return advice;
}

// Gains need not add up, so those that gained are tried together too.
std::optional<std::vector<Advice>> advice_for(const Job& job, const CaseSpec& spec, bool on_gpu) {
  const std::vector<Fix> fixes = fixes_that_apply(job.source, spec, on_gpu);
  auto advice = try_fixes(job, spec, fixes);
  if (!advice) return std::nullopt;
  std::vector<Fix> gaining;
  for (std::size_t i = 0; i < fixes.size(); ++i) {
    const auto& speedup = (*advice)[i].speedup;
    if (speedup && speedup->verdict == Verdict::faster) gaining.push_back(fixes[i]);
  }
  if (gaining.size() > 1) {
    if (const auto together = try_fixes(job, spec, {all_together(gaining)}))
      advice->push_back(together->front());
  }
  rank_advice(*advice);
  return advice;
}

}  // namespace

bool try_advice(const std::vector<Job>& jobs, Results& results, const OutputFolder& out) {
  for (const Job& job : jobs) {
    const CaseResult* best = case_to_improve(results.cases, job.cases[0].workload);
    if (best == nullptr || std::ranges::count(results.advice, best->spec, &Advice::from) > 0) continue;
    const auto advice = advice_for(job, best->spec, results.platform.device.kind != "cpu");
    if (!advice) return false;
    results.advice.insert(results.advice.end(), advice->begin(), advice->end());
    out.save(results);
  }
  return true;
}

}  // namespace ampbench
