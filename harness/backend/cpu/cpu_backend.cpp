// Work runs as it is issued, so the queue is always empty and an event is the host's clock.
#include <unistd.h>

#include <cstring>

#include "harness/backend/cpu/host_memory.h"
#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/plans.h"
#include "harness/backend/module.h"
#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/stopwatch.h"

namespace ampbench::cpu {
namespace {

class HostEvents final : public EventSet {
 public:
  explicit HostEvents(std::size_t count) : times_(count) {}
  void record(std::size_t index) override { times_.at(index) = host_milliseconds(); }
  double milliseconds(std::size_t from, std::size_t to) override { return times_.at(to) - times_.at(from); }

 private:
  std::vector<double> times_;
};

}  // namespace

Plan make_plan(const FusedAttention& /*op*/) {
  throw Unsupported("fused attention is cuDNN's, and needs a GPU");
}
Plan make_plan(const FusedAttentionBackward& op) { return make_plan(op.forward); }

namespace {

class CpuPlanner final : public Planner {
 public:
  Plan plan(const Op& op) override {
    return std::visit([](const auto& typed) { return make_plan(typed); }, op);
  }

  std::vector<Plan> candidates(const Op& op, std::size_t limit) override {
    const auto* convolution = std::get_if<Convolution>(&op);
    return convolution != nullptr ? convolution_plans(*convolution, limit) : Planner::candidates(op, limit);
  }

  std::size_t reserve_bytes(const Op& op) override {
    return std::visit(
        []<class T>(const T& typed) -> std::size_t {
          if constexpr (requires { cpu::reserve_bytes(typed); }) return cpu::reserve_bytes(typed);
          return 0;
        },
        op);
  }
};

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] Platform platform() const override {
    const std::string model = system_field("/proc/cpuinfo", "model name");
    Platform platform;
    platform.device = {.kind = "cpu",
                       .name = model.empty() ? "CPU" : model,
                       .id = "cpu",
                       .processors = omp_get_max_threads(),
                       .memory_bytes = total_host_bytes(),
                       .l2_bytes = static_cast<std::uint64_t>(std::max(0L, sysconf(_SC_LEVEL2_CACHE_SIZE)))};
    platform.software["onednn"] = onednn_version();
    return platform;
  }

  [[nodiscard]] Support supports(Precision precision) const override {
    if (precision == Precision::tf32) return {"TF32 needs an NVIDIA GPU of compute capability 8.0 or later"};
    return {.native = precision != Precision::fp8 && computes_in(autocast_type(precision))};
  }
  [[nodiscard]] Support supports_graphs() const override { return {"CUDA graphs need a GPU"}; }
  [[nodiscard]] bool has_own_queue() const override { return false; }

  std::size_t free_bytes() override { return free_host_bytes(); }
  Buffer allocate(std::size_t bytes) override { return allocate_host(bytes); }
  Buffer allocate_pinned(std::size_t bytes) override { return allocate_host(bytes); }
  void copy(Copy /*kind*/, void* to, const void* from, std::size_t bytes) override { read(to, from, bytes); }
  void read(void* host, const void* device, std::size_t bytes) override {
    for_each_block(bytes, [&](std::size_t first, std::size_t count) {
      std::memcpy(static_cast<std::byte*>(host) + first, static_cast<const std::byte*>(device) + first,
                  count);
    });
  }
  void synchronize() override {}

  std::unique_ptr<EventSet> make_events(std::size_t count) override {
    return std::make_unique<HostEvents>(count);
  }
  std::unique_ptr<Planner> make_planner() override { return std::make_unique<CpuPlanner>(); }
  std::function<void()> capture(const std::function<void()>& /*work*/) override {
    throw Unsupported("{}", supports_graphs().refusal);
  }
};

}  // namespace
}  // namespace ampbench::cpu

const ampbench::BackendModule* ampbench_cpu_module() {
  using namespace ampbench;
  static const BackendModule module{
      [] { return 1; }, [](int) -> std::unique_ptr<Backend> { return std::make_unique<cpu::CpuBackend>(); }};
  return &module;
}
