#include "harness/training/layers/layer_list.h"

#include <set>

#include "harness/core/text.h"
#include "harness/training/layers/layers.h"

namespace ampbench::layers {
namespace {

constexpr std::size_t kMostLayers = 4096;
constexpr int kDeepestNesting = 16;

struct LayerKind {
  std::string name;
  std::string keys;
  Value (*apply)(Network&, const Options&, const Value&);  // Null for those that hold other layers.
};

template <ActivationKind kind>
Value plain_activation(Network& net, const Options& /*options*/, const Value& input) {
  return activation(net, kind, input);
}

template <std::size_t axes>
Value conv(Network& net, const Options& options, const Value& input) {
  return convolution(net, {.axes = axes}, options, input);
}

template <std::size_t axes>
Value conv_transpose(Network& net, const Options& options, const Value& input) {
  return convolution(net, {.axes = axes, .transposed = true}, options, input);
}

const std::vector<LayerKind>& layer_kinds() {
  static const std::string conv_keys = "out kernel stride padding dilation groups bias init";
  static const std::vector<LayerKind> kinds{
      {"linear", "out bias init tie", linear},
      {"conv1d", conv_keys, conv<1>},
      {"conv2d", conv_keys, conv<2>},
      {"conv3d", conv_keys, conv<3>},
      {"conv_transpose1d", conv_keys + " output_padding", conv_transpose<1>},
      {"conv_transpose2d", conv_keys + " output_padding", conv_transpose<2>},
      {"conv_transpose3d", conv_keys + " output_padding", conv_transpose<3>},
      {"patches", "out size bias init", patches},
      {"batch_norm", "eps momentum", batch_norm},
      {"layer_norm", "eps", layer_norm},
      {"rms_norm", "eps", rms_norm},
      {"max_pool", "kernel stride padding", max_pool},
      {"avg_pool", "kernel stride padding", avg_pool},
      {"global_avg_pool", "", global_avg_pool},
      {"relu", "", plain_activation<ActivationKind::relu>},
      {"relu6", "", plain_activation<ActivationKind::relu6>},
      {"gelu", "approximate", gelu},
      {"silu", "", plain_activation<ActivationKind::silu>},
      {"swiglu", "", swiglu},
      {"dropout", "p", dropout},
      {"embedding", "vocab out init", embedding},
      {"position_embedding", "positions init", position_embedding},
      {"gru", "hidden layers bidirectional dropout", gru},
      {"lstm", "hidden layers bidirectional dropout", lstm},
      {"attention", "heads kv_heads causal memory", attention},
      {"rotary", "heads kv_heads base", rotary},
      {"class_token", "init", class_token},
      {"first_step", "", first_step},
      {"flatten", "keep", flatten},
      {"transpose", "", transpose},
      {"residual", "body shortcut", nullptr},
      {"block", "use repeat with", nullptr},
  };
  return kinds;
}

const LayerKind& kind_of(const Options& options) {
  if (!options.has("kind")) {
    // It may be `kind` that is misspelt.
    for (const std::string& key : options.keys()) {
      if (suggestion(key, {"kind"}).starts_with("; did"))
        options.fail(key, fmt::format("unknown key '{}'; did you mean 'kind'?", key));
    }
  }
  const std::string given = options.text("kind");
  std::vector<std::string> names;
  for (const LayerKind& kind : layer_kinds()) {
    if (folded(kind.name) == folded(given)) return kind;
    names.push_back(kind.name);
  }
  options.fail("kind", fmt::format("unknown layer kind '{}'{}", given, suggestion(given, names)));
}

class LayerWalk {
 public:
  LayerWalk(Network& net, const Options& root) : net_(net), root_(root) {}

  Value apply_list(const std::vector<Options>& list, const std::string& prefix, Value value, int depth) {
    for (std::size_t position = 0; position < list.size(); ++position) {
      const Options& options = list[position];
      const LayerKind& kind = kind_of(options);
      options.allow("kind name " + kind.keys);
      const std::string name = prefix + options.text("name", kind.name + std::to_string(position));
      admit(options, name, depth);
      try {
        value = apply(kind, options, name, value, depth + 1);
      } catch (const FileError&) {
        throw;
      } catch (const InputError& error) {
        options.fail("kind", fmt::format("layer '{}': {}", name, error.what()));
      }
    }
    return value;
  }

 private:
  void admit(const Options& options, const std::string& name, int depth) {
    if (!names_.insert(name).second)
      options.fail("name", fmt::format("two layers are named '{}'; rename one", name));
    if (names_.size() > kMostLayers)
      options.fail("kind", fmt::format("the model has more than {} layers; lower a `repeat`", kMostLayers));
    if (depth > kDeepestNesting) {
      options.fail("kind",
                   fmt::format("layers nest more than {} deep; does a block use itself?", kDeepestNesting));
    }
  }

  Value apply(const LayerKind& kind, const Options& options, const std::string& name, const Value& input,
              int depth) {
    if (kind.name == "block") return apply_block(options, name, input, depth);
    if (kind.name == "residual") return apply_residual(options, name, input, depth);
    net_.begin_layer(name);
    return net_.end_layer(kind.name, kind.apply(net_, options, net_.widen_if_kept(input)));
  }

  Value apply_residual(const Options& options, const std::string& name, const Value& input, int depth) {
    const Value body = apply_list(options.tables("body"), name + ".", input, depth);
    const Value shortcut = options.has("shortcut")
                               ? apply_list(options.tables("shortcut"), name + ".shortcut.", input, depth)
                               : input;
    net_.begin_layer(name);
    return net_.end_layer("residual", add_branches(net_, shortcut, net_.widen_if_kept(body)));
  }

  Value apply_block(const Options& options, const std::string& name, Value value, int depth) {
    Variables variables = options.variables();
    const Options arguments = options.table("with");
    for (const std::string& key : arguments.keys()) variables[key] = arguments.real(key, {-1e18, 1e18});
    const Options blocks = root_.with(variables).table("block");
    const std::string used = options.text("use");
    for (const std::string& block : blocks.keys()) {
      if (folded(block) != folded(used)) continue;
      const Index repeat = options.integer("repeat", {0, kMostLayers}, 1);
      for (Index i = 0; i < repeat; ++i) {
        const std::string prefix = options.has("repeat") ? fmt::format("{}.{}.", name, i) : name + ".";
        value = apply_list(blocks.tables(block), prefix, value, depth);
      }
      return value;
    }
    options.fail("use", fmt::format("unknown block '{}'{}", used, suggestion(used, blocks.keys())));
  }

  Network& net_;
  const Options& root_;
  std::set<std::string> names_;
};

}  // namespace

Value apply_workload(Network& net, const Workload& workload, const Value& input) {
  if (!workload.root.has("layer")) workload.root.fail("", "the model has no layers; add a [[layer]]");
  return LayerWalk(net, workload.root).apply_list(workload.root.tables("layer"), "", input, 0);
}

}  // namespace ampbench::layers
