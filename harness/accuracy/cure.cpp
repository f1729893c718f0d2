#include "harness/accuracy/cure.h"

#include <algorithm>

#include "harness/core/kept_layers.h"

namespace ampbench::accuracy {
namespace {

constexpr int kMostOverflowTrials = 24;
constexpr std::size_t kMostRoundingLayers = 8;
constexpr std::size_t kMostPruningTrials = 24;

using Names = std::vector<std::string>;

const std::string& module_of(const LayerError& layer) {
  return layer.module.empty() ? layer.name : layer.module;
}

// The last matmul first, since nothing after it averages its rounding away; then by the error that each adds.
Names rounding_suspects(const PrecisionOutputs& outputs) {
  std::vector<std::pair<double, std::string>> gains;
  double before = 0;
  for (const LayerError& layer : outputs.layers) {
    const double error = layer.relative_error.value_or(0);
    if (layer.multiplies) gains.emplace_back(error * error - before * before, module_of(layer));
    before = error;
  }
  if (!gains.empty()) gains.back().first = std::numeric_limits<double>::infinity();
  std::ranges::stable_sort(gains, std::greater(), [](const auto& gain) { return gain.first; });
  Names names;
  for (const auto& gain : gains) names.push_back(gain.second);
  return names;
}

class Search {
 public:
  Search(PrecisionOutputs failed, const Names& already_kept, const Trial& trial)
      : latest_(std::move(failed)), already_kept_(already_kept), trial_(trial) {}

  std::optional<Cure> run() {
    for (int trials = 0; latest_.error.first_overflow; ++trials) {
      if (trials == kMostOverflowTrials || !keep_and_try(overflowing_layers())) return std::nullopt;
    }
    const Names suspects = rounding_suspects(latest_);
    for (std::size_t count = 1; !latest_.error.safe && count <= kMostRoundingLayers; count *= 2)
      keep_and_try({suspects.begin(),
                    suspects.begin() + static_cast<std::ptrdiff_t>(std::min(count, suspects.size()))});
    if (!latest_.error.safe) return std::nullopt;
    prune();
    return Cure{patterns_for(kept_), latest_.error};
  }

 private:
  static Names patterns_for(Names names) {
    std::ranges::transform(names, names.begin(), literal_pattern);
    return names;
  }

  [[nodiscard]] bool covered(const std::string& name) const {
    return is_kept(patterns_for(kept_), name) || is_kept(already_kept_, name);
  }

  // The first to overflow, and all that FP32 shows would follow it. What reads a kept layer may come next.
  [[nodiscard]] Names overflowing_layers() const {
    const std::optional<Place>& origin = latest_.error.origin;
    Names names;
    for (const LayerError& layer : latest_.layers) {
      // A user's container only hands on what a module inside it made.
      const bool too_large =
          layer.type == DType::f16 && layer.largest_in_fp32 > kLargestHalf && (!origin || layer.multiplies);
      if (too_large || (!origin && layer.name == latest_.error.first_overflow))
        names.push_back(module_of(layer));
    }
    if (!origin) return names;
    // Outside every module, what overflows was most likely fed by the last matmul.
    const Names suspects = rounding_suspects(latest_);
    const std::string& blamed = origin->module.empty() && !suspects.empty() ? suspects[0] : origin->module;
    if (!blamed.empty()) names.push_back(blamed);
    return names;
  }

  // False if there was nothing new to keep.
  bool keep_and_try(const Names& names) {
    const Names before = kept_;
    for (const std::string& name : names) {
      if (covered(name)) continue;
      std::erase_if(kept_,
                    [&](const std::string& inner) { return pattern_covers(literal_pattern(name), inner); });
      kept_.push_back(name);
    }
    if (kept_ != before) latest_ = trial_(patterns_for(kept_));
    return kept_ != before;
  }

  // Layers were added several at a time, and some may not be needed.
  void prune() {
    const Names candidates = kept_;
    for (std::size_t i = 0; i < std::min(candidates.size(), kMostPruningTrials) && kept_.size() > 1; ++i) {
      Names fewer = kept_;
      std::erase(fewer, candidates[i]);
      if (PrecisionOutputs outputs = trial_(patterns_for(fewer)); outputs.error.safe) {
        kept_ = std::move(fewer);
        latest_ = std::move(outputs);
      }
    }
  }

  PrecisionOutputs latest_;
  const Names& already_kept_;
  const Trial& trial_;
  Names kept_;
};

}  // namespace

bool is_safe(const OutputError& error, bool are_logits) {
  const auto& measure = are_logits ? error.kl_divergence : error.relative_error;
  return !error.first_overflow && error.other_outputs_error.value_or(0) <= kHarmlessError && measure &&
         *measure <= (are_logits ? kHarmlessDivergence : kHarmlessError);
}

std::optional<Cure> find_cure(PrecisionOutputs failed, const Names& already_kept, const Trial& trial) {
  return Search(std::move(failed), already_kept, trial).run();
}

}  // namespace ampbench::accuracy
