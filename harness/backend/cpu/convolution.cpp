#include "harness/backend/cpu/onednn.h"
#include "harness/backend/cpu/plans.h"
#include "harness/core/error.h"

namespace ampbench::cpu {
namespace {

using Description = dnnl::memory::desc;

// oneDNN wants the groups as an axis of their own.
Description describe_filter(DType type, const Convolution& op) {
  Shape shape = op.w.shape;
  Shape strides = op.w.strides();
  if (op.groups > 1) {
    shape[0] /= op.groups;
    strides.insert(strides.begin(), strides[0] * shape[0]);
    shape.insert(shape.begin(), op.groups);
  }
  return describe(type, shape, strides);
}

// Wraps the primitive in the reorders between our layouts and the ones that it chose. They are part of its
// time.
Plan bind_convolution(const Convolution& op, DType type, const dnnl::primitive_desc_base& primitive) {
  Staging staging(type);
  std::vector<BoundPrimitive> before;
  std::vector<BoundPrimitive> after;
  const auto argument = [&](int role, const Tensor& tensor, const Description& stored, bool is_output) {
    const BoundPrimitive::Argument ours{role, stored,
                                        is_output ? staging.output(tensor) : staging.input(tensor)};
    const Description wanted = primitive.query_md(dnnl::query::exec_arg_md, role);
    if (wanted == stored) return ours;
    const BoundPrimitive::Argument theirs{role, wanted, staging.scratch(wanted.get_size())};
    if (is_output) {
      after.push_back(reorder(theirs, ours, staging));
    } else {
      before.push_back(reorder(ours, theirs, staging));
    }
    return theirs;
  };
  const bool forward = op.direction == Direction::forward;
  const bool to_data = op.direction == Direction::backward_data;
  const bool to_weights = op.direction == Direction::backward_weights;
  const std::vector arguments{
      argument(to_data ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, op.x, describe(type, op.x), to_data),
      argument(to_weights ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, op.w, describe_filter(type, op),
               to_weights),
      argument(forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, op.y, describe(type, op.y), forward)};
  const std::string name =
      fmt::format("{}, {} reorder(s)", primitive.impl_info_str(), before.size() + after.size());
  before.emplace_back(primitive, arguments, staging);
  before.insert(before.end(), after.begin(), after.end());
  return staging.plan(
      [steps = std::move(before)](std::byte* workspace) {
        for (const BoundPrimitive& step : steps) step(workspace);
      },
      name);
}

// Adds oneDNN's implementations, best guess first, until there are `limit`.
void add_implementations(const Convolution& op, DType type, bool own_layout, bool allow_reference,
                         std::size_t limit, std::vector<Plan>& plans) {
  const Description x = own_layout ? any_layout(type, op.x.shape) : describe(type, op.x);
  const Description y = own_layout ? any_layout(type, op.y.shape) : describe(type, op.y);
  const Description w = any_layout(type, shape_of(describe_filter(type, op)));
  const Shape& stride = op.window.stride;
  const Shape& padding = op.window.padding;
  Shape gaps = op.window.dilation;
  for (Index& gap : gaps) --gap;
  const auto visit = [&](const dnnl::primitive_desc_base& primitive) {
    // The reference implementation is hundreds of times slower than the rest.
    if (!allow_reference && std::string_view(primitive.impl_info_str()).starts_with("ref")) return true;
    Plan plan = bind_convolution(op, type, primitive);
    if (std::ranges::count(plans, plan.algorithm, &Plan::algorithm) == 0) plans.push_back(std::move(plan));
    return plans.size() < limit;
  };
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  constexpr auto kTraining = dnnl::prop_kind::forward_training;
  if (plans.size() >= limit) return;
  try {
    if (op.direction == Direction::forward) {
      return each_implementation<dnnl::convolution_forward>(visit, NoHint{}, kTraining, kDirect, x, w, y,
                                                            stride, gaps, padding, padding);
    }
    const auto hint = describe_primitive<dnnl::convolution_forward>(user_scratchpad(), kTraining, kDirect, x,
                                                                    w, y, stride, gaps, padding, padding);
    if (op.direction == Direction::backward_data) {
      return each_implementation<dnnl::convolution_backward_data>(visit, hint, kDirect, x, w, y, stride, gaps,
                                                                  padding, padding);
    }
    each_implementation<dnnl::convolution_backward_weights>(visit, hint, kDirect, x, w, y, stride, gaps,
                                                            padding, padding);
  } catch (const dnnl::error& error) {
    if (error.status != dnnl_unimplemented) throw;
  }
}

}  // namespace

std::vector<Plan> convolution_plans(const Convolution& op, std::size_t limit) {
  // As in PyTorch, contiguous data is reordered into blocks first, and channels-last data is used as it is.
  const bool blocks_first = op.x.layout == Layout::contiguous;
  std::vector<Plan> plans;
  struct Attempt {
    DType type;
    bool allow_reference = false;
  };
  for (const auto& [type, allow_reference] :
       {Attempt{.type = compute_type(op.x.type)}, Attempt{.type = DType::f32},
        Attempt{.type = DType::f32, .allow_reference = true}}) {
    for (const bool own_layout : {blocks_first, !blocks_first})
      add_implementations(op, type, own_layout, allow_reference, limit, plans);
    if (!plans.empty()) return plans;
  }
  throw Unsupported("oneDNN has no implementation of {}", signature(op));
}

Plan make_plan(const Convolution& op) { return convolution_plans(op, 1)[0]; }

}  // namespace ampbench::cpu
