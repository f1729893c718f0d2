#include "harness/subjects/pytorch/facts.h"

#include "harness/core/files.h"

namespace ampbench::pytorch {
namespace {

DeviceInfo device_from(const Json& json) {
  DeviceInfo device;
  Codec field(json);
  field("kind", device.kind);
  field("id", device.id);
  field("name", device.name);
  field("compute_capability", device.compute_capability);
  field("processors", device.processors);
  field("memory_bytes", device.memory_bytes);
  field("l2_bytes", device.l2_bytes);
  field("uuid", device.uuid);
  if (device.kind == "cpu") device.name = system_field("/proc/cpuinfo", "model name");
  if (device.name.empty()) device.name = "CPU";
  return device;
}

}  // namespace

ScriptFacts facts_from(const Json& description) {
  ScriptFacts facts{.platform = {.device = device_from(description.at("device"))}};
  Codec field(description);
  field("rank", facts.rank);
  field("ranks", facts.ranks);
  field("local_ranks", facts.local_ranks);
  field("software", facts.platform.software);
  field("native", facts.native);
  field("framework", facts.framework);
  field("parameters", facts.parameters);
  field("weights", facts.weights);
  field("sharded_by", facts.sharded_by);
  field("titles", facts.titles);
  field("batch", facts.batch);
  field("modules", facts.modules);
  field("convolutions", facts.convolutions);
  field("recurrent", facts.recurrent);
  field("filter_rank", facts.filter_rank);
  field("optimizers", facts.optimizers);
  field("backward_passes", facts.backward_passes);
  field("steps_taken", facts.steps_taken);
  field("layout", facts.own.layout);
  field("autotune", facts.own.autotune);
  field("optimizer_impl", facts.own.optimizer_impl);
  field("compile", facts.own.compile);
  field("autocast", facts.autocast);
  field("lacks_cuda_for_autocast", facts.lacks_cuda_for_autocast);
  field("has_scaler", facts.has_scaler);
  field("matmul_tf32", facts.matmul_tf32);
  field("cudnn_tf32", facts.cudnn_tf32);
  field("no_fp16", facts.no_fp16);
  field("uses_lbfgs", facts.uses_lbfgs);
  if (const Json& loader = description.at("loader"); !loader.is_null())
    facts.loader = {.workers = loader.at("workers"), .pinned = loader.at("pinned")};
  return facts;
}

}  // namespace ampbench::pytorch
