#include <cmath>
#include <complex>
#include <numeric>

#include "harness/backend/reference/reference.h"

namespace ampbench::reference {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double dot(const double* a, const double* b, Index count) { return std::inner_product(a, a + count, b, 0.0); }

void run_sequence(const Rnn& op, Index sample, Index direction, Array& x, Array& weights, Array& y) {
  const Index steps = op.x.shape[1];
  const Index width = op.x.shape[2];
  const Rnn::Offsets at = op.offsets(direction);
  Array h{Values(static_cast<std::size_t>(op.hidden))};
  Array c = h;
  for (Index step = 0; step < steps; ++step) {
    const Index row = sample * steps + (direction == 0 ? step : steps - 1 - step);
    Array before = h;
    for (Index j = 0; j < op.hidden; ++j) {
      const auto from_input = [&](Index gate) {
        const Index unit = gate * op.hidden + j;
        return dot(&weights[at.input_matrix + unit * width], &x[row * width], width) +
               weights[at.input_bias + unit];
      };
      const auto from_state = [&](Index gate) {
        const Index unit = gate * op.hidden + j;
        return dot(&weights[at.hidden_matrix + unit * op.hidden], &before[0], op.hidden) +
               weights[at.hidden_bias + unit];
      };
      const auto gate = [&](Index which) { return logistic(from_input(which) + from_state(which)); };
      if (op.cell == Cell::gru) {
        h[j] = std::lerp(std::tanh(from_input(2) + gate(0) * from_state(2)), before[j], gate(1));
      } else {
        c[j] = gate(1) * c[j] + gate(0) * std::tanh(from_input(2) + from_state(2));
        h[j] = gate(3) * std::tanh(c[j]);
      }
      y[(row * op.directions + direction) * op.hidden + j] = h[j];
    }
  }
}

template <class Forward>
void differentiate_output(const Forward& forward, const Tensor& input, const Tensor& dy,
                          const Tensor& gradient, Memory& memory) {
  const Array output = memory[forward.y];
  memory[gradient] = numeric_gradient(memory[input], [&] {
    compute(forward, memory);
    return dot(&memory[forward.y][0], &memory[dy][0], output.size());
  });
  memory[forward.y] = output;
}

}  // namespace

void compute(const Embedding& op, Memory& memory) {
  const Index width = op.table.shape[1];
  for (Index i = 0; i < op.y.elements(); ++i) {
    memory[op.y][i] = memory[op.table][static_cast<Index>(memory[op.tokens][i / width]) * width + i % width];
  }
}

void compute(const EmbeddingBackward& op, Memory& memory) {
  const Index width = op.dtable.shape[1];
  for (Index i = 0; i < op.dy.elements(); ++i) {
    memory[op.dtable][static_cast<Index>(memory[op.tokens][i / width]) * width + i % width] +=
        memory[op.dy][i];
  }
}

void compute(const Rnn& op, Memory& memory) {
  for (Index sample = 0; sample < op.x.shape[0]; ++sample) {
    for (Index direction = 0; direction < op.directions; ++direction) {
      run_sequence(op, sample, direction, memory[op.x], memory[op.weights], memory[op.y]);
    }
  }
}

void compute(const RnnBackward& op, Memory& memory) {
  differentiate_output(op.forward, op.forward.x, op.dy, op.dx, memory);
  differentiate_output(op.forward, op.forward.weights, op.dy, op.dweights, memory);
}

void compute(const Rotary& op, Memory& memory) {
  const Index half = op.head_size / 2;
  const Index width = op.x.shape[2];
  Array& x = memory[op.x];
  Array& y = memory[op.y] = x;
  for (Index i = 0; i < x.size(); ++i) {
    const Index feature = i % op.head_size;
    if (feature >= half || i % width / op.head_size >= op.turned_heads) continue;
    const double angle =
        static_cast<double>(i / width % op.x.shape[1]) /
        std::pow(op.base, 2 * static_cast<double>(feature) / static_cast<double>(op.head_size));
    const auto turned = std::complex(x[i], x[i + half]) * std::polar(1.0, op.turns_back ? -angle : angle);
    y[i] = turned.real();
    y[i + half] = turned.imag();
  }
}

void compute(const Softmax& op, Memory& memory) {
  const Index keys = op.x.shape[2];
  Array& x = memory[op.x];
  Array& y = memory[op.y];
  for (Index row = 0; row < x.size() / keys; ++row) {
    const Index query = row % op.x.shape[1] / op.mask.group;
    const Index seen = op.mask.causal ? std::min(query + 1, keys) : keys;
    const double total = log_sum_exp(&x[row * keys], seen);
    for (Index j = 0; j < keys; ++j) y[row * keys + j] = j < seen ? std::exp(x[row * keys + j] - total) : 0;
  }
}

void compute(const SoftmaxBackward& op, Memory& memory) {
  const Index keys = op.y.shape[2];
  Array& y = memory[op.y];
  Array& dy = memory[op.dy];
  Array& dx = memory[op.dx];
  for (Index first = 0; first < y.size(); first += keys) {
    const double mean = dot(&y[first], &dy[first], keys);
    for (Index i = first; i < first + keys; ++i) dx[i] = y[i] * (dy[i] - mean);
  }
}

// Only for as many queries as y has, which lets a check at a real shape take a few.
void compute(const FusedAttention& op, Memory& memory) {
  compute(Zero{op.y}, memory);
  const Index size = op.head_size();
  const Index group = op.form.heads / op.form.kv_heads;
  Array& x = memory[op.x];
  Array& source = memory[op.keys_and_values()];
  Array& y = memory[op.y];
  for (Index row = 0; row < op.y.shape[0] * op.y.shape[1]; ++row) {
    const Index sample = row / op.y.shape[1];
    const Index step = row % op.y.shape[1];
    const Index seen = op.form.causal ? std::min(step + 1, op.key_steps()) : op.key_steps();
    for (Index head = 0; head < op.form.heads; ++head) {
      const double* query = &x[(sample * op.x.shape[1] + step) * op.x.shape[2] + head * size];
      const auto part = [&](Index key_step, Index column) {
        const Index key_row = sample * op.key_steps() + key_step;
        return &source[key_row * op.keys_and_values().shape[2] + column + head / group * size];
      };
      Array scores;
      for (Index j = 0; j < seen; ++j)
        scores.values.push_back(dot(query, part(j, op.key_column()), size) /
                                std::sqrt(static_cast<double>(size)));
      const double total = log_sum_exp(&scores[0], seen);
      double* out = &y[row * op.y.shape[2] + head * size];
      for (Index j = 0; j < seen; ++j) {
        const double share = std::exp(scores[j] - total);
        const double* value = part(j, op.value_column());
        for (Index d = 0; d < size; ++d) out[d] += share * value[d];
      }
    }
  }
}

void compute(const FusedAttentionBackward& op, Memory& memory) {
  differentiate_output(op.forward, op.forward.x, op.dy, op.dx, memory);
  if (op.dmemory) differentiate_output(op.forward, op.forward.memory, op.dy, op.dmemory, memory);
}

}  // namespace ampbench::reference
