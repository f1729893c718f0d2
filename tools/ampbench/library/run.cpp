// ampbench::run, the main() of a program that uses the library.
#include <cstdlib>
#include <set>

#include "harness/core/exit_code.h"
#include "harness/flags/parser.h"
#include "harness/subjects/library/own_case.h"
#include "tools/ampbench/runner/request.h"
#include "tools/ampbench/runner/worker.h"

namespace ampbench {
namespace {

using library::Definition;
using Definitions = std::vector<const Definition*>;

struct LibraryFlags {
  FlagTexts names;
  std::map<std::string, FlagTexts> axes;  // By flag.
  std::string device = "auto", budget = "2", workers, out;
  bool cold_l2 = false, no_cupti = false, trace = false, profile = false;
  bool overwrite = false, resume = false, list = false;
};

const Definition& definition_named(const Definitions& all, const std::string& name) {
  std::vector<std::string> names;
  for (const Definition* one : all) {
    if (one->name == name) return *one;
    names.push_back(one->name);
  }
  throw InputError("unknown benchmark '{}'{}", name, suggestion(name, names));
}

Definitions checked_definitions(const std::vector<Benchmark>& benchmarks) {
  if (benchmarks.empty()) throw InputError("ampbench::run was given no Benchmark");
  Definitions all;
  std::set<std::string> names;
  for (const Benchmark& benchmark : benchmarks) {
    const Definition* one = all.emplace_back(&Definition::of(benchmark));
    one->check();
    if (!names.insert(one->name).second)
      throw InputError("two benchmarks are named '{}'; rename one", one->name);
  }
  return all;
}

std::vector<Flag> common_flags(LibraryFlags& flags) {
  return {{"benchmarks", "NAME", "Which to run (default: all)", &flags.names},
          {"--device", "DEVICE", "auto (default), cpu, cuda:N, all", &flags.device},
          {"--budget", "SECONDS", "Timing for each case, once it has 10 rounds (default: 2)", &flags.budget},
          workers_flag(flags.workers),
          {"--cold-l2", "", "Flush the L2 cache before each step", &flags.cold_l2},
          {"--no-cupti", "", "Skip the pass that counts kernels and idle time", &flags.no_cupti},
          {"--trace", "", "Write a Chrome trace of each case, for Perfetto", &flags.trace},
          {"--profile", "", "Run 3 steps of each case between cudaProfilerStart and Stop", &flags.profile},
          {"--out", "DIR", "Where to write (default: a new folder in ampbench-results)", &flags.out},
          {"--resume", "", "Finish the run in --out, keeping the cases that it has", &flags.resume},
          {"--overwrite", "", "Replace an earlier run in --out", &flags.overwrite},
          {"--list", "", "Print the cases, and run nothing", &flags.list}};
}

// Benchmarks that have an axis of one name share its flag.
void add_axis_flags(const Definitions& all, LibraryFlags& flags, Command& command) {
  for (const Definition* one : all) {
    for (const library::AxisValues& axis : one->axes) {
      if (flags.axes.contains(axis.flag())) continue;
      if (axis.flag() == "--help" || std::ranges::count(command.flags, axis.flag(), &Flag::name) > 0)
        throw InputError("{}: the axis '{}' has the name of one of ampbench's flags; rename it", one->name,
                         axis.name);
      command.flags.push_back(
          {axis.flag(), "LIST", printable("Default: " + join(axis.values, ", ")), &flags.axes[axis.flag()]});
    }
  }
}

std::vector<std::vector<CaseSpec>> chosen_cases(const Definitions& all, const LibraryFlags& flags) {
  std::set<const Definition*> named;
  for (const std::string& name : flags.names) named.insert(&definition_named(all, name));
  std::vector<std::vector<CaseSpec>> lists;
  for (const Definition* one : all) {
    if (!named.empty() && !named.contains(one)) continue;
    for (CaseSpec& spec : lists.emplace_back(one->cases(flags.axes))) spec.cold_l2 = flags.cold_l2;
  }
  return lists;
}

int list_cases(const std::vector<std::vector<CaseSpec>>& lists) {
  for (const std::vector<CaseSpec>& cases : lists) {
    for (const CaseSpec& spec : cases) {
      std::string line = spec.workload;
      for (const OwnAxis& axis : spec.own_axes) line += fmt::format(" {}={}", axis.name, axis.value);
      fmt::print("{}\n", printable(line));
    }
  }
  return kDone;
}

int run_benchmarks(const Definitions& all, const LibraryFlags& flags, const std::string& command) {
  const std::vector<std::vector<CaseSpec>> cases = chosen_cases(all, flags);
  if (flags.list) return list_cases(cases);
  return carry_out(RunRequest{
      .own_cases = cases,
      .workers = parse_workers(flags.workers),
      .common = {.budget_s = real_value("--budget", flags.budget, {0, 86400}), .profile = flags.profile},
      .device = flags.device,
      .command = command,
      .out = flags.out,
      .overwrite = flags.overwrite,
      .resume = flags.resume,
      .trace = flags.trace,
      .cupti = !flags.no_cupti});
}

int run_own_program(const std::vector<std::string>& words, const Definitions& all) {
  if (is_worker()) {
    return worker_main([&](Backend& backend, const Job& job, JobObserver& observer) {
      if (job.cases.empty()) return;  // It was only asked for the device.
      library::run_own_job(definition_named(all, job.cases[0].workload), backend, job, observer);
    });
  }
  start_workers_with_our_arguments();
  const std::string program = program_path().filename().string();
  LibraryFlags flags;
  Command command{.name = program,
                  .help =
                      "Time each benchmark, and write results.json, results.csv and report.html. A LIST is "
                      "comma-separated.",
                  .flags = common_flags(flags),
                  .run = [&] { return run_benchmarks(all, flags, command_line(words, program)); }};
  add_axis_flags(all, flags, command);
  return parse_and_run(command, words);
}

}  // namespace

int run(int argc, char** argv, const std::vector<Benchmark>& benchmarks) {
  const int code = exit_code_of([&] {
    return run_own_program({argv + std::min(argc, 1), argv + argc}, checked_definitions(benchmarks));
  });
  // What the user's main() does afterwards is not to be done by each worker too.
  if (is_worker()) std::exit(code);
  return code;
}

}  // namespace ampbench
