#include <cuda_profiler_api.h>

#include <array>

#include "harness/backend/cuda/compile_cache.h"
#include "harness/backend/cuda/cudnn_library.h"
#include "harness/backend/cuda/cupti.h"
#include "harness/backend/cuda/plans.h"
#include "harness/backend/cuda/streams.h"
#include "harness/backend/cuda/versions.h"
#include "harness/backend/module.h"
#include "harness/backend/nvml.h"
#include "harness/core/files.h"

namespace ampbench::cuda {
namespace {

// Our kernels and cuBLAS where there is a plan for them, and cuDNN for the rest.
class CudaPlanner final : public Planner {
 public:
  CudaPlanner(const Gpu& gpu, const CudnnLibrary& cudnn) : context_{gpu}, cudnn_(cudnn) {}

  Plan plan(const Op& op) override {
    return std::visit(
        [&](const auto& typed) {
          if constexpr (requires { make_plan(context_, typed); }) {
            return make_plan(context_, typed);
          } else {
            return cudnn().plan(op);
          }
        },
        op);
  }

  std::vector<Plan> candidates(const Op& op, std::size_t limit) override {
    return std::holds_alternative<Convolution>(op) ? cudnn().candidates(op, limit)
                                                   : Planner::candidates(op, limit);
  }
  std::size_t reserve_bytes(const Op& op) override { return cudnn().reserve_bytes(op); }
  [[nodiscard]] std::size_t held_bytes() const override {
    return context_.held_bytes + (cudnn_planner_ ? cudnn_planner_->held_bytes() : 0);
  }
  [[nodiscard]] Compilation compilation() const override {
    return cudnn_planner_ ? cudnn_planner_->compilation() : Compilation{};
  }

 private:
  Planner& cudnn() {
    if (!cudnn_planner_) cudnn_planner_ = cudnn_.make_planner();
    cudnn_planner_->rules = rules;
    return *cudnn_planner_;
  }

