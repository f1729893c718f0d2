#include "harness/results/regressions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ampbench {
namespace {

constexpr double kFalseAlarmRisk = 0.05;
// Beyond this many pairs the normal curve serves; in the far tail it errs on the safe side.
constexpr std::size_t kMostExactPairs = 900;

// The share of orderings in which `after` wins at most `wins` pairs. Their counts are the coefficients of a
// Gaussian binomial, built a factor at a time.
double exact_tail(std::size_t m, std::size_t n, std::size_t wins) {
  std::vector<long double> counts(wins + 1);
  counts[0] = 1;
  long double orderings = 1;
  for (std::size_t i = 1; i <= m; ++i) {
    for (std::size_t u = wins; u >= n + i; --u) counts[u] -= counts[u - n - i];
    for (std::size_t u = i; u <= wins; ++u) counts[u] += counts[u - i];
    orderings *= static_cast<long double>(n + i) / static_cast<long double>(i);
  }
  long double total = 0;
  for (const long double count : counts) total += count;
  return static_cast<double>(total / orderings);
}

// By the rounds alone, which know nothing of the noise between runs.
TimeChange change_in_rounds(const Stat& before, const Stat& after, double threshold_percent, double risk) {
  TimeChange change{.before_ms = before.samples.empty() ? before.median : median_of(before.samples),
                    .after_ms = after.samples.empty() ? after.median : median_of(after.samples)};
  if (std::abs(change.percent()) <= threshold_percent) return change;
  const bool slower = change.percent() > 0;
  const double chance = slower ? chance_of_ranking_higher(before.samples, after.samples)
                               : chance_of_ranking_higher(after.samples, before.samples);
  change.verdict = chance > risk ? Verdict::unclear : (slower ? Verdict::slower : Verdict::faster);
  return change;
}

double percent_of(double logarithm) { return 100 * std::expm1(logarithm); }

using Copies = std::vector<Timed>;  // Of one case, in a side's runs.

// A replay is known by its operations, whatever its file was called.
using CaseKey = std::pair<CaseSpec, std::string>;
CaseKey key_of(const CaseResult& result) {
  CaseSpec spec = result.spec;
  if (!result.replay_digest.empty()) spec.workload.clear();
  spec.own_baseline.reset();
  return {spec, result.replay_digest};
}

struct CasesOfSide {
  // Where a case ran in some of the runs and not in others, which of those stand for it.
  enum class Prefer { timed, failed };

  CasesOfSide(std::span<const Results> runs, Prefer prefer) {
    for (const Results& run : runs) {
      for (const CaseResult& result : run.cases) {
        const auto [place, is_new] = copies.try_emplace(key_of(result));
        if (is_new) order.push_back(&place->first);
        place->second.push_back({&run, &result});
      }
    }
    const auto is_other = [&](const Timed& timed) {
      return timed.result->timing.has_value() != (prefer == Prefer::timed);
    };
    for (auto& [key, list] : copies) {
      if (!std::ranges::all_of(list, is_other)) std::erase_if(list, is_other);
    }
  }

