#include "tools/ampbench/runner/advise.h"

#include "harness/subjects/engine/advice.h"

namespace ampbench {
namespace {

// The unchanged case runs again, so that each fix alternates with it.
std::optional<std::vector<Advice>> try_fixes(const CaseSpec& spec, const std::vector<Fix>& fixes,
                                             const MeasureAgainstFirst& measure) {
  std::vector<CaseSpec> specs{spec};
  for (const Fix& fix : fixes) fix.apply(specs.emplace_back(spec));
  const auto cases = measure(specs);
  if (!cases) return std::nullopt;
  std::vector<Advice> advice;
  for (std::size_t i = 0; i < fixes.size(); ++i) {
    const CaseResult& changed = cases->at(i + 1);
    advice.push_back(advice_from(fixes[i], cases->at(0), changed));
    if (changed.script) advice.back().code = changed.script->code;
  }
  return advice;
}

std::optional<std::vector<CaseResult>> measure_in_worker(const Job& original,
                                                         const std::vector<CaseSpec>& cases) {
  Job job{.device = original.device,
          .source = original.source,
          .cases = cases,
          .budget_s = original.budget_s,
          .seed = original.seed,
          .against_first = true};
  job.may_compile = original.may_compile;
  job.want_every_case();
  return measure_unsaved(job, "advice for " + cases[0].workload + ": ");
}

}  // namespace

// Gains need not add up, so those that gained are tried together too.
std::optional<std::vector<Advice>> advice_for(const CaseSpec& spec, const std::vector<Fix>& fixes,
                                              const MeasureAgainstFirst& measure) {
  auto advice = try_fixes(spec, fixes, measure);
  if (!advice) return std::nullopt;
  std::vector<Fix> gaining;
  for (std::size_t i = 0; i < fixes.size(); ++i) {
    const auto& speedup = (*advice)[i].speedup;
    if (speedup && speedup->verdict == Verdict::faster) gaining.push_back(fixes[i]);
  }
  if (gaining.size() > 1) {
    if (const auto together = try_fixes(spec, {all_together(gaining)}, measure))
      advice->push_back(together->front());
  }
  rank_advice(*advice);
  return advice;
}

bool try_advice(const std::vector<Job>& jobs, Results& results, const OutputFolder& out) {
  for (const Job& job : jobs) {
    const CaseResult* best = case_to_improve(results.cases, job.cases[0].workload);
    if (best == nullptr || std::ranges::count(results.advice, best->spec, &Advice::from) > 0) continue;
    const auto advice = advice_for(
        best->spec, fixes_that_apply(job.source, best->spec, results.platform.device.kind != "cpu"),
        [&](const std::vector<CaseSpec>& cases) { return measure_in_worker(job, cases); });
    if (!advice) return false;
    results.advice.insert(results.advice.end(), advice->begin(), advice->end());
    out.save(results);
  }
  return true;
}

}  // namespace ampbench
