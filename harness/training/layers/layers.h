// A layer is a function from its options and its input to its output. layer_list.cpp has the table of them.
#pragma once

#include "harness/training/network/network.h"

namespace ampbench::layers {

Value linear(Network& net, const Options& options, const Value& input);
Value patches(Network& net, const Options& options, const Value& input);
Value batch_norm(Network& net, const Options& options, const Value& input);
Value layer_norm(Network& net, const Options& options, const Value& input);
Value max_pool(Network& net, const Options& options, const Value& input);
Value avg_pool(Network& net, const Options& options, const Value& input);
Value global_avg_pool(Network& net, const Options& options, const Value& input);
Value gelu(Network& net, const Options& options, const Value& input);
Value dropout(Network& net, const Options& options, const Value& input);
Value embedding(Network& net, const Options& options, const Value& input);
Value position_embedding(Network& net, const Options& options, const Value& input);
Value gru(Network& net, const Options& options, const Value& input);
Value lstm(Network& net, const Options& options, const Value& input);
Value attention(Network& net, const Options& options, const Value& input);
Value rotary(Network& net, const Options& options, const Value& input);
Value rms_norm(Network& net, const Options& options, const Value& input);
Value swiglu(Network& net, const Options& options, const Value& input);
Value class_token(Network& net, const Options& options, const Value& input);
Value first_step(Network& net, const Options& options, const Value& input);
Value flatten(Network& net, const Options& options, const Value& input);
Value transpose(Network& net, const Options& options, const Value& input);

struct ConvolutionKind {
  std::size_t axes = 2;
  bool transposed = false;
};
Value convolution(Network& net, ConvolutionKind kind, const Options& options, const Value& input);
// The tensors are as in FusedAttention, and `memory` is null unless it is cross-attention.
Value attend(Network& net, const AttentionForm& form, const Value& input, const Value& memory);
Value activation(Network& net, ActivationKind kind, const Value& input);
Value drop(Network& net, double probability, const Value& input);
Value add_branches(Network& net, const Value& shortcut, const Value& body);

// With the last axis packed, which a time-major sequence's already is.
Value as_rows(Network& net, const Value& input);

// Throws, giving both shapes, unless one sample has as many axes as `expected` names.
void expect_axes(const Value& input, const std::vector<std::string>& expected);
std::string sample_shape_text(const Value& value);

// The weight's bound is `init`, or PyTorch's default. The bias is null if the options turn it off.
double weight_bound(const Options& options, Index fan_in);
Value optional_bias(Network& net, const Options& options, Index size, Index fan_in);

}  // namespace ampbench::layers
