#include "harness/core/flag_values.h"
#include "harness/flags/axis_flags.h"
#include "harness/timeline/readers/read_trace.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/keep_flag.h"
#include "tools/ampbench/commands/script_flags.h"
#include "tools/ampbench/runner/request.h"
#include "tools/ampbench/runner/resume.h"
#include "tools/ampbench/runner/script_run.h"
#include "tools/ampbench/runner/shards.h"

namespace ampbench {
namespace {

struct RunFlags {
  FlagTexts workloads, set, keep_fp32;
  AxisFlags axes;
  ScriptFlags script;
  std::string device = "auto", size, out, budget = "2", seed = "0", vary_shapes = "1";
  std::string shard, from_trace, workers;
  bool resume = false, overwrite = false, profile = false, layers = false, trace = false, no_cupti = false,
       advise = false;
};

Axes axes_from(const RunFlags& flags) {
  Axes axes = flags.axes.parsed();
  axes.overrides = assignments("--set", flags.set);
  axes.vary_shapes = static_cast<int>(whole_value("--vary-shapes", flags.vary_shapes, {1, 32}));
  if (!flags.size.empty()) axes.size = parse_name<Size>(flags.size);
  return axes;
}

// Without its folder, or the endings that profilers and compressors add.
std::string trace_stem(const std::string& path) {
  std::string name = std::filesystem::path(path).filename().string();
  for (const std::string_view ending :
       {".gz", ".zst", ".xz", ".bz2", ".tar", ".zip", ".json", ".sqlite", ".nsys-rep", ".trace", ".pt"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return name.empty() || name == "-" ? "trace" : name;
}

TracedOps operations_to_measure(const RunFlags& flags) {
  const bool shapes_a_step = !flags.workloads.empty() || flags.axes.given_beyond(kTraces) ||
                             !flags.set.empty() || !flags.keep_fp32.empty() || flags.vary_shapes != "1";
  if (shapes_a_step || flags.advise || flags.trace || flags.profile) {
    throw InputError(
        "--from-trace times single operations as the trace has them, so it takes no workload, and of the "
        "axes only --precision, --layout and --autotune");
  }
  const timeline::Timeline trace = timeline::read_trace(flags.from_trace);
  const timeline::Analysis analysis = timeline::analyse(trace);
  TracedOps traced = traced_ops_of(analysis);
  const std::string& name = flags.script.name();
  traced.name = name.empty() ? traced_model_name(trace) : name;
  if (traced.name.empty()) traced.name = trace_stem(flags.from_trace);
  // Traces that the user gives one name are one model, whatever has changed between them.
  if (!name.empty()) traced.digest.clear();
  traced.notes.insert(traced.notes.begin(), analysis.warnings.begin(), analysis.warnings.end());
  return traced;
}

int run_script(const RunFlags& flags, const std::vector<std::string>& arguments) {
  const auto stray_axis = flags.axes.given_beyond(kScripts);
  refuse_for_a_script({{"a workload", !flags.workloads.empty()},
                       {stray_axis.value_or(""), stray_axis.has_value()},
                       {"--size", !flags.size.empty()},
                       {"--set", !flags.set.empty()},
                       {"--vary-shapes", flags.vary_shapes != "1"},
                       {"--seed", flags.seed != "0"},
                       {"--from-trace", !flags.from_trace.empty()},
                       {"--shard", !flags.shard.empty()},
                       {"--resume", flags.resume}});
  if (flags.trace && (flags.no_cupti || flags.profile)) refuse_trace_without_cupti();
  Axes axes = flags.axes.parsed();
  axes.keep_fp32 = kept_patterns(flags.keep_fp32);
  return carry_out(ScriptRequest{.script = flags.script.options(flags.device),
                                 .axes = axes,
                                 .each = {.budget_s = real_value("--budget", flags.budget, {0, 86400}),
                                          .layers = flags.layers,
                                          .nsight = flags.profile},
                                 .workers = parse_workers(flags.workers).value_or(1),
                                 .command = command_line(arguments),
                                 .out = flags.out,
                                 .overwrite = flags.overwrite,
                                 .trace = flags.trace,
                                 .cupti = !flags.no_cupti,
                                 .advise = flags.advise});
}

int run_benchmark(const RunFlags& flags, const std::vector<std::string>& arguments) {
  if (flags.script.given()) return run_script(flags, arguments);
  flags.script.refuse_without_script(/*may_have_name=*/!flags.from_trace.empty());
  if (const auto flag = flags.axes.given_beyond(kWorkloads))
    throw InputError("{} is for a script; give its command after `--`", *flag);
  if (flags.resume && !flags.overwrite && !flags.out.empty() && names_only_a_folder(arguments))
    restart_as_saved(flags.out);
  Axes axes = axes_from(flags);
  Job common{.budget_s = real_value("--budget", flags.budget, {0, 86400}),
             .seed = static_cast<unsigned>(whole_value("--seed", flags.seed, {0, 4294967295.0})),
             .profile = flags.profile,
             .layers = flags.layers};
  if (!flags.from_trace.empty()) common.replay = operations_to_measure(flags);
  std::vector<WorkloadSource> sources;
  for (const std::string& name : flags.workloads) sources.push_back(find_workload(name));

  // The device decides the size later, and the full one has every layer.
  axes.keep_fp32 = kept_patterns(flags.keep_fp32, sources.empty() ? builtin_workloads() : sources,
                                 {flags.size.empty() ? Size::full : axes.size, axes.overrides});
  return carry_out(
      RunRequest{.sources = sources,
                 .workers = parse_workers(flags.workers),
                 .axes = axes,
                 .size_was_chosen = !flags.size.empty(),
                 .common = common,
                 .device = flags.device,
                 .shard = flags.shard.empty() ? std::nullopt : std::optional(parse_shard(flags.shard)),
                 .command = command_line(arguments),
                 .out = flags.out,
                 .overwrite = flags.overwrite,
                 .resume = flags.resume,
                 .trace = flags.trace,
                 .cupti = !flags.no_cupti,
                 .advise = flags.advise});
}

}  // namespace

Command run_command(const std::vector<std::string>& arguments) {
  const auto flags = std::make_shared<RunFlags>();
  RunFlags& f = *flags;
  Command command{
      "run",
      "Time training steps, and write results.json, results.csv and report.html. A LIST is comma-separated. "
      "For your own script: ampbench run [OPTIONS] -- python train.py",
      {{"workloads", "NAME|FILE.toml", "Built-in workloads or your own files (default: the suite)",
        &f.workloads},
       {"--device", "DEVICE", "auto (default), cpu, cuda:N, all", &f.device},
       {"--size", "SIZE", "full (default on a GPU), small (default on a CPU), tiny", &f.size},
       {"--set", "NAME=VALUE", "Override a workload's variable", &f.set},
       keep_flag(f.keep_fp32),
       {"--vary-shapes", "N", "Cycle through N input sizes", &f.vary_shapes},
       {"--layers", "", "Also time each layer", &f.layers},
       {"--advise", "", "Measure each fix that applies, and rank them by gain", &f.advise},
       {"--from-trace", "TRACE",
        "Time a PyTorch trace's matmuls, convolutions and attention, in place of a workload", &f.from_trace},
       {"--trace", "", "Write a Chrome trace of each case, for Perfetto or `explain`", &f.trace},
       {"--no-cupti", "", "Skip the pass that counts kernels and idle time", &f.no_cupti},
       {"--budget", "SECONDS", "Timing for each case, once it has 10 rounds (default: 2)", &f.budget},
       workers_flag(f.workers),
       {"--seed", "N", "For weights and data (default: 0)", &f.seed},
       {"--profile", "", "Run 3 steps of each case between cudaProfilerStart and Stop", &f.profile},
       {"--out", "DIR", "Where to write (default: a new folder in ampbench-results)", &f.out},
       {"--shard", "I/N", "Run only the Ith of N parts; `report` merges their folders", &f.shard},
       {"--resume", "", "Finish the run in --out, keeping the cases that it has", &f.resume},
       {"--overwrite", "", "Replace an earlier run in --out", &f.overwrite}},
      [flags, arguments] { return run_benchmark(*flags, arguments); }};
  f.axes.add_to(command, 1, kWorkloads | kScripts);
  f.script.add_to(command);
  return command;
}

}  // namespace ampbench
