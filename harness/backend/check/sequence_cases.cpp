#include <fmt/format.h>

#include "harness/backend/check/case_list.h"

namespace ampbench {
namespace {

void add_embedding_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("embedding " + shape_text(shape), kFp32Tolerance, alignment);
  const Tensor tokens = list.random(DType::i32, {shape[0]}, 0, 7);
  const Tensor table = list.random(DType::f32, {7, shape[1]});
  list.add(Embedding{tokens, table, list.output(DType::f32, shape)});
  list.add(EmbeddingBackward{tokens, list.random(DType::f32, shape), table});
}

void add_layer_norm_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("layer norm " + shape_text(shape), 1e-4, alignment);
  const Tensor x = list.random(DType::f32, shape, -1, 3);
  const LayerNorm norm{.x = x,
                       .weight = list.random(DType::f32, {shape[1]}, 0.5, 2),
                       .bias = list.random(DType::f32, {shape[1]}),
                       .y = list.output_like(x),
                       .statistics = list.output(DType::f32, {shape[0], 2}),
                       .eps = 0.01F};
  list.add(norm);
  list.add(LayerNormBackward{.forward = norm,
                             .dy = list.random(DType::f32, shape),
                             .dx = list.output_like(x),
                             .dweight = list.output_like(norm.weight),
                             .dbias = list.output_like(norm.bias)});
}

void add_rms_norm_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("rms norm " + shape_text(shape), 1e-4, alignment);
  const Tensor x = list.random(DType::f32, shape, -1, 3);
  const RmsNorm norm{.x = x,
                     .weight = list.random(DType::f32, {shape[1]}, 0.5, 2),
                     .y = list.output_like(x),
                     .inverses = list.output(DType::f32, {shape[0]}),
                     .eps = 0.01F};
  list.add(norm);
  list.add(RmsNormBackward{.forward = norm,
                           .dy = list.random(DType::f32, shape),
                           .dx = list.output_like(x),
                           .dweight = list.output_like(norm.weight)});
}

// Of three heads, the last stands for the values.
void add_rotary_case(CaseList& list, Index steps, Index head_size, Alignment alignment) {
  const Shape shape{2, steps, 3 * head_size};
  list.begin("rotary " + shape_text(shape), list.rounding_tolerance(), alignment);
  const Tensor x = list.random(list.type, shape);
  for (const bool turns_back : {false, true})
    list.add(Rotary{.x = x,
                    .y = list.output_like(x),
                    .head_size = head_size,
                    .turned_heads = 2,
                    .base = 100,
                    .turns_back = turns_back});
}

void add_softmax_case(CaseList& list, const Shape& shape, const ScoreMask& mask, Alignment alignment) {
  list.begin((mask.causal ? "causal softmax " : "softmax ") + shape_text(shape), list.rounding_tolerance(),
             alignment);
  const Tensor y = list.output(list.type, shape);
  // Large enough that an exponential taken without the row's maximum overflows.
  list.add(Softmax{list.random(list.type, shape, 96, 100), y, mask});
  list.add(SoftmaxBackward{y, list.random(list.type, shape), list.output_like(y), mask});
}

// The shape is x's, then the hidden size.
void add_rnn_case(CaseList& list, Cell cell, Index directions, const Shape& size) {
  const Math math = cudnn_math(list.precision);
  list.begin(fmt::format("{} {} in {} direction(s)", cell == Cell::gru ? "gru" : "lstm", shape_text(size),
                         directions),
             std::max(1e-4, 2 * list.library_tolerance(math)));
  const Tensor x = list.random(list.output(list.type, {size[0], size[1], size[2]}, Layout::time_major));
  const Tensor dy =
      list.random(list.output(list.type, {size[0], size[1], directions * size[3]}, Layout::time_major));
  Rnn rnn{.cell = cell,
          .hidden = size[3],
          .directions = directions,
          .math = math,
          .x = x,
          .y = dy.like(),
          .reserve = make_reserve()};
  rnn.weights = list.random(list.type, {rnn.weight_count()}, -0.5, 0.5);
  list.add(rnn);
  list.add(RnnBackward{.forward = rnn, .dy = dy, .dx = x.like(), .dweights = rnn.weights.like()});
  rnn.reserve = {};
  list.add(rnn);
}

struct AttentionSize {
  Index batch, steps, head_size;
  AttentionForm form;
  Index memory_steps = 0;  // Above 0 for cross-attention.
};

