#include "tests/simulated_gpu/host_cost/idle_card.h"

#include "harness/core/error.h"

namespace ampbench::simulated {
namespace {

void run_nothing(std::byte* /*workspace*/) {}

class IdlePlanner final : public Planner {
 public:
  IdlePlanner(cuda::CudnnTarget target, cuda::EngineChoice choice)
      : target_(std::move(target)), choice_(std::move(choice)) {}

  Plan plan(const Op& op) override { return candidates(op, 1)[0]; }

  std::vector<Plan> candidates(const Op& op, std::size_t limit) override {
    const auto* convolution = std::get_if<Convolution>(&op);
    if (convolution == nullptr) return {Plan{run_nothing}};
    cuda::EngineChoice choice = choice_;
    choice.workspace_limit -= rules.own_bytes;
    choice.may_compile = rules.may_compile;
    auto& engines = engines_.try_emplace(signature(op), target_, *convolution, choice).first->second;
    std::vector<Plan> plans;
    for (const cuda::Engine& engine : engines.first(limit)) plans.push_back(engine.as_plan(run_nothing));
    return plans;
  }

 private:
  cuda::CudnnTarget target_;
  cuda::EngineChoice choice_;
  std::map<std::string, cuda::ConvolutionEngines> engines_;
};

struct EqualTimes final : EventSet {
  void record(std::size_t /*index*/) override {}
  double milliseconds(std::size_t /*from*/, std::size_t /*to*/) override { return 1; }
};

}  // namespace

Buffer IdleCard::allocate(std::size_t bytes) {
  static std::byte never_touched;
  if (bytes > free_) throw OutOfMemory("the card is full");
  free_ -= bytes;
  return {&never_touched, [this, bytes](std::byte*) { free_ += bytes; }};
}

std::unique_ptr<EventSet> IdleCard::make_events(std::size_t /*count*/) {
  return std::make_unique<EqualTimes>();
}

std::unique_ptr<Planner> IdleCard::make_planner() {
  return std::make_unique<IdlePlanner>(target_,
                                       cuda::EngineChoice{.workspace_limit = room_, .compiled = compiled_});
}

}  // namespace ampbench::simulated
