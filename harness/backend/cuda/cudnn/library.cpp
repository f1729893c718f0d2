#include <dlfcn.h>

#include "harness/backend/cuda/cudnn/cudnn_plans.h"
#include "harness/backend/cuda/cudnn_library.h"
#include "harness/backend/cuda/plans.h"
#include "harness/core/error.h"

namespace ampbench::cuda {
namespace {

class CudnnPlanner final : public Planner {
 public:
  CudnnPlanner(const Gpu& gpu, cudnnHandle_t handle, CompiledKernels& compiled)
      : context_{gpu, {.handle = handle, .capability = gpu.capability()}, rules, compiled} {}

  Plan plan(const Op& op) override {
    return std::visit(
        [&](const auto& typed) -> Plan {
          if constexpr (requires { make_plan(context_, typed); }) {
            return make_plan(context_, typed);
          } else {
            static_assert(
                requires(PlanContext & ours) { make_plan(ours, typed); },
                "this operation has no CUDA plan: declare one in plans.h or cudnn_plans.h");
            throw std::logic_error(op_name(op) + " is not cuDNN's");
          }
        },
        op);
  }

  std::vector<Plan> candidates(const Op& op, std::size_t limit) override {
    const auto* convolution = std::get_if<Convolution>(&op);
    return convolution != nullptr ? convolution_plans(context_, *convolution, limit)
                                  : Planner::candidates(op, limit);
  }

  std::size_t reserve_bytes(const Op& op) override {
    return std::visit(
        [&](const auto& typed) -> std::size_t {
          if constexpr (requires { cuda::reserve_bytes(context_, typed); })
            return cuda::reserve_bytes(context_, typed);
          return 0;
        },
        op);
  }

  [[nodiscard]] std::size_t held_bytes() const override { return context_.held_bytes; }

  [[nodiscard]] Compilation compilation() const override {
    Compilation total = context_.attention_compilation;
    for (const auto& [key, engines] : context_.convolutions) {
      total.ms += engines.compilation().ms;
      total.waited_ms += engines.compilation().waited_ms;
    }
    return total;
  }

 private:
  CudnnContext context_;
};

class RealCudnn final : public CudnnLibrary {
 public:
  explicit RealCudnn(const Gpu& gpu) : gpu_(gpu) {}

  [[nodiscard]] std::unique_ptr<Planner> make_planner() const override {
    return std::make_unique<CudnnPlanner>(gpu_, handle(), compiled_);
  }

  [[nodiscard]] std::string version() const override {
    const std::size_t version = cudnnGetVersion();
    const std::size_t major_unit = version >= 90000 ? 10000 : 1000;
    return fmt::format("{}.{}.{}", version / major_unit, version % major_unit / 100, version % 100);
  }

  [[nodiscard]] std::string describe_device() const override {
    if (!kDeviceless) throw Unsupported("describing a GPU needs cuDNN 9.8 or later");
    Descriptor device(kDeviceless->descriptor);
    device.set(kDeviceless->handle, CUDNN_TYPE_HANDLE, handle()).finalize("describing the GPU");
    std::vector<char> text(
        static_cast<std::size_t>(device.get_array(kDeviceless->json, CUDNN_TYPE_CHAR, 0, nullptr)) + 1);
    device.get_array(kDeviceless->json, CUDNN_TYPE_CHAR, std::ssize(text) - 1, text.data());
    return text.data();
  }

 private:
  // On first use, so that a cuDNN that has dropped this card stops only the workloads that need it.
  [[nodiscard]] cudnnHandle_t handle() const {
    if (handle_) return handle_.get();
    // cuDNN's file has one name whichever CUDA it was built for, so the loader cannot tell them apart.
    int driver = 0;
    cudaDriverGetVersion(&driver);
    const auto needed = static_cast<int>(cudnnGetCudartVersion() / 1000);
    if (needed > driver / 1000) {
      throw Unsupported(
          "the cuDNN that was found is for CUDA {}, and the driver supports {}; `ampbench doctor` names the "
          "one to install",
          needed, cuda_version_text(driver));
    }
    // It opens its own CUDA's cuBLASLt in mid-call, and ends the process if there is none.
    if (needed != kCudaMajor &&
        dlopen(fmt::format("libcublasLt.so.{}", needed).c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) {
      throw Unsupported(
          "the cuDNN that was found is for CUDA {}, whose cuBLASLt is missing; `ampbench doctor` names the "
          "one to install",
          needed);
    }
    auto created = make_owned("starting cuDNN", cudnnCreate, cudnnDestroy);
    check(cudnnSetStream(created.get(), gpu_.stream.get()), "giving cuDNN its stream");
    return (handle_ = std::move(created)).get();
  }

  const Gpu& gpu_;
  mutable Owned<cudnnHandle_t> handle_;
  mutable CompiledKernels compiled_;  // After the handle, so that its plans are destroyed first.
};

}  // namespace

Buffer CudnnContext::repeated(Index count, Index value) {
  const std::vector<int> values(static_cast<std::size_t>(count), static_cast<int>(value));
  held_bytes += values.size() * sizeof(int);
  return gpu.device_copy(values.data(), values.size() * sizeof(int));
}

std::unique_ptr<CudnnLibrary> open_cudnn(const Gpu& gpu) { return std::make_unique<RealCudnn>(gpu); }

}  // namespace ampbench::cuda
