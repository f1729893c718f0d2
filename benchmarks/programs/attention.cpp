// Attention, unfused and fused: causal or not, grouped-query, and cross.
#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

// Cross-attention is never causal.
AttentionShape attention_of(const Shape& numbers, bool causal) {
  AttentionShape shape{
      .batch = numbers[0], .steps = numbers[1], .head_size = numbers[3], .form = {.heads = numbers[2]}};
  if (numbers.size() > 4) shape.form.kv_heads = numbers[4];
  if (numbers.size() > 5) shape.memory_steps = numbers[5];
  shape.form.causal = causal && shape.memory_steps == 0;
  if (shape.form.heads % shape.form.kv_heads != 0)
    throw InputError("--shape {}: KV_HEADS must divide HEADS", shape_name(numbers));
  return shape;
}

void add_attention_shape(Suite& suite, const Shape& numbers, bool causal) {
  const AttentionShape shape = attention_of(numbers, causal);
  const char* kind =
      shape.memory_steps > 0 ? "cross_attention" : (causal ? "attention" : "non_causal_attention");
  const std::vector<Attention> chosen = suite.options.axes.chosen(&StepSettings::attention);
  for (const Attention form : chosen_or(chosen, {Attention::unfused, Attention::fused})) {
    for (const Phase phase : {Phase::forward, Phase::backward}) {
      for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
        const bool can_fuse = suite.backend().has_own_queue() && autocast_type(precision) != DType::f32;
        if (form == Attention::fused && !can_fuse && chosen.empty()) continue;
        suite.add_ops(fmt::format("{}/{}/{}/{}/{}", kind, shape_name(numbers), name_of(form), name_of(phase),
                                  name_of(precision)),
                      precision, [=] {
                        return attention_ops(shape, phase, {.precision = precision, .attention = form});
                      });
      }
    }
  }
}

}  // namespace

void add_attention_rows(Suite& suite) {
  const std::string formats =
      "BATCH,STEPS,HEADS,HEAD_SIZE BATCH,STEPS,HEADS,HEAD_SIZE,KV_HEADS "
      "BATCH,STEPS,HEADS,HEAD_SIZE,KV_HEADS,MEMORY_STEPS";
  // gpt2's, a long one and llama's; then vit's, and Whisper's cross-attention.
  const DefaultShapes causal{{{4, 512, 12, 64}, {2, 2048, 16, 128}, {8, 1024, 9, 64, 3}},
                             {{4, 128, 6, 64}, {4, 128, 6, 64, 2}},
                             {{2, 9, 2, 8}, {2, 9, 4, 8, 2}}};
  const DefaultShapes others{{{64, 197, 12, 64}, {16, 128, 12, 64, 12, 1500}},
                             {{4, 197, 6, 64}, {4, 32, 6, 64, 6, 375}},
                             {{2, 9, 2, 8}, {2, 3, 2, 8, 2, 9}}};
  if (!suite.options.non_causal) {
    for (const Shape& shape : suite.shapes(formats, causal))
      add_attention_shape(suite, shape, /*causal=*/true);
  }
  if (suite.options.non_causal || suite.options.shapes.empty()) {
    for (const Shape& shape : suite.shapes(formats, others))
      add_attention_shape(suite, shape, /*causal=*/false);
  }
}

}  // namespace ampbench::bench
