#include <algorithm>
#include <cstdio>

#include "harness/backend/loader/cuda_loader.h"
#include "harness/catalogue/roofline.h"
#include "harness/core/flag_values.h"
#include "harness/flags/axis_flags.h"
#include "harness/results/baselines.h"
#include "harness/training/algorithm_search.h"
#include "reports/forecast/forecast_report.h"
#include "reports/json/results_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/plan_script.h"
#include "tools/ampbench/commands/script_flags.h"
#include "tools/ampbench/runner/output_folder.h"

namespace ampbench {
namespace {

struct PlanFlags {
  FlagTexts workloads, gpus, set, prices;
  AxisFlags axes;
  ScriptFlags script;
  std::string size, out, from_trace;
  bool json = false, overwrite = false;
};

Axes plan_axes(const PlanFlags& flags) {
  Axes axes = flags.axes.parsed();
  if (!flags.size.empty()) axes.size = parse_name<Size>(flags.size);
  axes.overrides = assignments("--set", flags.set);
  return axes;
}

// Loads cuDNN only when a convolution asks for it. If it cannot plan, the rest of the answer still stands.
class EngineSource {
 public:
  CaseResult model(const WorkloadSource& source, const CaseSpec& spec, const GpuModel& gpu) {
    try {
      if (!unavailable_)
        return model_case(source, spec, gpu, [this](const auto&... arguments) { return pick(arguments...); });
    } catch (const FileError&) {
      throw;
    } catch (const Error& error) {
      unavailable_ = module_ == nullptr;
      fmt::print(stderr, "{}",
                 wrapped(fmt::format("warning: cuDNN's engines are left out: {}", error.what()), "", "  "));
    }
    return model_case(source, spec, gpu, {});
  }

 private:
  AlgorithmChoice pick(const CudnnDescription& description, int capability, const Convolution& op) {
    if (module_ == nullptr) module_ = load_cuda().module;
    return choice_of(module_->plan_for_description(description.json, capability, op));
  }

