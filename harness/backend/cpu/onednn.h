// oneDNN 2 builds a primitive from an operation descriptor, and 3 from the same arguments directly.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <utility>

#include "harness/backend/cpu/staging.h"

namespace ampbench::cpu {

const dnnl::engine& engine();

// The type in which oneDNN gets a tensor: its own where the processor has units for it, else FP32.
DType compute_type(DType type);
dnnl::memory::desc describe(DType type, const Shape& shape, const Shape& strides);
dnnl::memory::desc describe(DType type, const Tensor& tensor);

dnnl::memory::desc any_layout(DType type, const Shape& shape);  // For oneDNN to choose.
Shape shape_of(const dnnl::memory::desc& description);

inline dnnl::prop_kind forward_kind(const Tensor& reserve) {
  return reserve ? dnnl::prop_kind::forward_training : dnnl::prop_kind::forward_inference;
}

// Scratch memory comes from the plan's workspace, not from the heap.
dnnl::primitive_attr user_scratchpad();

template <class Primitive, class... Args>
typename Primitive::primitive_desc describe_primitive(const dnnl::primitive_attr& attributes,
                                                      const Args&... args) {
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), args..., attributes};
#else
  return {typename Primitive::desc(args...), attributes, engine()};
#endif
}

template <class Primitive, class Hint, class... Args>
typename Primitive::primitive_desc describe_backward(const Hint& forward, const Args&... args) {
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), args..., forward, user_scratchpad()};
#else
  return {typename Primitive::desc(args...), user_scratchpad(), engine(), forward};
#endif
}

struct NoHint {};

// Calls visit(description) for each implementation until it returns false. Moving to the next one reads the
// hint, and in oneDNN 2 the operation, so both are kept alive here.
template <class Primitive, class Visit, class Hint, class... Args>
void each_implementation(const Visit& visit, const Hint& hint, const Args&... args) {
  const auto walk_through = [&](const auto&... forward) {
#if DNNL_VERSION_MAJOR >= 3
    typename Primitive::primitive_desc description(engine(), args..., forward..., user_scratchpad());
#else
    const typename Primitive::desc operation(args...);
    typename Primitive::primitive_desc description(operation, user_scratchpad(), engine(), forward...);
#endif
    while (visit(description) && description.next_impl()) {
    }
  };
  if constexpr (std::is_same_v<Hint, NoHint>) {
    walk_through();
  } else {
    walk_through(hint);
  }
}

// A primitive with its arguments, whose addresses may lie in the workspace.
class BoundPrimitive {
 public:
  struct Argument {
    int role;
    dnnl::memory::desc description;
    Staging::Slot slot;
  };

  BoundPrimitive(const dnnl::primitive_desc_base& description, std::vector<Argument> arguments,
                 Staging& staging);
  void operator()(std::byte* workspace) const;

 private:
  dnnl::primitive primitive_;
  std::vector<Staging::Slot> slots_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

BoundPrimitive reorder(BoundPrimitive::Argument from, BoundPrimitive::Argument to, Staging& staging);

}  // namespace ampbench::cpu
