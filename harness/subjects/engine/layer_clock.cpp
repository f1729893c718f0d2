#include "harness/subjects/engine/layer_clock.h"

#include "harness/backend/cost.h"

namespace ampbench {

LayerClock::LayerClock(Timebase& timebase, const Model& model)
    : timebase_(timebase), cycle_(model.variants.size()) {
  std::size_t most_segments = 0;
  const auto add_costs = [&](Phase direction, const Program& program) {
    for (const Segment& segment : program) {
      if (segment.ops.empty()) continue;
      const auto [place, is_new] = index_.emplace(std::pair(direction, segment.layer), layers_.size());
      if (is_new) layers_.push_back({segment.layer, direction});
      for (const Op& op : segment.ops) {
        const Cost cost = cost_of(op);
        layers_[place->second].flops += cost.flops / static_cast<double>(cycle_);
        layers_[place->second].bytes += cost.bytes / static_cast<double>(cycle_);
      }
    }
  };
  for (const Variant& variant : model.variants) {
    add_costs(Phase::forward, variant.forward);
    add_costs(Phase::backward, variant.backward);
    most_segments = std::max(most_segments, variant.forward.size() + variant.backward.size());
  }
  samples_.resize(layers_.size());
  visited_.reserve(most_segments);
  events_ = timebase.make_events(2 * most_segments);
}

void LayerClock::time_cycle(Steppable& subject) {
  for (auto& samples : samples_) samples.push_back(0);
  for (std::size_t size = 0; size < cycle_; ++size) {
    visited_.clear();
    step(subject);
    timebase_.synchronize();
    for (std::size_t i = 0; i < visited_.size(); ++i) {
      const auto place = index_.find({visited_[i].first, *visited_[i].second});
      if (place != index_.end())
        samples_[place->second].back() +=
            events_->milliseconds(2 * i, 2 * i + 1) / static_cast<double>(cycle_);
    }
  }
}

std::vector<LayerResult> LayerClock::results() const {
  std::vector<LayerResult> layers = layers_;
  for (std::size_t i = 0; i < layers.size(); ++i) layers[i].ms = median_of(samples_[i]);
  return layers;
}

void LayerClock::begin_phase(Phase phase) {
  MarkingClock::begin_phase(phase);
  phase_ = phase;
}

void LayerClock::begin_layer(const std::string& name) {
  MarkingClock::begin_layer(name);
  events_->record(2 * visited_.size());
  visited_.emplace_back(phase_, &name);
}

void LayerClock::end_layer() {
  events_->record(2 * visited_.size() - 1);
  MarkingClock::end_layer();
}

}  // namespace ampbench
