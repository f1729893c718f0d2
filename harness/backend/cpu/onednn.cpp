#include "harness/backend/cpu/onednn.h"

#include "harness/backend/cpu/plans.h"
#include "harness/core/error.h"

namespace ampbench::cpu {
namespace {

// Asks for the units themselves: oneDNN also emulates BF16 on plain AVX-512, at a loss.
bool isa_includes(dnnl::cpu_isa wanted) {
  const auto bits = static_cast<unsigned>(wanted);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

dnnl::memory::data_type onednn_type(DType type) {
  using Type = dnnl::memory::data_type;
  switch (type) {
    case DType::f32:
      return Type::f32;
    case DType::f16:
      return Type::f16;
    case DType::bf16:
      return Type::bf16;
    case DType::i32:
    case DType::u8:
    case DType::e4m3:
    case DType::e5m2:
      break;
  }
  refuse_type(type, "oneDNN");
}

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
  return instance;
}

bool computes_in(DType type) {
  switch (type) {
    case DType::f32:
      return true;
    case DType::bf16:
      return isa_includes(dnnl::cpu_isa::avx512_core_bf16);
    case DType::f16:
#if DNNL_VERSION_MAJOR >= 3
      return isa_includes(dnnl::cpu_isa::avx512_core_amx_fp16);
#endif
    case DType::i32:
    case DType::u8:
    case DType::e4m3:
    case DType::e5m2:
      break;
  }
  return false;
}

std::string onednn_version() {
  return fmt::format("{}.{}.{}", dnnl::version()->major, dnnl::version()->minor, dnnl::version()->patch);
}

DType compute_type(DType type) { return computes_in(type) ? type : DType::f32; }

dnnl::memory::desc describe(DType type, const Shape& shape, const Shape& strides) {
  return {shape, onednn_type(type), strides};
}

dnnl::memory::desc any_layout(DType type, const Shape& shape) {
  return {shape, onednn_type(type), dnnl::memory::format_tag::any};
}

Shape shape_of(const dnnl::memory::desc& description) {
#if DNNL_VERSION_MAJOR >= 3
  return description.get_dims();
#else
  return description.dims();
#endif
}

BoundPrimitive reorder(BoundPrimitive::Argument from, BoundPrimitive::Argument to, Staging& staging) {
  from.role = DNNL_ARG_FROM;
  to.role = DNNL_ARG_TO;
  return {
      dnnl::reorder::primitive_desc(engine(), from.description, engine(), to.description, user_scratchpad()),
      {from, to},
      staging};
}

dnnl::memory::desc describe(DType type, const Tensor& tensor) {
  return describe(type, tensor.shape, tensor.strides());
}

dnnl::primitive_attr user_scratchpad() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

BoundPrimitive::BoundPrimitive(const dnnl::primitive_desc_base& description, std::vector<Argument> arguments,
                               Staging& staging)
    : primitive_(description.get()) {
  const dnnl::memory::desc scratchpad = description.scratchpad_desc();
  arguments.push_back({DNNL_ARG_SCRATCHPAD, scratchpad, staging.scratch(scratchpad.get_size())});
  for (const Argument& argument : arguments) {
    if (argument.description.get_size() == 0) continue;
    slots_.push_back(argument.slot);
    memories_.emplace_back(argument.description, engine(), nullptr);
    arguments_.push_back({argument.role, memories_.back().get()});
  }
}

// Through the C call, which builds no map of arguments on the heap.
void BoundPrimitive::operator()(std::byte* workspace) const {
  static const dnnl::stream stream(engine());
  for (std::size_t i = 0; i < slots_.size(); ++i) memories_[i].set_data_handle(slots_[i].in(workspace));
  const dnnl_status_t status = dnnl_primitive_execute(primitive_.get(), stream.get(),
                                                      static_cast<int>(arguments_.size()), arguments_.data());
  if (status != dnnl_success) throw Error("oneDNN failed with status {}", static_cast<int>(status));
}

}  // namespace ampbench::cpu