  const BackendModule* module_ = nullptr;
  bool unavailable_ = false;
};

std::vector<GpuModel> chosen_gpus(const FlagTexts& texts) {
  std::vector<GpuModel> gpus;
  for (const std::string& name : list_items("--gpu", texts)) {
    for (const GpuModel& gpu : folded(name) == "all" ? listed_gpus() : std::vector{find_gpu(name)}) {
      const auto namesake = std::ranges::find(gpus, gpu.name, &GpuModel::name);
      if (namesake == gpus.end()) {
        gpus.push_back(gpu);
      } else if (namesake->source != gpu.source) {
        throw InputError("--gpu: two cards are named '{}'; change `name` in the file", gpu.name);
      }
    }
  }
  return gpus;
}

// For an hour, by the card's full name.
std::map<std::string, double> hourly_prices(const FlagTexts& texts, const std::vector<GpuModel>& gpus) {
  std::map<std::string, double> prices;
  for (const std::string& item : list_items("--price", texts)) {
    const std::size_t equals = item.rfind('=');
    if (equals == std::string::npos)
      throw InputError("--price: '{}' must be a card and its price for an hour, as in T4=0.35", item);
    const std::string name = item.substr(0, equals);
    const auto own =
        std::ranges::find_if(gpus, [&](const GpuModel& gpu) { return folded(gpu.name) == folded(name); });
    const std::string card = own != gpus.end() ? own->name : find_gpu(name).name;
    if (std::ranges::count(gpus, card, &GpuModel::name) == 0)
      throw InputError("--price: '{}' is the {}, which --gpu does not name; spell it as you did there", name,
                       card);
    const std::string amount = item.substr(equals + 1);
    prices[card] = real_value("--price", amount.starts_with('$') ? amount.substr(1) : amount, {0, 1e9});
  }
  return prices;
}

std::vector<PlanEntry> own_code_entries(const PlanFlags& flags) {
  const pytorch::ScriptOptions script = flags.script.options("auto");
  const Axes axes = flags.axes.parsed();
  refuse_for_a_script({{"a workload", !flags.workloads.empty()},
                       {"--batch", script.attach.empty() && !axes.chosen(&CaseSpec::batch).empty()},
                       {"--optimizer", !axes.chosen(&StepSettings::optimizer).empty()},
                       {"--attention", !axes.chosen(&StepSettings::attention).empty()},
                       {"--size", !flags.size.empty()},
                       {"--set", !flags.set.empty()},
                       {"--from-trace", !flags.from_trace.empty()}});
  return script_entries(script, axes);
}

std::vector<PlanEntry> chosen_entries(const PlanFlags& flags) {
  if (flags.script.given()) return own_code_entries(flags);
  flags.script.refuse_without_script();
  if (flags.from_trace.empty()) return workload_entries(flags.workloads, plan_axes(flags));
  if (!flags.workloads.empty() || flags.axes.given_beyond(kTraces) || !flags.set.empty() ||
      !flags.size.empty())
    throw InputError(
        "--from-trace forecasts the step as the trace has it, so it takes no workload, and of the axes only "
        "--precision and --layout");
  return trace_entries(flags.from_trace, flags.axes.parsed());
}

std::vector<CaseResult> cases_on(const GpuModel& gpu, const std::vector<PlanEntry>& entries,
                                 std::optional<double> price, EngineSource& engines) {
  constexpr double kHourMs = 3.6e6;
  std::vector<CaseResult> cases;
  for (const auto& [planned, source] : entries) {
    CaseResult& result = cases.emplace_back(source ? engines.model(*source, planned.spec, gpu)
                                                   : forecast::bounded_case(planned, gpu));
    forecast::add_forecast(planned, gpu, result);
    if (auto& forecast = result.model->forecast; forecast && price) {
      const double rate = 1000 * *price / kHourMs;
      forecast->cost_of_1000_steps = {rate * forecast->step_ms.median, rate * forecast->step_ms.low,
                                      rate * forecast->step_ms.high};
    }
  }
  settle_speedups(cases);
  return cases;
}

int plan(const PlanFlags& flags, const std::vector<std::string>& arguments) {
  if ((flags.workloads.empty() && flags.from_trace.empty() && !flags.script.given()) || flags.gpus.empty())
    throw InputError(
        "name a workload and a GPU, as in `ampbench plan mlp --gpu K80,T4`; for your own code, `ampbench "
        "plan --gpu T4,A100 -- python train.py`");
  const std::vector<GpuModel> gpus = chosen_gpus(flags.gpus);
  const std::map<std::string, double> prices = hourly_prices(flags.prices, gpus);
  std::optional<OutputFolder> out;
  // A script takes a while, so a folder that is in use should stop it first.
  if (!flags.out.empty() && flags.script.given()) out.emplace(flags.out, flags.overwrite);
  const std::vector<PlanEntry> entries = chosen_entries(flags);
  Results all{.platform = {.source = "modelled",
                           .device = {.kind = "cuda"},
                           .software = {{"ampbench", AMPBENCH_VERSION}}},
              .command = command_line(arguments),
              .complete = true};
  std::vector<std::string> names;
  EngineSource engines;
  for (const GpuModel& gpu : gpus) {
    names.push_back(gpu.name);
    const auto price = prices.find(gpu.name);
    const std::vector<CaseResult> cases =
        cases_on(gpu, entries, price != prices.end() ? std::optional(price->second) : std::nullopt, engines);
    all.cases.insert(all.cases.end(), cases.begin(), cases.end());
  }
  all.platform.device.name = join(names, ", ");
  const std::vector<Results> runs = split_by_gpu(all);
  for (const Section& section : sections_of(runs)) {
    for (const Finding& finding : forecast_findings(section)) all.findings.push_back(finding);
  }
  if (!flags.out.empty()) {
    if (!out) out.emplace(flags.out, flags.overwrite);
    out->save(all);
    fmt::print(stderr, "Report: {}\n", printable(out->report_path().string()));
  }
  std::vector<std::string> texts{forecast_text(runs, wants_bold())};
  for (const Results& run : runs) {
    if (!flags.workloads.empty()) texts.push_back(terminal_report(run, wants_bold()));
  }
  fmt::print("{}", flags.json ? results_json(all) : join(texts, "\n"));
  return kDone;
}

}  // namespace

Command plan_command(const std::vector<std::string>& arguments) {
  const auto flags = std::make_shared<PlanFlags>();
  PlanFlags& f = *flags;
  Command command{
      "plan",
      "Forecast a step on GPUs that you do not have. Nothing is measured. For your own script: ampbench plan "
      "--gpu LIST -- python train.py",
      {{"workloads", "NAME|FILE.toml", "Built-in workloads or your own files", &f.workloads},
       {"--gpu", "LIST", "Such as K80,T4,H100; all; or a card's FILE.toml", &f.gpus},
       {"--price", "LIST", "Each card's price for an hour, such as T4=0.35,A100=1.8", &f.prices},
       {"--from-trace", "TRACE", "Forecast a PyTorch trace's step, in place of a workload", &f.from_trace},
       {"--size", "SIZE", "full (default), small, tiny", &f.size},
       {"--set", "NAME=VALUE", "Override a workload's variable", &f.set},
       {"--json", "", "Print the results as JSON", &f.json},
       {"--out", "DIR", "Also write the three files of a run here", &f.out},
       {"--overwrite", "", "Replace an earlier run in --out", &f.overwrite}},
      [flags, arguments] { return plan(*flags, arguments); }};
  f.axes.add_to(command, 2, kPlans);
  f.script.add_to(command);
  return command;
}

}  // namespace ampbench
