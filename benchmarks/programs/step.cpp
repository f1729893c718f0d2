// A row for the step and one for each phase, since compare.py compares only rows' times.
#include <algorithm>
#include <iostream>

#include "benchmarks/support/suite.h"
#include "harness/core/exit_code.h"
#include "harness/core/flag_values.h"
#include "harness/subjects/engine/live_case.h"

namespace ampbench::bench {
namespace {

// A case set up, checked and warmed up just as `run` does it.
struct WarmCase {
  WarmCase(Backend& backend, const Job& job, const CaseSpec& spec)
      : result{spec},
        live(backend, job, result, checks, job.cases[0].workload + " " + case_label(result.spec, job.cases)) {
  }

  // From the snapshot. A skipped step would be cheaper than a real one.
  double clean_block_ms(int steps) const {
    constexpr int kMostBackOffs = 8;
    for (int attempt = 0; attempt < kMostBackOffs; ++attempt) {
      live.trainer().restore();
      const int skipped = live.trainer().skipped_steps();
      const double ms = live.sampler().run_block(steps);
      if (live.trainer().skipped_steps() == skipped) return ms;
      live.trainer().snapshot();  // With the lowered scale, or every block would overflow alike.
    }
    throw Error("steps keep overflowing in FP16; use fewer steps, or bf16");
  }

  KernelChecks checks;
  CaseResult result;
  LiveCase live;
};

// In the order of Phase; empty for one that this case lacks.
std::vector<std::optional<Cost>> phase_costs(const Model& model) {
  std::vector<std::optional<Cost>> costs(kPhaseCount);
  const auto add = [&](Phase phase, const Program& program) {
    for (const Segment& segment : program) {
      auto& total = costs[static_cast<std::size_t>(phase)];
      for (const Op& op : segment.ops)
        total = Cost{total.value_or(Cost{}).flops + cost_of(op).flops,
                     total.value_or(Cost{}).bytes + cost_of(op).bytes};
    }
  };
  const Variant& variant = model.variants[0];
  costs[static_cast<std::size_t>(Phase::input)] =
      Cost{0, 2 * static_cast<double>(variant.input.bytes() + variant.loss.target.bytes())};
  if (model.settings.read_loss == Switch::on) costs[static_cast<std::size_t>(Phase::loss_read)] = Cost{};
  add(Phase::forward, variant.forward);
  add(Phase::backward, variant.backward);
  add(Phase::scaler, model.scaler.unscale);
  add(Phase::clip, model.clip);
  add(Phase::optimizer, model.optimizer.program());
  return costs;
}

// Each sample starts from the snapshot, so that the state cannot drift however many are asked for.
double sample_phase(Backend& backend, const WarmCase& warm, std::size_t phase) {
  StepTotals totals{};
  warm.live.trainer().restore();
  SyncedClock(backend, totals).step(warm.live.trainer());
  return totals[phase].synced;
}

Job job_for(const Suite& suite, const WorkloadSource& source) {
  return {.source = source,
          .cases = expand_cases(source, suite.options.axes, suite.backend().has_own_queue()),
          .budget_s = 1};
}

}  // namespace

void add_step_rows(Suite& suite) {
  Backend& backend = suite.backend();
  // A case's rows share it, and only one case is on the device at a time.
  const auto resident = std::make_shared<std::unique_ptr<WarmCase>>();
  for (const WorkloadSource& source :
       suite.workloads({"linear", "mlp", "gru-lm", "deepspeech2", "resnet50", "mobilenet-v2", "gpt2"})) {
    const Job job = job_for(suite, source);
    for (const CaseSpec& spec : job.cases) {
      const auto warm = [&backend, resident, job, spec]() -> const WarmCase& {
        if (*resident && (*resident)->result.spec != spec) resident->reset();
        if (!*resident) *resident = std::make_unique<WarmCase>(backend, job, spec);
        return **resident;
      };
      std::string name = spec.workload + "/" + case_label(spec, job.cases) + "/";
      std::ranges::replace(name, ' ', '/');
      const auto costs = phase_costs(build_model(workload_sizes(source, spec), spec.settings));
      Cost whole;
      for (std::size_t phase = 0; phase < kPhaseCount; ++phase) {
        if (!costs[phase]) continue;
        whole = {whole.flops + costs[phase]->flops, whole.bytes + costs[phase]->bytes};
        if (spec.settings.graph == Switch::on) continue;
        // A fixed count: a phase of microseconds would otherwise be given millions of whole steps.
        suite.add(
            name + name_of(static_cast<Phase>(phase)), spec.settings.precision,
            [&backend, warm, phase, cost = *costs[phase]] {
              return Subject{
                  [&backend, &ready = warm(), phase] { return sample_phase(backend, ready, phase); }, cost};
            },
            suite.options.steps);
      }
      suite.add(
          name + "step", spec.settings.precision,
          [warm, whole] {
            constexpr int kBlock = 2;
            return Subject{[&ready = warm()] { return ready.clean_block_ms(kBlock) / kBlock; }, whole};
          },
          suite.options.steps);
    }
  }
}

int serve_steps(Suite& suite) {
  const Job job = job_for(suite, suite.workloads({"mlp"})[0]);
  const WarmCase warm(suite.backend(), job, job.cases[0]);
  std::cout << "ready" << std::endl;  // NOLINT(performance-avoid-endl): the peer is waiting for it
  for (std::string line; std::getline(std::cin, line);) {
    const auto steps = static_cast<int>(whole_value("the number of steps", line, {1, 1000}));
    std::cout << fmt::format("{}\n", warm.clean_block_ms(steps) / steps) << std::flush;
  }
  return kDone;
}

}  // namespace ampbench::bench
