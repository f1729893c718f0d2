#include "harness/results/baselines.h"

#include <algorithm>
#include <cmath>

namespace ampbench {
namespace {

CaseSpec at_precision(CaseSpec spec, Precision precision) {
  spec.settings.precision = precision;
  return spec;
}

const CaseResult* timed_case(const CaseSpec& spec, const std::vector<CaseResult>& cases) {
  const auto found = std::ranges::find(cases, spec, &CaseResult::spec);
  return found != cases.end() && found->timing ? &*found : nullptr;
}

std::optional<Speedup> unpaired(const CaseResult& result, const CaseSpec& baseline,
                                const std::vector<CaseResult>& cases) {
  const CaseResult* found = timed_case(baseline, cases);
  if (found == nullptr) return std::nullopt;
  return make_speedup(unpaired_speedup(found->timing->step_ms, result.timing->step_ms), result.spec, baseline,
                      false);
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
    const auto paired =
        paired_speedup({off.samples.begin(), off.samples.end()}, {on.samples.begin(), on.samples.end()});
    const Stat ratio = paired ? *paired : unpaired_speedup(off, on);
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

Speedup make_speedup(const Stat& ratio, const CaseSpec& spec, const CaseSpec& baseline, bool paired) {
  const bool same_attention = spec.settings.attention == baseline.settings.attention;
  return {ratio.median,
          ratio.low,
          ratio.high,
          verdict_of(ratio),
          name_of(baseline.settings.precision) + (same_attention ? "" : " unfused"),
          paired};
}

void add_unpaired_speedups(std::vector<CaseResult>& cases) {
  for (CaseResult& result : cases) {
    if (!result.timing || covers_too_little(result)) continue;
    for (const CaseSpec& baseline : baseline_choices(result.spec)) {
      if (!result.speedup) result.speedup = unpaired(result, baseline, cases);
    }
    const auto twin = torch_default_twin(result.spec);
    if (twin && !result.speedup_over_torch_default)
      result.speedup_over_torch_default = unpaired(result, *twin, cases);
  }
}

void compare_with_twins(std::vector<CaseResult>& cases) {
  for (CaseResult& result : cases) {
    if (!result.timing) continue;
    for (const CaseSpec& baseline : baseline_choices(result.spec))
      compare_layers(result, timed_case(baseline, cases), &LayerResult::speedup);
    CaseSpec contiguous = result.spec;
    contiguous.settings.layout = Layout::contiguous;
    compare_layers(result, timed_case(contiguous, cases), &LayerResult::layout_speedup);
    CaseSpec unsearched = result.spec;
    unsearched.settings.autotune = Switch::off;
    if (result.search) settle_search(result, timed_case(unsearched, cases));
  }
}

}  // namespace ampbench