void add_attention_case(CaseList& list, const AttentionSize& size, bool with_inference) {
  const Index width = size.form.heads * size.head_size;
  const Index kv_width = 2 * size.form.kv_heads * size.head_size;
  const bool cross = size.memory_steps > 0;
  list.begin(fmt::format("fused attention {}{}{}",
                         shape_text({size.batch, size.steps, size.form.heads, size.head_size}),
                         size.form.kv_heads < size.form.heads ? " grouped" : "", cross ? " cross" : ""),
             2 * list.library_tolerance(Math::strict));
  const Tensor x =
      list.random(list.type, {size.batch, size.steps, cross ? width : width + kv_width}, -1.5, 1.5);
  const Tensor dy = list.random(list.type, {size.batch, size.steps, width});
  const Tensor memory =
      cross ? list.random(list.type, {size.batch, size.memory_steps, kv_width}, -1.5, 1.5) : Tensor{};
  const FusedAttention forward{
      .form = size.form, .x = x, .memory = memory, .y = dy.like(), .reserve = make_reserve()};
  list.add(forward);
  list.add(FusedAttentionBackward{
      .forward = forward, .dy = dy, .dx = x.like(), .dmemory = cross ? memory.like() : Tensor{}});
  if (with_inference) list.add(FusedAttention{.form = size.form, .x = x, .memory = memory, .y = dy.like()});
}

void add_attention_cases(CaseList& list) {
  // An odd count of rows leaves cudnn-frontend's inner workspace aligned to only four bytes.
  for (const AttentionSize& size :
       list.some<AttentionSize>(1, {{2, 5, 8, {2}}, {1, 8, 64, {1}}, {1, 5, 8, {3}}}))
    add_attention_case(list, size, list.depth == Depth::full);
  if (list.depth == Depth::quick) return;
  // One form in each type, since cuDNN compiles each graph for up to a second.
  const AttentionSize grouped{.batch = 1, .steps = 5, .head_size = 8, .form = {.heads = 9, .kv_heads = 3}};
  const AttentionSize cross{.batch = 2,
                            .steps = 3,
                            .head_size = 8,
                            .form = {.heads = 2, .kv_heads = 1, .causal = false},
                            .memory_steps = 7};
  add_attention_case(list, list.type == DType::bf16 ? grouped : cross, /*with_inference=*/false);
}

}  // namespace

void add_sequence_cases(CaseList& list) {
  if (list.wants_fp32_cases()) {
    for (const Shape& shape : list.some<Shape>(2, {{19, 13}, {19, 140}, {1, 1}, {0, 4}, {300, 24}})) {
      add_embedding_case(list, shape, Alignment::aligned);
      // A row of one has a gradient of exactly zero, which no relative tolerance can judge.
      add_layer_norm_case(list, {shape[0], std::max<Index>(shape[1], 3)}, Alignment::aligned);
      add_rms_norm_case(list, {shape[0], std::max<Index>(shape[1], 3)}, Alignment::aligned);
    }
  }
  for (const Shape& size : list.some<Shape>(2, {{3, 13}, {1, 40}, {1, 1}, {0, 8}, {1, 264}}))
    add_softmax_case(list, {size[0], size[1], size[1]}, {}, Alignment::aligned);
  add_softmax_case(list, {2, 5, 19}, {.causal = false}, Alignment::aligned);
  add_softmax_case(list, {2, 30, 8}, {.causal = true, .group = 3}, Alignment::aligned);
  for (const Index head_size : list.some<Index>(2, {6, 16, 2, 128}))
    add_rotary_case(list, 7, head_size, Alignment::aligned);
  if (list.depth == Depth::full) {
    add_embedding_case(list, {5, 16}, Alignment::unaligned);
    add_layer_norm_case(list, {5, 16}, Alignment::unaligned);
    add_rms_norm_case(list, {5, 16}, Alignment::unaligned);
    add_rotary_case(list, 3, 16, Alignment::unaligned);
    add_softmax_case(list, {2, 16, 16}, {}, Alignment::unaligned);
  }
  for (const Cell cell : {Cell::gru, Cell::lstm}) {
    for (const Shape& size : list.some<Shape>(1, {{2, 3, 4, 3}, {3, 5, 8, 8}, {1, 1, 1, 1}})) {
      for (const Index directions : list.some<Index>(1, {2, 1})) add_rnn_case(list, cell, directions, size);
    }
  }
  if (list.type != DType::f32) add_attention_cases(list);
}

}  // namespace ampbench
