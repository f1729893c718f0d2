#include <algorithm>
#include <cstdio>

#include "harness/backend/loader/cuda_loader.h"
#include "harness/catalogue/roofline.h"
#include "harness/core/flag_values.h"
#include "harness/results/baselines.h"
#include "harness/training/algorithm_search.h"
#include "reports/json/results_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/axis_flags.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/runner/output_folder.h"
#include "tools/ampbench/runner/suite.h"

namespace ampbench {
namespace {

struct PlanFlags {
  FlagTexts workloads, gpus, set;
  AxisFlags axes;
  std::string size = "full", out;
  bool json = false, overwrite = false;
};

Axes plan_axes(const PlanFlags& flags) {
  Axes axes = flags.axes.parsed();
  axes.size = parse_name<Size>(flags.size);
  axes.overrides = assignments("--set", flags.set);
  return axes;
}

// Loads cuDNN only when a convolution asks for it. If it cannot plan, the rest of the answer still stands.
class EngineSource {
 public:
  CaseResult model(const Job& job, const CaseSpec& spec, const GpuModel& gpu) {
    try {
      if (!unavailable_)
        return model_case(job.source, spec, gpu,
                          [this](const auto&... arguments) { return pick(arguments...); });
    } catch (const FileError&) {
      throw;
    } catch (const Error& error) {
      unavailable_ = module_ == nullptr;
      fmt::print(stderr, "{}",
                 wrapped(fmt::format("warning: cuDNN's engines are left out: {}", error.what()), "", "  "));
    }
    return model_case(job.source, spec, gpu, {});
  }

 private:
  AlgorithmChoice pick(const CudnnDescription& description, int capability, const Convolution& op) {
    if (module_ == nullptr) module_ = load_cuda().module;
    return choice_of(module_->plan_for_description(description.json, capability, op));
  }

  const BackendModule* module_ = nullptr;
  bool unavailable_ = false;
};

int plan_workloads(const PlanFlags& flags, const std::vector<std::string>& arguments) {
  if (flags.workloads.empty() || flags.gpus.empty())
    throw InputError("name a workload and a GPU, as in `ampbench plan mlp --gpu K80,T4`");
  std::vector<WorkloadSource> sources;
  for (const std::string& name : flags.workloads) sources.push_back(find_workload(name));
  const std::vector<Job> jobs = plan_jobs(sources, plan_axes(flags), {}, true);
  Results all{.platform = {"modelled", {"cuda"}, {{"ampbench", AMPBENCH_VERSION}}},
              .command = command_line(arguments),
              .complete = true};
  std::vector<std::string> names;
  EngineSource engines;
  for (const std::string& name : list_items("--gpu", flags.gpus)) {
    const GpuModel gpu = find_gpu(name);
    if (std::ranges::count(names, gpu.name) > 0) continue;
    names.push_back(gpu.name);
    std::vector<CaseResult> cases;
    for (const Job& job : jobs) {
      for (const CaseSpec& spec : job.cases) cases.push_back(engines.model(job, spec, gpu));
    }
    add_unpaired_speedups(cases);
    all.cases.insert(all.cases.end(), cases.begin(), cases.end());
  }
  all.platform.device.name = join(names, ", ");
  const std::vector<Results> runs = split_by_gpu(all);
  if (!flags.out.empty()) {
    const OutputFolder out(flags.out, flags.overwrite);
    out.save(all);
    fmt::print(stderr, "Report: {}\n", printable(out.report_path().string()));
  }
  std::vector<std::string> texts;
  for (const Results& run : runs) texts.push_back(terminal_report(run, wants_bold()));
  fmt::print("{}", flags.json ? results_json(all) : join(texts, "\n"));
  return kDone;
}

}  // namespace

Command plan_command(const std::vector<std::string>& arguments) {
  const auto flags = std::make_shared<PlanFlags>();
  PlanFlags& f = *flags;
  Command command{"plan",
                  "Model what GPUs that you do not have would do with a workload. Nothing is measured.",
                  {{"workloads", "NAME|FILE.toml", "Built-in workloads or your own files", &f.workloads},
                   {"--gpu", "LIST", "Such as K80,T4,H100", &f.gpus},
                   {"--size", "SIZE", "full (default), small, tiny", &f.size},
                   {"--set", "NAME=VALUE", "Override a workload's variable", &f.set},
                   {"--json", "", "Print the results as JSON", &f.json},
                   {"--out", "DIR", "Also write the three files of a run here", &f.out},
                   {"--overwrite", "", "Replace an earlier run in --out", &f.overwrite}},
                  [flags, arguments] { return plan_workloads(*flags, arguments); }};
  f.axes.add_to(command, 2, kPlans);
  return command;
}

}  // namespace ampbench
