// bench_scaler and bench_optimizer, on a real model's list of parameters or on equal tensors. Both are FP32
// in every precision; what FP16 adds is the scaler.
#include "benchmarks/support/suite.h"
#include "harness/training/model.h"

namespace ampbench::bench {
namespace {

using ParameterShapes = std::vector<Shape>;

std::map<std::string, ParameterShapes> parameter_lists(const Suite& suite) {
  std::map<std::string, ParameterShapes> lists;
  for (const Shape& shape : suite.shapes("TENSORS,ELEMENTS", {})) {
    if (shape[0] > 10000) throw InputError("--shape {}: TENSORS is at most 10000", shape_name(shape));
    lists[shape_name(shape)].assign(static_cast<std::size_t>(shape[0]), {shape[1]});
  }
  if (!lists.empty() && suite.options.workloads.empty()) return lists;
  for (const WorkloadSource& source : suite.workloads({"resnet50", "gpt2"})) {
    const Workload workload = read_workload(source, {suite.options.axes.size});
    for (const Tensor& gradient : build_model({workload}, {}).state.gradients())
      lists[workload.name].push_back(gradient.shape);
  }
  return lists;
}

ModelState state_with(const ParameterShapes& shapes) {
  ModelState state;
  for (std::size_t i = 0; i < shapes.size(); ++i) state.parameter(std::to_string(i), shapes[i], -1, 1);
  return state;
}

OpList from_initial_state(const ModelState& state, const std::vector<Op>& timed) {
  OpList ops{timed};
  for (const StateTensor& tensor : state.all())
    ops.before.emplace_back(Uniform{.out = tensor.value, .key = 1, .low = tensor.low, .high = tensor.high});
  return ops;
}

// The scale is 1 and the limit out of reach, so that repeating leaves the gradients as they are.
OpList scaler_ops(const ParameterShapes& shapes, const std::string& kind) {
  const Tensors gradients = state_with(shapes).gradients();
  ModelState state;
  const Tensor scale = state.constant("scale", DType::f32, {1}, 1);
  const Tensor flag = state.constant("overflowed", DType::i32, {1}, 0);
  if (kind == "clip") return {{ClipNorm{gradients, 1e12F, scale}}};
  if (kind == "update")
    return from_initial_state(state, {UpdateScale{.settings = {.growth = 1},
                                                  .scale = scale,
                                                  .clean_steps = flag.like(),
                                                  .overflowed = flag,
                                                  .skipped_steps = flag.like()}});
  return from_initial_state(state, {Unscale{gradients, kind == "unscale" ? scale : Tensor{}, flag}});
}

OpList optimizer_ops(const ParameterShapes& shapes, OptimizerKind kind, OptimizerImpl form,
                     Precision precision) {
  ModelState state = state_with(shapes);
  const bool scaled = precision == Precision::fp16;
  const Tensor scale = scaled ? state.constant("scale", DType::f32, {1}, 1) : Tensor{};
  const Tensor flag = scaled ? state.constant("overflowed", DType::i32, {1}, 0) : Tensor{};
  const Optimizer optimizer({.kind = kind, .momentum = 0.9}, form, state, scale, flag);
  optimizer.set_step(1);
  return from_initial_state(state, optimizer.program()[0].ops);
}

}  // namespace

void add_scaler_rows(Suite& suite) {
  for (const auto& [name, shapes] : parameter_lists(suite)) {
    for (const std::string kind : {"unscale", "check", "update", "clip"}) {
      for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
        if (kind != "clip" && precision != Precision::fp16) continue;
        suite.add_ops(fmt::format("{}/{}/{}", kind, name, name_of(precision)), precision,
                      [list = shapes, kind] { return scaler_ops(list, kind); });
      }
    }
  }
}

void add_optimizer_rows(Suite& suite) {
  const Axes& axes = suite.options.axes;
  for (const auto& [name, shapes] : parameter_lists(suite)) {
    for (const OptimizerKind kind :
         chosen_or(axes.chosen(&StepSettings::optimizer),
                   {OptimizerKind::sgd, OptimizerKind::adam, OptimizerKind::adamw})) {
      for (const OptimizerImpl form :
           chosen_or(axes.chosen(&StepSettings::optimizer_impl),
                     {OptimizerImpl::single, OptimizerImpl::foreach, OptimizerImpl::fused})) {
        for (const Precision precision : axes.chosen(&StepSettings::precision)) {
          suite.add_ops(
              fmt::format("{}/{}/{}/{}", name_of(kind), name, name_of(form), name_of(precision)), precision,
              [list = shapes, kind, form, precision] { return optimizer_ops(list, kind, form, precision); });
        }
      }
    }
  }
}

}  // namespace ampbench::bench
