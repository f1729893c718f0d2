#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/backend/reference/reference.h"

namespace ampbench::reference {
namespace {

double activated(ActivationKind kind, double x) {
  switch (kind) {
    case ActivationKind::relu:
      return std::max(x, 0.0);
    case ActivationKind::relu6:
      return std::clamp(x, 0.0, 6.0);
    case ActivationKind::gelu:
      return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case ActivationKind::silu:
      return x / 2 * (1 + std::tanh(x / 2));
    case ActivationKind::gelu_tanh:
      break;
  }
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

double slope(ActivationKind kind, double x) {
  if (kind == ActivationKind::relu) return x > 0 ? 1 : 0;
  if (kind == ActivationKind::relu6) return x > 0 && x < 6 ? 1 : 0;
  return (activated(kind, x + 1e-5) - activated(kind, x - 1e-5)) / 2e-5;
}

}  // namespace

void compute(const Zero& op, Memory& memory) { std::ranges::fill(memory[op.out].values, 0); }

void compute(const Uniform& op, Memory& memory) {
  Array& out = memory[op.out];
  for (Index i = 0; i < out.size(); ++i) {
    const double unit = random_unit(op.key, static_cast<unsigned>(i));
    out[i] = op.low + unit * (op.high - op.low);
  }
}

void compute(const Cast& op, Memory& memory) { memory[op.out] = memory[op.in]; }

void compute(const Add& op, Memory& memory) {
  for (Index i = 0; i < op.out.elements(); ++i) memory[op.out][i] = memory[op.a][i] + memory[op.b][i];
}

void compute(const Activation& op, Memory& memory) {
  for (Index i = 0; i < op.y.elements(); ++i) memory[op.y][i] = activated(op.kind, memory[op.x][i]);
}

void compute(const ActivationBackward& op, Memory& memory) {
  for (Index i = 0; i < op.dx.elements(); ++i) {
    memory[op.dx][i] = memory[op.dy][i] * slope(op.kind, memory[op.x][i]);
  }
}

void compute(const SwiGlu& op, Memory& memory) {
  const Index width = op.y.shape[1];
  Array& x = memory[op.x];
  Array& y = memory[op.y];
  for (Index i = 0; i < y.size(); ++i) {
    const Index gate = i / width * 2 * width + i % width;
    y[i] = activated(ActivationKind::silu, x[gate]) * x[gate + width];
  }
}

void compute(const SwiGluBackward& op, Memory& memory) {
  const Index width = op.dy.shape[1];
  Array& x = memory[op.x];
  Array& dy = memory[op.dy];
  Array& dx = memory[op.dx];
  for (Index i = 0; i < dy.size(); ++i) {
    const Index gate = i / width * 2 * width + i % width;
    dx[gate] = dy[i] * x[gate + width] * slope(ActivationKind::silu, x[gate]);
    dx[gate + width] = dy[i] * activated(ActivationKind::silu, x[gate]);
  }
}

void compute(const CopyColumns& op, Memory& memory) {
  compute(Zero{op.out}, memory);
  Array& out = memory[op.out];
  for (Index i = 0; i < out.size(); ++i) {
    const Index column = i % op.out.shape[1];
    const Index from = column + op.offset;
    if (from < 0 && op.prefix) out[i] = memory[op.prefix][column];
    if (from >= 0 && from < op.in.shape[1])
      out[i] = memory[op.in][i / op.out.shape[1] * op.in.shape[1] + from];
  }
}

void compute(const AddBias& op, Memory& memory) {
  Array& x = memory[op.x];
  for (Index i = 0; i < x.size(); ++i)
    memory[op.y][i] = x[i] + memory[op.bias][i / op.x.shape[2] % op.x.shape[1]];
}

void compute(const Transpose& op, Memory& memory) {
  const Shape& s = op.in.shape;
  for (Index i = 0; i < op.in.elements(); ++i) {
    const Index outer = i / (s[1] * s[2] * s[3]);
    memory[op.out][((outer * s[2] + i / s[3] % s[2]) * s[1] + i / (s[2] * s[3]) % s[1]) * s[3] + i % s[3]] =
        memory[op.in][i];
  }
}

void compute(const Dropout& op, Memory& memory) {
  const unsigned key = random_bits(op.key, static_cast<unsigned>(memory[op.step][0]));
  const double probability = op.probability * *op.active;
  for (Index i = 0; i < op.x.elements(); ++i) {
    memory[op.y][i] =
        random_unit(key, static_cast<unsigned>(i)) < probability ? 0 : memory[op.x][i] / (1 - probability);
  }
}

void compute(const ChannelSum& op, Memory& memory) {
  Array& x = memory[op.x];
  compute(Zero{op.sums}, memory);
  for (Index i = 0; i < x.size(); ++i) memory[op.sums][i / op.x.shape[2] % op.x.shape[1]] += x[i];
}

}  // namespace ampbench::reference
