#include <cmath>

#include "harness/backend/reference/reference.h"

namespace ampbench::reference {
namespace {

// Batch and layer norm differ only in which elements share statistics, and which share a weight.
struct Grouping {
  Index groups, group_stride, weights, weight_stride;
  [[nodiscard]] Index group(Index i) const { return i / group_stride % groups; }
  [[nodiscard]] Index weight(Index i) const { return i / weight_stride % weights; }

  // Each group's mean of term(i).
  template <class Term>
  [[nodiscard]] Array means(Index count, const Term& term) const {
    Array sums{Values(static_cast<std::size_t>(groups))};
    for (Index i = 0; i < count; ++i)
      sums[group(i)] += term(i) * static_cast<double>(groups) / static_cast<double>(count);
    return sums;
  }
};

Grouping grouping_of(const BatchNorm& op) {
  const Index plane = op.x.shape[2] * op.x.shape[3];
  return {op.x.shape[1], plane, op.x.shape[1], plane};
}

Grouping grouping_of(const LayerNorm& op) { return {op.x.shape[0], op.x.shape[1], op.x.shape[1], 1}; }

struct Moments {
  Array mean, variance;
  double eps;
  double inverse_deviation(Index group) { return 1 / std::sqrt(variance[group] + eps); }
  double normalised(double x, Index group) { return (x - mean[group]) * inverse_deviation(group); }
};

template <class Norm>
Moments moments_of(const Norm& op, Memory& memory) {
  const Grouping by = grouping_of(op);
  Array& x = memory[op.x];
  Array mean = by.means(x.size(), [&](Index i) { return x[i]; });
  return {mean, by.means(x.size(), [&](Index i) { return std::pow(x[i] - mean[by.group(i)], 2); }), op.eps};
}

template <class Norm>
void normalise(const Norm& op, Moments& moments, Memory& memory) {
  const Grouping by = grouping_of(op);
  Array& x = memory[op.x];
  Array& y = memory[op.y];
  Array& weight = memory[op.weight];
  Array& bias = memory[op.bias];
  for (Index i = 0; i < x.size(); ++i)
    y[i] = moments.normalised(x[i], by.group(i)) * weight[by.weight(i)] + bias[by.weight(i)];
}

template <class Backward>
void norm_backward(const Backward& op, Memory& memory) {
  const Grouping by = grouping_of(op.forward);
  Moments moments = moments_of(op.forward, memory);
  compute(Zero{op.dweight}, memory);
  compute(Zero{op.dbias}, memory);
  Array& x = memory[op.forward.x];
  Array& weight = memory[op.forward.weight];
  Array& dy = memory[op.dy];
  Array& dx = memory[op.dx];
  Array& dweight = memory[op.dweight];
  Array& dbias = memory[op.dbias];
  const auto unit = [&](Index i) { return moments.normalised(x[i], by.group(i)); };
  const auto pull = [&](Index i) { return dy[i] * weight[by.weight(i)]; };
  Array mean_pull = by.means(x.size(), pull);
  Array mean_along = by.means(x.size(), [&](Index i) { return pull(i) * unit(i); });
  for (Index i = 0; i < x.size(); ++i) {
    const Index group = by.group(i);
    dx[i] = (pull(i) - mean_pull[group] - unit(i) * mean_along[group]) * moments.inverse_deviation(group);
    dweight[by.weight(i)] += dy[i] * unit(i);
    dbias[by.weight(i)] += dy[i];
  }
}

}  // namespace

void compute(const BatchNorm& op, Memory& memory) {
  Array& running_mean = memory[op.running_mean];
  Array& running_variance = memory[op.running_variance];
  Moments moments = op.reserve ? moments_of(op, memory) : Moments{running_mean, running_variance, op.eps};
  normalise(op, moments, memory);
  const double count = static_cast<double>(op.x.elements()) / static_cast<double>(op.x.shape[1]);
  for (Index c = 0; op.reserve && c < running_mean.size(); ++c) {
    running_mean[c] += op.momentum * (moments.mean[c] - running_mean[c]);
    running_variance[c] += op.momentum * (moments.variance[c] * count / (count - 1) - running_variance[c]);
  }
}

void compute(const LayerNorm& op, Memory& memory) {
  Moments moments = moments_of(op, memory);
  normalise(op, moments, memory);
  for (Index row = 0; row < op.x.shape[0]; ++row) {
    memory[op.statistics][2 * row] = moments.mean[row];
    memory[op.statistics][2 * row + 1] = moments.inverse_deviation(row);
  }
}

void compute(const BatchNormBackward& op, Memory& memory) { norm_backward(op, memory); }
void compute(const LayerNormBackward& op, Memory& memory) { norm_backward(op, memory); }

void compute(const RmsNorm& op, Memory& memory) {
  const Index width = op.x.shape[1];
  const Grouping by{op.x.shape[0], width, width, 1};
  Array& x = memory[op.x];
  Array squares = by.means(x.size(), [&](Index i) { return x[i] * x[i]; });
  Array& inverses = memory[op.inverses];
  for (Index row = 0; row < inverses.size(); ++row) inverses[row] = 1 / std::sqrt(squares[row] + op.eps);
  for (Index i = 0; i < x.size(); ++i)
    memory[op.y][i] = x[i] * inverses[i / width] * memory[op.weight][i % width];
}

void compute(const RmsNormBackward& op, Memory& memory) {
  const Index width = op.dy.shape[1];
  const Grouping by{op.dy.shape[0], width, width, 1};
  compute(Zero{op.dweight}, memory);
  Array& x = memory[op.forward.x];
  Array& dy = memory[op.dy];
  Array& inverses = memory[op.forward.inverses];
  Array& weight = memory[op.forward.weight];
  const auto unit = [&](Index i) { return x[i] * inverses[i / width]; };
  const auto pull = [&](Index i) { return dy[i] * weight[i % width]; };
  Array mean_along = by.means(x.size(), [&](Index i) { return pull(i) * unit(i); });
  for (Index i = 0; i < x.size(); ++i) {
    memory[op.dx][i] = (pull(i) - unit(i) * mean_along[i / width]) * inverses[i / width];
    memory[op.dweight][i % width] += dy[i] * unit(i);
  }
}

}  // namespace ampbench::reference
