#include <dlfcn.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "harness/backend/loader/open.h"
#include "harness/measure/clocks.h"
#include "harness/results/labels.h"
#include "harness/subjects/engine/matrix.h"
#include "harness/training/trainer.h"

namespace {

std::atomic<bool> counting_allocations = false;
std::atomic<int> our_allocations = 0;

bool is_in_onednn(void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 && std::strstr(place.dli_fname, "libdnnl") != nullptr;
}

}  // namespace

// For the whole process, the backend module included. What oneDNN allocates is not ours to prevent.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (counting_allocations && !is_in_onednn(__builtin_return_address(0))) ++our_allocations;
  if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace ampbench {
namespace {

template <class Work>
int allocations_in(const Work& work) {
  our_allocations = 0;
  counting_allocations = true;
  work();
  counting_allocations = false;
  return our_allocations;
}

void expect_no_allocation(const WorkloadSource& source, Axes axes) {
  const auto cpu = open_device("cpu").backend;
  ASSERT_GT(allocations_in([&] { cpu->make_events(1); }), 0) << "the count misses the backend module";
  axes.size = Size::tiny;
  const std::vector<CaseSpec> specs = expand_cases(source, axes, false);
  for (const CaseSpec& spec : specs) {
    Trainer trainer(*cpu, build_model(workload_sizes(source, spec), spec.settings));
    trainer.initialise(0);
    StepTotals totals{};
    MarkingClock marking;
    SyncedClock synced(*cpu, totals);
    InFlightClock in_flight(*cpu, totals);
    const auto steps = [&] {
      marking.step(trainer);
      synced.step(trainer);
      in_flight.step(trainer);
    };
    steps();
    EXPECT_EQ(allocations_in(steps), 0) << spec.workload << " " << case_label(spec, specs);
  }
}

TEST(SteadyStep, AllocatesNothingInAnyWorkload) {
  for (const WorkloadSource& source : builtin_workloads())
    expect_no_allocation(source, Axes().choose(&StepSettings::mode, {Mode::train, Mode::infer}));
}

TEST(SteadyStep, AllocatesNothingInAnyOptimizer) {
  expect_no_allocation(
      find_workload("mlp"),
      Axes()
          .choose(&StepSettings::optimizer, {OptimizerKind::sgd, OptimizerKind::adam, OptimizerKind::adamw})
          .choose(&StepSettings::optimizer_impl,
                  {OptimizerImpl::single, OptimizerImpl::foreach, OptimizerImpl::fused}));
}

TEST(SteadyStep, AllocatesNothingToCopyABatchOrReadTheLoss) {
  expect_no_allocation(find_workload("linear"),
                       Axes()
                           .choose(&StepSettings::read_loss, {Switch::on})
                           .choose(&StepSettings::data, {DataSource::pageable, DataSource::pinned}));
}

}  // namespace
}  // namespace ampbench
