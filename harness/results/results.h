// What a run produces. Times are milliseconds for one step.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/case_spec.h"
#include "harness/results/device_info.h"
#include "harness/results/finding.h"
#include "harness/results/modelled.h"
#include "harness/results/script.h"
#include "harness/results/search.h"
#include "harness/results/timing.h"
#include "harness/timeline/profile.h"

namespace ampbench {

enum class Status { ok, unsupported, out_of_memory, failed };
inline Spellings spellings(Status /*tag*/) {
  return {"status", {"ok", "unsupported", "out_of_memory", "failed"}};
}

struct Speedup {
  double median = 1, low = 1, high = 1;
  Verdict verdict = Verdict::unclear;
  std::string baseline;
  bool paired = true;
};

struct ClockSummary {
  int sm_mhz_low = 0, sm_mhz_high = 0, memory_mhz = 0, temperature_c = 0;
  double power_w = 0;
  std::vector<std::string> throttling;

  void add(const ClockSample& sample);
};

// One layer in one direction. Its time is the device's, between events, and includes its casts.
struct LayerResult {
  std::string name;
  Phase direction = Phase::forward;
  double ms = 0, flops = 0, bytes = 0;
  std::optional<double> speedup;         // Over the same layer in the case's baseline.
  std::optional<double> layout_speedup;  // Of channels-last over contiguous.
};

struct Misalignment {
  std::string layer;  // The first with this size.
  Index size = 0, padded = 0;

  [[nodiscard]] bool can_be_padded() const { return size > 4; }  // Nobody can pad an image's channels.
};

// CUPTI's view, from a pass of its own whose steps are longer than the timed ones: recording slows the host.
struct Activity {
  timeline::StepProfile profile;  // It has no phases for a graph.
  std::vector<std::string> warnings;
  ByPhase<timeline::Usage> own_phases;  // For a case of the library, in place of the profile's.
};

struct CaseResult {
  CaseSpec spec;
  Status status = Status::ok;
  std::string reason;
  bool native = true;
  Index parameters = 0;
  std::optional<Timing> timing;
  std::optional<double> setup_ms, autotune_ms, first_step_ms;
  std::optional<double> compile_ms;  // Compilation at run time, which setup_ms leaves out.
  std::string compile_cache;         // NVRTC's disk cache when the worker started: off, empty or filled.
  std::optional<std::uint64_t> peak_bytes;
  std::optional<double> loss_first, loss_last, loss_scale;
  std::optional<Speedup> speedup, speedup_over_torch_default;
  std::optional<ClockSummary> clocks;
  std::map<std::string, std::string> layer_types;
  std::vector<ConvolutionRecord> convolutions;
  std::optional<SearchResult> search;
  std::vector<LayerResult> layers;
  std::vector<Misalignment> misaligned;
  std::optional<double> fp8_scaling_ms;  // The part of the step that finds FP8's scales and quantises.
  // Of a replayed trace: the share of its matmul, convolution and attention time that the step stands for.
  std::optional<double> coverage;
  std::string replay_digest;           // Empty where the user named the trace.
  std::optional<double> flops, bytes;  // Of a step, as a program stated them to the library.
  std::optional<ModelDetails> model;
  std::optional<ScriptDetails> script;
  std::optional<Activity> activity;
  std::string unrecorded;  // Why there is no activity or trace, where one was due.
  std::string trace;       // The file's path inside the run's folder.

  void add_clocks(const ClockSample& sample) {
    if (!clocks) clocks.emplace();
    clocks->add(sample);
  }
};

// Empty unless both the amount and the step's time are known.
inline std::optional<double> per_second(std::optional<double> amount, const CaseResult& result) {
  if (!amount || !result.timing) return std::nullopt;
  return *amount / result.timing->step_ms.median * 1000;
}

// The fault may have been the moment's, such as another job's memory.
inline bool deserves_another_try(const CaseResult& result) {
  return result.status == Status::failed || result.status == Status::out_of_memory;
}

// With less, the operations that were replayed say nothing of the model.
constexpr double kLeastCoverage = 0.5;
inline bool covers_too_little(const CaseResult& result) {
  return result.coverage.value_or(1) < kLeastCoverage;
}

// A fix that was tried, in alternation with the case that it changes.
struct Advice {
  std::string fix, change, flags;
  CaseSpec from;
  Status status = Status::ok;
  std::string reason;
  std::optional<double> step_ms, gain_ms;  // The gain is for as many samples as the unchanged step has.
  std::optional<Speedup> speedup;          // In samples a second.
  std::optional<std::string> code;         // For a script: the lines that give the changed case.
};

// A row of a benchmark program.
struct OperationResult {
  std::string name, note;
  std::optional<double> ms;
  double flops_per_s = 0, bytes_per_s = 0, share_of_ceiling = 0;
};

// Part `index` of `count`, from 1.
struct Shard {
  int index = 1, count = 1;
  bool operator==(const Shard&) const = default;
};

// When and where a run that was cut off went on.
struct Resumption {
  std::string started, host, uuid;
};

// What else used the machine while a run went on.
struct OtherWork {
  double cores = 0;  // On average, of the `of_cores` that we may use.
  int of_cores = 0;
  int gpu_processes = 0;  // Others that had our GPU open.

  [[nodiscard]] bool crowds_the_cpu(const DeviceInfo& device) const;
};

struct Results {
  Platform platform;
  std::string command, started;
  bool complete = false;
  unsigned seed = 0;
  std::vector<CaseResult> cases;
  std::vector<Finding> findings;
  std::vector<Advice> advice;
  std::vector<OperationResult> operations;
  std::string origin;  // The file that it was read from.
  std::string host;
  std::string sweep;  // A digest of all that was asked for, the same in each shard and on each device.
  std::optional<Shard> shard;
  std::vector<CaseResult> yardstick;  // The same in every shard, since their own cases all differ.
  std::vector<Resumption> resumed;
  std::vector<std::string> notes;  // Of the run as a whole.
  std::optional<OtherWork> other_work;

  [[nodiscard]] bool shared_the_machine() const {
    return other_work && (other_work->crowds_the_cpu(platform.device) || other_work->gpu_processes > 0);
  }
};

// A plan holds several GPUs' cases. Any other run comes back as it is.
std::vector<Results> split_by_gpu(Results results);

}  // namespace ampbench
