#include "harness/results/baselines.h"

#include <algorithm>
#include <cmath>

#include "harness/results/labels.h"

namespace ampbench {
namespace {

CaseSpec at_precision(CaseSpec spec, Precision precision) {
  spec.settings.precision = precision;
  return spec;
}

class TimedCases {
 public:
  explicit TimedCases(const std::vector<CaseResult>& cases) {
    for (const CaseResult& result : cases) {
      by_spec_.emplace(result.spec, &result);
    }
  }

  [[nodiscard]] const CaseResult* find(const CaseSpec& spec) const {
    const auto found = by_spec_.find(spec);
    return found != by_spec_.end() && found->second->timing ? found->second : nullptr;
  }
  [[nodiscard]] bool has_failed(const CaseSpec& spec) const {
    return by_spec_.contains(spec) && find(spec) == nullptr;
  }

 private:
  std::map<CaseSpec, const CaseResult*> by_spec_;
};

// Two cases that alternated have as many rounds in a worker, unless some were discarded.
std::optional<Stat> paired_in_each_worker(const Timing& baseline, const Timing& candidate) {
  const auto theirs = baseline.samples_by_worker();
  const auto ours = candidate.samples_by_worker();
  Rounds baseline_rounds;
  Rounds candidate_rounds;
  for (std::size_t worker = 0; worker < std::min(theirs.size(), ours.size()); ++worker) {
    if (theirs[worker].size() != ours[worker].size()) continue;
    baseline_rounds.insert(baseline_rounds.end(), theirs[worker].begin(), theirs[worker].end());
    candidate_rounds.insert(candidate_rounds.end(), ours[worker].begin(), ours[worker].end());
  }
  return paired_speedup(baseline_rounds, candidate_rounds);
}

// `speedup` is the first worker's, if the case alternated there with a baseline.
void settle(std::optional<Speedup>& speedup, const CaseResult& result, const CaseResult& baseline) {
  const Stat unpaired = unpaired_speedup(baseline.timing->step_ms, result.timing->step_ms);
  const Speedup fallback = make_speedup(unpaired, result.spec, baseline.spec, Pairing::unpaired);
  if (!speedup || !speedup->paired) speedup = fallback;
  if (!speedup->paired || speedup->baseline != fallback.baseline) return;
  Stat ratio{speedup->median, speedup->low, speedup->high};
  if (result.timing->workers.size() > 1)
    ratio = paired_in_each_worker(*baseline.timing, *result.timing).value_or(ratio);
  speedup = make_speedup(agreeing_with(unpaired.median, ratio), result.spec, baseline.spec, Pairing::paired);
}

std::string baseline_name(const CaseSpec& spec, const CaseSpec& baseline) {
  if (spec.own_baseline) return own_axis_word(*spec.own_baseline);
  const bool same_attention = spec.settings.attention == baseline.settings.attention;
  return name_of(baseline.settings.precision) + (same_attention ? "" : " unfused");
}

void compare_layers(CaseResult& result, const CaseResult* twin, std::optional<double> LayerResult::*ratio) {
  if (twin == nullptr || twin == &result) return;
  std::map<std::pair<std::string, Phase>, double> twin_ms;
  for (const LayerResult& layer : twin->layers) twin_ms[{layer.name, layer.direction}] = layer.ms;
  for (LayerResult& layer : result.layers) {
    const auto found = twin_ms.find({layer.name, layer.direction});
    if (found != twin_ms.end() && layer.ms > 0 && !(layer.*ratio)) layer.*ratio = found->second / layer.ms;
  }
}

// Whole steps outrank the trials, which run each convolution alone on a warm cache.
void settle_search(CaseResult& result, const CaseResult* unsearched) {
  SearchResult& search = *result.search;
  bool gains = search.gain_ms > 0;
  if (unsearched != nullptr) {
    const Stat& off = unsearched->timing->step_ms;
    const Stat& on = result.timing->step_ms;
    // The two have baselines of their own, so one may have gone on for more rounds.
    const std::vector<double> first_off = unsearched->timing->samples_by_worker()[0];
    const std::vector<double> first_on = result.timing->samples_by_worker()[0];
    const auto paired =
        paired_speedup({first_off.begin(), first_off.end()}, {first_on.begin(), first_on.end()});
    const Stat ratio = paired ? agreeing_with(off.median / on.median, *paired) : unpaired_speedup(off, on);
    search.gain_ms = on.median * (ratio.median - 1);
    search.gain_from = "steps";
    gains = ratio.low > 1;
  }
  if (gains)
    search.payback_steps =
        static_cast<Index>(std::ceil((search.build_ms + search.trial_ms) / search.gain_ms));
}

}  // namespace

std::vector<CaseSpec> baseline_choices(const CaseSpec& spec) {
  std::vector<CaseSpec> choices;
  if (spec.own_baseline) {
    CaseSpec first = spec;
    for (OwnAxis& axis : first.own_axes) {
      if (axis.name == spec.own_baseline->name) axis = *spec.own_baseline;
    }
    if (first != spec) choices.push_back(first);
    return choices;
  }
  if (spec.as_written) {
    CaseSpec written = spec;
    written.settings = *spec.as_written;
    written.settings.mode = spec.settings.mode;
    if (written != spec) choices.push_back(written);
    return choices;
  }
  if (spec.settings.precision != Precision::fp32) choices.push_back(at_precision(spec, Precision::fp32));
  if (spec.settings.attention == Attention::fused)
    choices.emplace_back(spec).settings.attention = Attention::unfused;
  return choices;
}

std::optional<CaseSpec> torch_default_twin(const CaseSpec& spec) {
  const Precision precision = spec.settings.precision;
  if (precision == Precision::fp32 || precision == Precision::torch_default || precision == Precision::as_is)
    return std::nullopt;
  return at_precision(spec, Precision::torch_default);
}

Speedup make_speedup(const Stat& ratio, const CaseSpec& spec, const CaseSpec& baseline, Pairing pairing) {
  return {.median = ratio.median,
          .low = ratio.low,
          .high = ratio.high,
          .verdict = verdict_of(ratio),
          .baseline = baseline_name(spec, baseline),
          .paired = pairing == Pairing::paired};
}

void settle_speedups(std::vector<CaseResult>& cases) {
  const TimedCases timed(cases);
  for (CaseResult& result : cases) {
    if (!result.timing || covers_too_little(result)) continue;
    for (const CaseSpec& choice : baseline_choices(result.spec)) {
      const CaseResult* baseline = timed.find(choice);
      // It can fail in a later worker, or in the check that follows its timing.
      if (timed.has_failed(choice) && result.speedup &&
          result.speedup->baseline == baseline_name(result.spec, choice))
        result.speedup.reset();
      if (baseline == nullptr) continue;
      settle(result.speedup, result, *baseline);
      break;
    }
    const auto twin = torch_default_twin(result.spec);
    if (twin && timed.has_failed(*twin)) result.speedup_over_torch_default.reset();
    if (const CaseResult* found = twin ? timed.find(*twin) : nullptr)
      settle(result.speedup_over_torch_default, result, *found);
  }
}

void compare_with_twins(std::vector<CaseResult>& cases) {
  const TimedCases timed(cases);
  for (CaseResult& result : cases) {
    if (!result.timing) continue;
    for (const CaseSpec& baseline : baseline_choices(result.spec))
      compare_layers(result, timed.find(baseline), &LayerResult::speedup);
    CaseSpec contiguous = result.spec;
    contiguous.settings.layout = Layout::contiguous;
    compare_layers(result, timed.find(contiguous), &LayerResult::layout_speedup);
    CaseSpec unsearched = result.spec;
    unsearched.settings.autotune = Switch::off;
    if (result.search) settle_search(result, timed.find(unsearched));
  }
}

}  // namespace ampbench
