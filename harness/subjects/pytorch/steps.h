// The order that makes a script take steps, and the raw samples that come back.
#pragma once

#include "harness/results/results.h"
#include "harness/subjects/pytorch/facts.h"

namespace ampbench::pytorch {

// How the agent watches a step. A lead-in step is one whose time is not wanted.
enum class Watch { lead_in, whole, synced, in_flight, types, layers, profiled };
inline Spellings spellings(Watch /*tag*/) {
  return {"clock", {"lead_in", "whole", "synced", "in_flight", "types", "layers", "profiled"}};
}

struct Imposed {
  CaseSpec spec;
  std::vector<std::string> kept_modules;  // The outermost that spec's patterns cover.
  std::optional<double> loss_scale;       // Empty for the scaler's first.
};
Imposed imposed_by(const CaseSpec& spec, const ScriptFacts& facts);
void fields(Codec& field, Imposed& imposed);

struct StepsOrder {
  Imposed imposed;
  std::vector<Watch> steps;
  std::vector<std::string> ranges;  // For NVTX, the outermost first.
  bool drain = false;               // The loaders' queues, first.
  std::string trace;                // Where torch.profiler writes, if it runs.
  bool kernels = false;             // It records the GPU's work too.
  bool nsight = false;              // Between cudaProfilerStart and Stop.
};
void fields(Codec& field, StepsOrder& order);

// One stretch of one phase. Under the synced clock, the device's time is that until the closing sync.
struct Span {
  Phase phase = Phase::input;
  double host_ms = 0, device_ms = 0, wait_ms = 0, backlog_ms = 0;
};

struct Step {
  Watch watch = Watch::lead_in;
  double ms = 0;
  std::vector<Span> spans;
  std::map<std::string, std::string> types;
  std::vector<LayerResult> layers;

  int backward_passes = 0, batches = 0, evaluations = 0, saves = 0, compilations = 0;
  bool at_epoch_edge = false;
  Shape input_shape;
  bool has_loss = false;
  std::optional<double> loss, loss_scale;  // A loss is empty too where it is not finite.
  bool skipped = false;                    // By the scaler.
};

struct StepsReply {
  std::vector<Step> steps;
  bool cut_short = false, moved_bce = false;
  std::optional<std::uint64_t> peak_bytes;
};

// The first rank's, but a step takes as long as the slowest rank's, and is unusual if any rank's is.
StepsReply merged_reply(const std::vector<Json>& replies);

}  // namespace ampbench::pytorch
