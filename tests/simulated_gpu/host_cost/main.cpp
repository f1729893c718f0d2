// What the default suite, or the named workloads, cost the host at full size on an H100, with no card:
// planning by the real cuDNN, and the FP64 checks. As in a run, each wave of cases has a process of its own.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <list>
#include <set>

#include "harness/backend/check/plan_check.h"
#include "harness/backend/loader/open.h"
#include "harness/core/exit_code.h"
#include "harness/core/files.h"
#include "harness/core/stopwatch.h"
#include "harness/results/baselines.h"
#include "harness/subjects/engine/live_case.h"
#include "harness/subjects/engine/matrix.h"
#include "tests/simulated_gpu/host_cost/idle_card.h"
#include "tools/ampbench/runner/suite.h"

namespace ampbench::simulated {
namespace {

constexpr std::size_t kH100Bytes = 84'000'000'000;  // Less what CUDA's context takes.

struct WaveCost {
  std::size_t cases = 0;
  double small_checks_s = 0, planning_s = 0, real_shape_checks_s = 0;
};

// Processor time, which other programs on the machine do not lengthen.
void add_seconds(double& total, const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  total += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

class Wave {
 public:
  Wave(const Job& job, const std::string& description)
      : job_(job), card_({nullptr, description, 90}, kH100Bytes) {}

  // From case `first` on, after its baseline, until the card is full.
  WaveCost fill(std::size_t first) {
    try {
      const std::vector<CaseSpec> baselines = baseline_choices(job_.cases[first]);
      if (first > 0 && !baselines.empty()) load(baselines[0]);
      for (; first + cost_.cases < job_.cases.size(); ++cost_.cases) load(job_.cases[first + cost_.cases]);
    } catch (const OutOfMemory&) {
      if (cost_.cases == 0) throw;
    }
    return cost_;
  }

 private:
  void load(const CaseSpec& spec) {
    add_seconds(cost_.planning_s, [&] {
      const Model& model =
          models_.emplace_back(build_model(workload_sizes(job_.source, spec), spec.settings));
      const EngineRules rules{.may_compile = job_.may_compile, .crowded = !executables_.empty()};
      Executable& executable = executables_.emplace_back(card_, model, Tensors{}, rules);
      if (spec.settings.autotune == Switch::on) executable.search_algorithms();
    });
    // These need right answers to go on, so the CPU backend gives them, and its time counts too.
    add_seconds(cost_.small_checks_s, [&] { checks_.check(*cpu_.backend, models_.back()); });
    add_seconds(cost_.real_shape_checks_s, [&] {
      std::set<std::string> checked;
      // Each fails, but only after it has worked out all that it expects.
      for (const Op* op : models_.back().ops()) {
        if (checked.insert(signature(*op)).second) check_plan(card_, *op, {[](std::byte*) {}}, nullptr);
      }
    });
  }

  const Job& job_;
  IdleCard card_;
  OpenDevice cpu_ = open_device("cpu");
  KernelChecks checks_;
  std::list<Model> models_;
  std::list<Executable> executables_;
  WaveCost cost_;
};

WaveCost in_own_process(const std::function<WaveCost()>& work) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw Error("cannot make a pipe");
  std::fflush(stdout);
  WaveCost cost;
  const pid_t child = fork();
  if (child == 0) {
    _exit(exit_code_of([&] {
      cost = work();
      return write(ends[1], &cost, sizeof cost) == sizeof cost ? kDone : kFailed;
    }));
  }
  close(ends[1]);
  const bool whole = read(ends[0], &cost, sizeof cost) == sizeof cost;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (!whole) throw Error("a wave failed");
  return cost;
}

int print_host_cost(const std::vector<std::string>& names) {
  std::vector<WorkloadSource> sources;
  for (const std::string& name : names) sources.push_back(find_workload(name));
  const std::string description = read_file(AMPBENCH_H100_DESCRIPTION, 1 << 20);
  fmt::print("Processor seconds\n{:<14}{:>6}{:>14}{:>10}{:>19}\n", "wave of", "cases", "small checks",
             "planning", "real-shape checks");
  const Stopwatch wall;
  double total_s = 0;
  for (const Job& job : plan_jobs(sources, {.size = Size::full}, {}, true)) {
    for (std::size_t done = 0; done < job.cases.size();) {
      const WaveCost cost = in_own_process([&] { return Wave(job, description).fill(done); });
      fmt::print("{:<14}{:>6}{:>14.2f}{:>10.2f}{:>19.2f}\n", job.cases[0].workload, cost.cases,
                 cost.small_checks_s, cost.planning_s, cost.real_shape_checks_s);
      total_s += cost.small_checks_s + cost.planning_s + cost.real_shape_checks_s;
      done += cost.cases;
    }
  }
  fmt::print("In all: {:.1f} s of processor time, {:.1f} s by the clock\n", total_s,
             wall.milliseconds() / 1000);
  return kDone;
}

}  // namespace
}  // namespace ampbench::simulated

int main(int argc, char** argv) {
  setenv("OMP_WAIT_POLICY", "passive", 1);  // The CPU backend's threads would spin, and that would count.
  return ampbench::exit_code_of([&] {
    return ampbench::simulated::print_host_cost({argv + 1, argv + argc});
  });
}
