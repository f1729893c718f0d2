#include "benchmarks/support/suite.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>

#include "harness/core/text.h"
#include "harness/measure/nvtx.h"

namespace ampbench::bench {

Suite::Suite(BenchOptions chosen, Fp8Rows fp8)
    : options(std::move(chosen)), device_(open_device(options.device)) {
  options.axes.size = options.size.value_or(backend().has_own_queue() ? Size::full : Size::small);
  std::vector defaults{Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16};
  if (fp8 == Fp8Rows::by_default) defaults.push_back(Precision::fp8);
  std::vector<Precision> precisions =
      chosen_or(without_as_is(options.axes.chosen(&StepSettings::precision)), defaults);
  if (fp8 == Fp8Rows::none && std::ranges::count(precisions, Precision::fp8) > 0)
    throw InputError("--precision: under fp8 these operations run in BF16; pass bf16, or use bench_gemm");
  // Left out, since compare.py would take a skipped row's zero for a time.
  std::erase_if(precisions, [&](Precision precision) {
    const Support support = backend().supports(precision);
    if (!support) fmt::print(stderr, "Leaving out {}: {}\n", name_of(precision), support.refusal);
    return !support;
  });
  if (precisions.empty())
    throw Error("this device has none of those precisions; `ampbench devices` lists what it has");
  options.axes.choose(&StepSettings::precision, precisions);
  // A tiny matmul is no ceiling for a shape of the user's own.
  const bool needs_real_ceilings = !options.shapes.empty() && platform().source != "simulated";
  ceilings_.emplace(backend(), needs_real_ceilings ? Size::full : options.axes.size);
}

// The rows hold device memory, which must go before the backend.
Suite::~Suite() { benchmark::ClearRegisteredBenchmarks(); }

std::string shape_name(const Shape& shape) {
  std::vector<std::string> extents;
  for (const Index extent : shape) extents.push_back(std::to_string(extent));
  return join(extents, "x");
}

std::vector<Shape> Suite::shapes(const std::string& formats, const DefaultShapes& defaults) const {
  for (const Shape& shape : options.shapes) {
    std::vector<std::string> axes;
    for (const std::string& format : split(formats, ' ')) {
      if (split(format, ',').size() == shape.size()) axes = split(format, ',');
    }
    if (axes.empty()) {
      throw InputError("--shape {} has {} numbers, and takes {}", shape_name(shape), shape.size(),
                       join(split(formats, ' '), " or "));
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (shape[i] == 0 && axes[i] != "PAD")
        throw InputError("--shape {}: {} must be 1 or more", shape_name(shape), axes[i]);
    }
  }
  const Size size = options.axes.size;
  return chosen_or(options.shapes, size == Size::full
                                       ? defaults.full
                                       : (size == Size::small ? defaults.small : defaults.tiny));
}

std::vector<WorkloadSource> Suite::workloads(const std::vector<std::string>& defaults) const {
  std::vector<WorkloadSource> sources;
  for (const std::string& name : chosen_or(options.workloads, defaults))
    sources.push_back(find_workload(name));
  return sources;
}

void Suite::make_resident(const std::string& name, const std::function<Subject()>& make) {
  if (resident_name_ == name) return;
  const nvtx::Range range(nvtx::Stage::warm_up);
  resident_name_.clear();
  resident_ = {};
  resident_ = make();
  resident_.sample_ms();
  resident_name_ = name;
}

void Suite::measure(benchmark::State& state, Precision precision) {
  // Every row has every counter, and none is NaN: the CSV reporter aborts on the one, and JSON cannot hold
  // the other.
  const Cost cost = resident_.cost;
  const double floor_s = std::max(cost.flops > 0 ? cost.flops / ceilings_->flops_per_s(precision) : 0,
                                  cost.bytes > 0 ? cost.bytes / ceilings_->bytes_per_s() : 0);

  const nvtx::Range range(nvtx::Stage::measure);
  double seconds = 0;
  while (state.KeepRunning()) {
    const double sample = resident_.sample_ms() / 1000;
    state.SetIterationTime(sample);
    seconds += sample;
  }
  const double runs_per_s = seconds > 0 ? static_cast<double>(state.iterations()) / seconds : 0;
  state.counters["flops_per_s"] = cost.flops * runs_per_s;
  state.counters["bytes_per_s"] = cost.bytes * runs_per_s;
  state.counters["share_of_ceiling"] = floor_s * runs_per_s;
  state.SetLabel(resident_.label);
}

void Suite::add(const std::string& name, Precision precision, std::function<Subject()> make,
                Index iterations) {
  const auto body = [this, name, precision, make = std::move(make)](benchmark::State& state) {
    const nvtx::Range range(name);
    try {
      make_resident(name, make);
      measure(state, precision);
    } catch (const DeviceLost&) {
      throw;
    } catch (const Error& error) {
      failed_ = failed_ || (dynamic_cast<const Unsupported*>(&error) == nullptr &&
                            dynamic_cast<const OutOfMemory*>(&error) == nullptr);
      state.SkipWithError(printable(error.what()).c_str());
    }
  };
  auto* row = benchmark::RegisterBenchmark(printable(name).c_str(), body)
                  ->UseManualTime()
                  ->Unit(benchmark::kMicrosecond);
  if (platform().source == "simulated")
    iterations = 1;  // Its times mean nothing, so they cannot set a count.
  if (iterations > 0) row->Iterations(iterations);
}

void Suite::add_ops(const std::string& name, Precision precision, std::function<OpList()> make) {
  make();  // So that an impossible shape is refused before anything runs.
  add(name, precision, [this, make = std::move(make)] {
    const auto ops = std::make_shared<PlacedOps>(backend(), make());
    const auto timer = std::make_shared<OpTimer>(backend(), options.timing);
    return Subject{[ops, timer] { return timer->time([&] { ops->run(); }); }, ops->cost(), ops->algorithm()};
  });
}

}  // namespace ampbench::bench
