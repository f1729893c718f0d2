// Attention in each of its forms, and the rotary positions that come before it.
#include <cmath>

#include "harness/core/text.h"
#include "harness/training/layers/layers.h"

namespace ampbench::layers {
namespace {

AttentionForm attention_form(const Options& options) {
  AttentionForm form{.heads = options.integer("heads", kPositive)};
  form.kv_heads = options.integer("kv_heads", kPositive, form.heads);
  if (form.heads % form.kv_heads != 0)
    options.fail("kv_heads",
                 fmt::format("'kv_heads' is {}, and must divide the {} heads", form.kv_heads, form.heads));
  return form;
}

// Of a sequence whose rows hold queries, keys and values.
Index packed_head_size(const AttentionForm& form, const Value& input) {
  expect_axes(input, {"steps", "3 x width"});
  const Index all_heads = form.heads + 2 * form.kv_heads;
  if (input->tensor.shape[2] % all_heads == 0) return input->tensor.shape[2] / all_heads;
  const std::string heads = form.kv_heads == form.heads
                                ? fmt::format("3 x {}", form.heads)
                                : fmt::format("{} + 2 x {}", form.heads, form.kv_heads);
  throw InputError("it takes [steps, a multiple of {} heads] and is given {}", heads,
                   sample_shape_text(input));
}

// The earlier layer's output that cross-attention takes its keys and values from.
Value memory_for(const Network& net, const Options& options, const AttentionForm& form, const Value& input) {
  expect_axes(input, {"steps", "width"});
  if (input->tensor.shape[2] % form.heads != 0)
    throw InputError("it takes [steps, a multiple of {} heads] and is given {}", form.heads,
                     sample_shape_text(input));
  const std::string name = options.text("memory");
  const Index width = 2 * form.kv_heads * (input->tensor.shape[2] / form.heads);
  std::vector<std::string> names;
  for (const LayerRecord& layer : net.layers()) {
    names.push_back(layer.name);
    if (folded(layer.name) != folded(name)) continue;
    const Shape& shape = layer.output->tensor.shape;
    if (shape.size() == 3 && shape[2] == width) return layer.output;
    throw InputError("its memory must hold keys and values, [steps, {}], and '{}' gives {}", width, name,
                     sample_shape_text(layer.output));
  }
  options.fail("memory", fmt::format("no earlier layer is named '{}'{}", name, suggestion(name, names)));
}

std::vector<Value> present(const Value& first, const Value& second) {
  return second ? std::vector{first, second} : std::vector{first};
}

Value fused_attention(Network& net, const AttentionForm& form, Index head_size, const Value& x,
                      const Value& memory) {
  const Shape& shape = x->tensor.shape;
  const FusedAttention forward{
      .form = form,
      .x = x->tensor,
      .memory = memory ? memory->tensor : Tensor{},
      .y = Tensor::make(x->tensor.type, {shape[0], shape[1], form.heads * head_size}),
      .reserve = net.reserve()};
  net.emit(forward);
  return net.record(forward.y, {x, memory}, [&net, forward, x, memory](const Tensor& dy) {
    net.contribute_all(present(x, memory), [&](const Tensors& d) {
      net.emit(FusedAttentionBackward{
          .forward = forward, .dy = dy, .dx = d[0], .dmemory = memory ? d[1] : Tensor{}});
    });
  });
}

// [N, T, heads * size] to [heads, N, T, size], where each head of each sample is one packed matrix.
Value by_head(Network& net, const Value& value, Index size) {
  if (!value) return nullptr;
  const Shape& shape = value->tensor.shape;
  const Index heads = shape[2] / size;
  return net.swap_axes(value, {.outer = 1, .first = shape[0] * shape[1], .second = heads, .inner = size},
                       {heads, shape[0], shape[1], size});
}

// Each is a batch with one matrix for each key-value head of each sample.
struct HeadMatrices {
  Tensor queries, keys, values;
};

HeadMatrices head_matrices(const AttentionForm& form, const Tensor& x, const Tensor& memory) {
  const Index batch = form.kv_heads * x.shape[1];
  const Tensor queries = x.view({batch, form.heads / form.kv_heads * x.shape[2], x.shape[3]});
  const Tensor& source = memory ? memory : x;
  const Index first = memory ? 0 : queries.elements();
  const Tensor keys = source.view({batch, source.shape[2], source.shape[3]}, first);
  return {queries, keys, source.view(keys.shape, first + keys.elements())};
}

// A group's queries become the rows of one matrix, so that keys and values are never repeated.
Value unfused_attention(Network& net, const AttentionForm& form, const Value& x, const Value& memory) {
  const HeadMatrices in = head_matrices(form, x->tensor, memory ? memory->tensor : Tensor{});
  const Index size = x->tensor.shape[3];
  const Index rows = x->tensor.shape[1] * x->tensor.shape[2];
  const ScoreMask mask{.causal = form.causal, .group = form.heads / form.kv_heads};
  const Shape heads_apart{form.kv_heads, mask.group, rows, size};
  const Shape heads_together{form.kv_heads, rows, mask.group, size};
  const Math math = matmul_math(net.precision());
  const float scale = 1 / std::sqrt(static_cast<float>(size));

  const Tensor queries = mask.group > 1 ? in.queries.like() : in.queries;
  if (mask.group > 1) net.emit(Transpose{in.queries.view(heads_apart), queries.view(heads_together)});
  const Tensor scores = Tensor::make(queries.type, {queries.shape[0], queries.shape[1], in.keys.shape[1]});
  const Tensor shares = scores.like();
  const Tensor y = queries.like();
  net.emit(Gemm{.a = queries, .b = in.keys, .c = scores, .transpose_b = true, .math = math, .alpha = scale});
  net.emit(Softmax{scores, shares, mask});
  net.emit(Gemm{.a = shares, .b = in.values, .c = y, .math = math});

  return net.record(y, {x, memory}, [=, &net](const Tensor& dy) {
    net.contribute_all(present(x, memory), [&](const Tensors& slots) {
      const HeadMatrices d = head_matrices(form, slots[0], memory ? slots[1] : Tensor{});
      const Tensor dshares = shares.like();
      const Tensor dscores = shares.like();
      const Tensor dqueries = mask.group > 1 ? queries.like() : d.queries;
      net.emit(Gemm{.a = shares, .b = dy, .c = d.values, .transpose_a = true, .math = math});
      net.emit(Gemm{.a = dy, .b = in.values, .c = dshares, .transpose_b = true, .math = math});
      net.emit(SoftmaxBackward{shares, dshares, dscores, mask});
      net.emit(Gemm{.a = dscores, .b = in.keys, .c = dqueries, .math = math, .alpha = scale});
      net.emit(
          Gemm{.a = dscores, .b = queries, .c = d.keys, .transpose_a = true, .math = math, .alpha = scale});
      if (mask.group > 1) net.emit(Transpose{dqueries.view(heads_together), d.queries.view(heads_apart)});
    });
  });
}

}  // namespace

Value attend(Network& net, const AttentionForm& form, const Value& input, const Value& memory) {
  const Shape shape = input->tensor.shape;
  const Index size = memory ? shape[2] / form.heads : packed_head_size(form, input);
  const Value x = net.relayout(net.autocast(input), Layout::contiguous);
  const Value source = memory ? net.relayout(net.autocast(memory), Layout::contiguous) : nullptr;
  if (net.settings().attention == Attention::fused) return fused_attention(net, form, size, x, source);
  const Value x_heads = by_head(net, x, size);
  const Value y = unfused_attention(net, form, x_heads, by_head(net, source, size));
  return net.swap_axes(y,
                       {.outer = 1,
                        .first = form.kv_heads,
                        .second = shape[0] * shape[1],
                        .inner = form.heads / form.kv_heads * size},
                       {shape[0], shape[1], form.heads * size});
}

Value attention(Network& net, const Options& options, const Value& input) {
  AttentionForm form = attention_form(options);
  form.causal = options.flag("causal", !options.has("memory"));
  return attend(net, form, input, options.has("memory") ? memory_for(net, options, form, input) : nullptr);
}

Value rotary(Network& net, const Options& options, const Value& input) {
  const AttentionForm form = attention_form(options);
  const Index size = packed_head_size(form, input);
  if (size % 2 != 0)
    throw InputError("it turns pairs of features, and a head of {} has {}; make that even",
                     sample_shape_text(input), size);
  const Value x = net.relayout(input, Layout::contiguous);
  const Rotary forward{.x = x->tensor,
                       .y = x->tensor.like(),
                       .head_size = size,
                       .turned_heads = form.heads + form.kv_heads,
                       .base = options.real("base", {1, 1e12}, 10000)};
  net.emit(forward);
  return net.record(forward.y, {x}, [&net, forward, x](const Tensor& dy) {
    net.contribute(x, [&](const Tensor& dx) {
      Rotary backward = forward;
      backward.x = dy;
      backward.y = dx;
      backward.turns_back = true;
      net.emit(backward);
    });
  });
}

}  // namespace ampbench::layers
