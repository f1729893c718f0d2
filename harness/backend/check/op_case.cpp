#include "harness/backend/check/op_case.h"

#include <fmt/format.h>

#include <cmath>

#include "harness/backend/check/plan_check.h"
#include "harness/backend/reference/reference.h"

namespace ampbench {
namespace {

// Each tensor gets an allocation of exactly its size, so that a sanitizer sees any overrun.
class CaseMemory {
 public:
  explicit CaseMemory(Backend& backend) : backend_(backend) {}
  CaseMemory(const CaseMemory&) = delete;
  CaseMemory& operator=(const CaseMemory&) = delete;
  ~CaseMemory() {
    for (const auto& [storage, buffer] : buffers_) storage->address = nullptr;
  }

  // Filled with NaN, so that an element that is never written shows.
  void place(const Tensor& tensor) {
    if (buffers_.contains(tensor.storage)) return;
    tensor.storage->address = (buffers_[tensor.storage] = backend_.allocate(tensor.storage->bytes)).get();
    const std::vector<std::byte> poison(tensor.storage->bytes, std::byte{0xff});
    backend_.copy(Copy::to_device, tensor.storage->address, poison.data(), poison.size());
    backend_.synchronize();
  }

 private:
  Backend& backend_;
  std::map<std::shared_ptr<Storage>, Buffer> buffers_;
};

}  // namespace

std::optional<std::string> find_mismatch(const Values& got, const Values& expected, double tolerance) {
  if (got.size() != expected.size())
    return fmt::format("{} elements, expected {}", got.size(), expected.size());
  double squares = 0;
  for (const double value : expected) squares += std::isfinite(value) ? value * value : 0;
  const double rms = std::sqrt(squares / static_cast<double>(expected.size()));
  for (std::size_t i = 0; i < got.size(); ++i) {
    const bool agrees = std::isfinite(expected[i])
                            ? std::abs(got[i] - expected[i]) <= tolerance * (std::abs(expected[i]) + rms)
                            : got[i] == expected[i] || (std::isnan(got[i]) && std::isnan(expected[i]));
    if (!agrees) return fmt::format("element {} is {:.9g}, expected {:.9g}", i, got[i], expected[i]);
  }
  return std::nullopt;
}

std::optional<std::string> check_case(Backend& backend, const OpCase& test) {
  CaseMemory device(backend);
  reference::Memory expected;
  for (const auto& [tensor, values] : test.inputs) {
    device.place(tensor);
    upload(backend, tensor, values);
    expected[tensor].values = download(backend, tensor);
  }
  const auto planner = backend.make_planner();
  planner->rules.may_compile = false;  // A compiled engine serves one shape, and is checked at that shape.
  for (const Op& op : test.ops) {
    const Tensors outputs = operands_of(op).outputs;
    planner->size_reserve(op);
    for (const Tensor& output : outputs) device.place(output);
    const Plan plan = runnable_plan(backend, *planner, op);
    const Buffer workspace = backend.allocate(plan.workspace_bytes);
    plan.run(workspace.get());
    backend.synchronize();
    reference::evaluate(op, expected);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].type == DType::u8) continue;  // A backend's private notes for its backward.
      Values got = download(backend, outputs[i]);
      double tolerance = outputs[i].type == DType::i32 ? 0 : test.tolerance;
      if (plan.winograd) tolerance += winograd_tolerance(outputs[i].type == DType::f32 && !plan.tensor_cores);
      if (const auto mismatch = find_mismatch(got, expected[outputs[i]].values, tolerance)) {
        return fmt::format("{}, output {}: {}", signature(op), i, *mismatch);
      }
      // The next operation starts from what the device has, so that errors do not compound.
      expected[outputs[i]].values = std::move(got);
    }
  }
  return std::nullopt;
}

}  // namespace ampbench