  std::map<CaseKey, Copies> copies;
  std::vector<const CaseKey*> order;
};

// A case that died early has not counted its parameters.
bool is_one_model(const CaseResult& one, const CaseResult& other) {
  return one.parameters == other.parameters || (!one.timing && one.parameters == 0) ||
         (!other.timing && other.parameters == 0);
}

bool any_was_busy(const Copies& copies) {
  return std::ranges::any_of(copies, [](const Timed& timed) { return timed.run->shared_the_machine(); });
}

// Another process on the GPU may use any share of it, so that is never known to be alike.
bool were_equally_busy(const Copies& before, const Copies& after) {
  constexpr double kAlikeCores = 0.25;
  const auto cores_of = [](const Timed& timed) { return timed.run->other_work.value_or(OtherWork{}).cores; };
  const auto shared_a_gpu = [](const Timed& timed) {
    return timed.run->other_work.value_or(OtherWork{}).gpu_processes > 0;
  };
  Copies all = before;
  all.insert(all.end(), after.begin(), after.end());
  if (std::ranges::any_of(all, shared_a_gpu)) return false;
  const auto [calmest, busiest] = std::ranges::minmax(all, {}, cores_of);
  return calmest.run->shared_the_machine() && cores_of(busiest) - cores_of(calmest) <= kAlikeCores;
}

bool is_one_kind_of_machine(const Timed& one, const Timed& other) {
  const DeviceInfo& first = one.run->platform.device;
  const DeviceInfo& second = other.run->platform.device;
  return first.name == second.name && first.processors == second.processors;
}

double pooled_median_ms(const Copies& copies) {
  std::vector<double> samples;
  for (const Timed& timed : copies) {
    for (const std::vector<double>& some : timed.result->timing->samples_by_worker())
      samples.insert(samples.end(), some.begin(), some.end());
  }
  return median_of(samples);
}

void judge_step(CaseChange& change, const Copies& before, const Copies& after, double threshold_percent,
                double risk) {
  const Shift shift = shift_between(before, after, Yardsticks::account_for_the_machine);
  TimeChange& step = change.step.emplace(TimeChange{pooled_median_ms(before), pooled_median_ms(after)});
  const double own = change.own_percent.emplace(percent_of(shift.own()));
  change.noise_percent = percent_of(shift.margin(risk));
  change.noise_is_assumed = shift.from_few_workers;
  const bool is_small = std::abs(own) <= threshold_percent;
  const bool is_clear = !is_small && std::abs(shift.own()) > shift.margin(risk);
  // Other work can stall a step by any amount, but never speeds one up.
  const bool may_be_stalled =
      is_clear ? any_was_busy(own > 0 ? after : before) : any_was_busy(before) || any_was_busy(after);
  const bool looks_the_same = is_small && std::abs(step.percent()) <= threshold_percent;
  if (looks_the_same) return;
  // Workers that all bore the same load show what it does, and a change far beyond that is the code's.
  const bool dwarfs_the_load = !shift.from_few_workers && were_equally_busy(before, after) &&
                               std::abs(shift.own()) > std::max(std::numbers::ln2, 3 * shift.margin(risk));
  if (may_be_stalled && !dwarfs_the_load) {
    change.doubt = Doubt::busy;
  } else if (!is_one_kind_of_machine(before[0], after[0])) {
    change.doubt = Doubt::machine;
  } else if (!is_clear) {
    change.doubt = std::abs(shift.machine) > std::abs(shift.own()) ? Doubt::machine : Doubt::noise;
  }
  step.verdict = change.doubt ? Verdict::unclear : (own > 0 ? Verdict::slower : Verdict::faster);
}

// Without samples, as a trace's are, a phase counts if it holds a good part of the step's change.
void add_phases(CaseChange& change, double threshold_percent, double risk) {
  const auto& then = change.before.result->timing->phases;
  const auto& now = change.after.result->timing->phases;
  const TimeChange& step = *change.step;
  if (!then || !now) return;
  for (const auto& [name, figures] : *now) {
    const PhaseResult* earlier = then->find(name);
    if (earlier == nullptr) continue;
    TimeChange phase =
        change_in_rounds(earlier->synced_ms, figures.synced_ms, threshold_percent, risk / kPhaseCount);
    const bool holds_much = (phase.after_ms - phase.before_ms) / (step.after_ms - step.before_ms) > 0.1;
    if (figures.synced_ms.samples.empty() && holds_much) phase.verdict = step.verdict;
    const bool moved = phase.verdict == Verdict::faster || phase.verdict == Verdict::slower;
    if (moved && (phase.verdict == step.verdict || !change.noise_percent)) change.phases[name] = phase;
  }
}

bool is_from_the_first_release(const Copies& copies) {
  return copies.size() == 1 && copies[0].result->timing->workers.empty();
}

CaseChange change_of(const Copies& before, const Copies& after, double threshold_percent, double risk) {
  CaseChange change{.before = before[0], .after = after[0]};
  if (!change.before.result->timing || !change.after.result->timing) return change;
  if (is_from_the_first_release(before) && is_from_the_first_release(after)) {
    change.step = change_in_rounds(change.before.result->timing->step_ms,
                                   change.after.result->timing->step_ms, threshold_percent, risk);
    if (change.step->verdict == Verdict::unclear) change.doubt = Doubt::noise;
  } else {
    judge_step(change, before, after, threshold_percent, risk);
  }
  add_phases(change, threshold_percent, risk);
  return change;
}

}  // namespace

double chance_of_ranking_higher(const std::vector<double>& before, const std::vector<double>& after) {
  if (before.empty() || after.empty()) return 1;
  std::vector<double> sorted = before;
  std::ranges::sort(sorted);
  // A tie counts against the change.
  std::size_t losses = 0;
  for (const double sample : after)
    losses += static_cast<std::size_t>(sorted.end() - std::ranges::lower_bound(sorted, sample));
  const std::size_t pairs = before.size() * after.size();
  if (pairs <= kMostExactPairs)
    return exact_tail(std::min(before.size(), after.size()), std::max(before.size(), after.size()), losses);
  const double deviation =
      std::sqrt(static_cast<double>(pairs) * static_cast<double>(before.size() + after.size() + 1) / 12);
  return std::erfc((static_cast<double>(pairs) / 2 - static_cast<double>(losses) - 0.5) / deviation /
                   std::sqrt(2.0)) /
         2;
}

RunChanges compare_runs(std::span<const Results> before, std::span<const Results> after,
                        double threshold_percent) {
  const CasesOfSide then(before, CasesOfSide::Prefer::timed);
  const CasesOfSide now(after, CasesOfSide::Prefer::failed);
  const auto is_shared = [&](const CaseKey& key) {
    return then.copies.contains(key) && now.copies.contains(key) &&
           is_one_model(*then.copies.at(key)[0].result, *now.copies.at(key)[0].result);
  };
  RunChanges changes;
  for (const CaseKey* key : then.order) {
    if (!is_shared(*key)) changes.only_before.push_back(then.copies.at(*key)[0]);
  }
  // A tenth is held back, so that the promise holds with room to spare.
  const double risk =
      0.9 * kFalseAlarmRisk / static_cast<double>(then.order.size() - changes.only_before.size());
  for (const CaseKey* key : now.order) {
    if (is_shared(*key)) {
      changes.shared.push_back(change_of(then.copies.at(*key), now.copies.at(*key), threshold_percent, risk));
    } else {
      changes.only_after.push_back(now.copies.at(*key)[0]);
    }
  }
  return changes;
}

}  // namespace ampbench