  PlanContext context_;
  const CudnnLibrary& cudnn_;
  std::unique_ptr<Planner> cudnn_planner_;
};

std::string pci_bus_id(int index) {
  std::array<char, 32> id{};
  if (cudaDeviceGetPCIBusId(id.data(), id.size(), index) != cudaSuccess) cudaGetLastError();
  return id.data();
}

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

int version_from(cudaError_t (*read)(int*)) {
  int version = 0;
  check(read(&version), "reading CUDA's version");
  return version;
}

std::map<std::string, std::string> software_versions(const Gpu& gpu, const CudnnLibrary& cudnn,
                                                     const Nvml& nvml) {
  int blas = 0;
  check(cublasGetVersion(gpu.blas.get(), &blas), "reading cuBLAS's version");
  std::map<std::string, std::string> software{
      {"cuda_runtime", cuda_version_text(version_from(cudaRuntimeGetVersion))},
      {"cuda_driver", cuda_version_text(version_from(cudaDriverGetVersion))},
      {"cublas", blas_version_text(blas)},
      {"cudnn", cudnn.version()},
      {"nvidia_driver", nvml.driver_version()}};
  for (const char* variable :
       {"NVIDIA_TF32_OVERRIDE", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING", "CUDA_CACHE_DISABLE"}) {
    software[variable] = environment(variable);
  }
  std::erase_if(software, [](const auto& entry) { return entry.second.empty(); });
  return software;
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int index)
      : gpu_(index), cudnn_(open_cudnn(gpu_)), nvml_(pci_bus_id(index)), flag_(pinned(kSmallRead)) {}

  [[nodiscard]] Platform platform() const override {
    Platform platform;
    platform.device = {.kind = "cuda",
                       .name = gpu_.properties.name,
                       .id = fmt::format("cuda:{}", gpu_.index),
                       .compute_capability = capability_text(),
                       .processors = gpu_.properties.multiProcessorCount,
                       .memory_bytes = gpu_.properties.totalGlobalMem,
                       .l2_bytes = static_cast<std::uint64_t>(gpu_.properties.l2CacheSize),
                       .uuid = uuid_text(gpu_.properties.uuid)};
    platform.software = software_versions(gpu_, *cudnn_, nvml_);
    return platform;
  }

  [[nodiscard]] Support supports(Precision precision) const override {
    if ((precision == Precision::tf32 || precision == Precision::bf16) && gpu_.capability() < 80) {
      return {fmt::format("{} needs compute capability 8.0 or later, and the {} has {}",
                          precision == Precision::tf32 ? "TF32" : "BF16", gpu_.properties.name,
                          capability_text())};
    }
    if (precision == Precision::fp8 && gpu_.capability() < 89) {
      return {fmt::format("FP8 needs compute capability 8.9 or later, and the {} has {}",
                          gpu_.properties.name, capability_text())};
    }
    // Ada got its FP8 matmuls later than Hopper did.
    if (precision == Precision::fp8 && (!kFp8 || (gpu_.capability() == 89 && CUBLAS_VERSION < 120103)))
      return {"this build's CUDA has no FP8 for this GPU; build with CUDA 12.1 Update 1 or later"};
    if (precision == Precision::tf32 && environment("NVIDIA_TF32_OVERRIDE") == "0") {
      return {"NVIDIA_TF32_OVERRIDE=0 turns TF32 off; unset it"};
    }
    return {.native = precision != Precision::fp16 || gpu_.has_tensor_cores()};
  }
  [[nodiscard]] Support supports_graphs() const override { return {}; }

  [[nodiscard]] void* native_stream() const override { return gpu_.stream.get(); }
  void make_current() override { check(cudaSetDevice(gpu_.index), "selecting the GPU"); }

  std::size_t free_bytes() override { return gpu_.free_bytes(); }
  [[nodiscard]] std::size_t headroom_bytes() const override { return gpu_.headroom_bytes(); }
  Buffer allocate(std::size_t bytes) override { return gpu_.allocate(bytes); }
  Buffer allocate_pinned(std::size_t bytes) override { return pinned(bytes); }

  void copy(Copy kind, void* to, const void* from, std::size_t bytes) override {
    queue_copy(to, from, bytes, kind == Copy::to_device ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToDevice);
  }

  // A scalar goes through pinned memory, as PyTorch's item() does.
  void read(void* host, const void* device, std::size_t bytes) override {
    const bool small = bytes <= kSmallRead;
    queue_copy(small ? flag_.get() : host, device, bytes, cudaMemcpyDeviceToHost);
    check(cudaStreamSynchronize(gpu_.stream.get()), "waiting for the GPU");
    if (small) std::copy_n(flag_.get(), bytes, static_cast<std::byte*>(host));
  }

  void synchronize() override { check(cudaDeviceSynchronize(), "waiting for the GPU"); }

  std::unique_ptr<EventSet> make_events(std::size_t count) override {
    return make_stream_events(gpu_, count);
  }
  std::unique_ptr<Planner> make_planner() override { return std::make_unique<CudaPlanner>(gpu_, *cudnn_); }
  std::function<void()> capture(const std::function<void()>& work) override {
    return capture_graph(gpu_, work);
  }

  void with_queue_held(const std::function<void()>& work) override {
    hold_stream(gpu_, hold_flags_.get(), work);
  }

  [[nodiscard]] std::string compile_cache() const override { return compile_cache_; }
  std::optional<ClockSample> sample_clocks() override { return nvml_.sample(); }
  void set_profiling(bool on) override {
    check(on ? cudaProfilerStart() : cudaProfilerStop(), "switching the profiler");
  }
  std::unique_ptr<Recorder> start_recording() override { return start_cupti(gpu_); }

  [[nodiscard]] std::string describe_for_cudnn() const override { return cudnn_->describe_device(); }

 private:
  static constexpr std::size_t kSmallRead = 16;

  static Buffer pinned(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), "allocating pinned host memory");
    return {static_cast<std::byte*>(memory), cudaFreeHost};
  }

  void queue_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) const {
    if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, kind, gpu_.stream.get()), "copying memory");
  }

  [[nodiscard]] std::string capability_text() const {
    return fmt::format("{}.{}", gpu_.properties.major, gpu_.properties.minor);
  }

  Gpu gpu_;
  std::unique_ptr<CudnnLibrary> cudnn_;
  Nvml nvml_;
  Buffer flag_;
  Buffer hold_flags_ = pinned(2 * sizeof(int));
  std::string compile_cache_ =
      compile_cache_state(version_from(cudaRuntimeGetVersion), version_from(cudaDriverGetVersion));
};

int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for GPUs");
  return count;
}

}  // namespace
}  // namespace ampbench::cuda

const ampbench::BackendModule* ampbench_cuda_module() {
  using namespace ampbench;
  static const BackendModule module{
      cuda::device_count,
      [](int index) -> std::unique_ptr<Backend> { return std::make_unique<cuda::CudaBackend>(index); },
      cuda::plan_for_description};
  return &module;
}
