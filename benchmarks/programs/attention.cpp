#include "benchmarks/support/suite.h"
#include "harness/training/layers/layers.h"

namespace ampbench::bench {
namespace {

// Through the layer itself, so that the unfused form's transposes are in its time.
OpList attention_ops(const Shape& s, const StepSettings& settings, bool backward) {
  ModelState state;
  Network net(settings, state);
  net.begin_layer("attention");
  const Tensor qkv =
      Tensor::make(autocast_type(settings.precision), {s[0], s[1], element_count({3, s[2], s[3]})});
  const Setting heads = parse_toml(fmt::format("heads = {}", s[2]), "--shape");
  const Value output = layers::attention(net, Options(heads, {}), std::make_shared<Node>(Node{qkv, true}));
  const std::vector<Op> forward = net.take_forward()[0].ops;
  output->gradient = output->tensor.like();
  return backward ? OpList{net.take_backward(nullptr)[0].ops, forward} : OpList{forward};
}

}  // namespace

void add_attention_rows(Suite& suite) {
  const DefaultShapes defaults{{{4, 512, 12, 64}, {2, 2048, 16, 128}}, {{4, 128, 6, 64}}, {{2, 9, 2, 8}}};
  for (const Shape& shape : suite.shapes("BATCH,STEPS,HEADS,HEAD_SIZE", defaults)) {
    for (const Attention form : chosen_or(suite.options.axes.chosen(&StepSettings::attention),
                                          {Attention::unfused, Attention::fused})) {
      for (const bool backward : {false, true}) {
        for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
          const bool can_fuse = suite.backend().has_own_queue() && autocast_type(precision) != DType::f32;
          if (form == Attention::fused && !can_fuse &&
              suite.options.axes.chosen(&StepSettings::attention).empty())
            continue;
          suite.add_ops(fmt::format("attention/{}/{}/{}/{}", shape_name(shape), name_of(form),
                                    backward ? "backward" : "forward", name_of(precision)),
                        precision, [=] {
                          return attention_ops(shape, {.precision = precision, .attention = form}, backward);
                        });
        }
      }
    }
  }
}

}  // namespace ampbench::bench
