// One product for all steps' inputs, then one for each step's state. oneDNN's own RNN primitives want another
// weight layout and gate order, and converting would cost each step more than they save.
#include <oneapi/dnnl/dnnl.h>

#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/plans.h"
#include "harness/backend/cpu/staging.h"
#include "harness/backend/cpu/vector_math.h"
#include "harness/core/error.h"

namespace ampbench::cpu {
namespace {

// c[m, n] = op(a) op(b) + beta c, all packed and row-major.
void sgemm(const char* transposes, Index m, Index n, Index k, const float* a, const float* b, float beta,
           float* c) {
  if (k == 0) {
    if (beta == 0) std::fill_n(c, m * n, 0.0F);
    return;
  }
  const dnnl_status_t status =
      dnnl_sgemm(transposes[0], transposes[1], m, n, k, 1, a, transposes[0] == 'T' ? m : k, b,
                 transposes[1] == 'T' ? k : n, beta, c, n);
  if (status != dnnl_success) throw Error("oneDNN's sgemm failed with status {}", static_cast<int>(status));
}

// One direction's pass. A row is one sample at one step. For each row it saves the gates, the state h, and an
// extra: the LSTM's cell, or the recurrent half of the GRU's candidate.
class RnnPass {
 public:
  static Index saved_floats(const Rnn& op) {
    return op.x.shape[0] * op.x.shape[1] * (op.gates() + 2) * op.hidden;
  }

  RnnPass(const Rnn& op, Index direction, const float* weights, float* saved)
      : gru_(op.cell == Cell::gru),
        batch_(op.x.shape[0]),
        steps_(op.x.shape[1]),
        rows_(batch_ * steps_),
        inputs_(op.x.shape[2]),
        hidden_(op.hidden),
        units_(op.gates() * hidden_),
        directions_(op.directions),
        direction_(direction),
        at_(op.offsets(direction)),
        weights_(weights),
        gates_(saved + direction * saved_floats(op)),
        states_(gates_ + rows_ * units_),
        extras_(states_ + rows_ * hidden_) {}

  // `scratch` holds batch * (units + hidden) floats.
  void forward(const float* x, float* y, float* scratch) const {
    float* zeros = scratch + batch_ * units_;
    std::fill_n(zeros, batch_ * hidden_, 0.0F);
    sgemm("NT", rows_, units_, inputs_, x, weights_ + at_.input_matrix, 0, gates_);
    for (Index step = 0; step < steps_; ++step) {
      const float* state = earlier(states_, step, zeros);
      const float* extra = earlier(extras_, step, zeros);
      sgemm("NT", batch_, units_, step > 0 ? hidden_ : 0, state, weights_ + at_.hidden_matrix, 0, scratch);
      parallel_for(batch_, 4 * units_, [&](Index sample) {
        const Index row = first_row(step) + sample;
        forward_row(row, scratch + sample * units_, (gru_ ? state : extra) + sample * hidden_);
        std::copy_n(states_ + row * hidden_, hidden_, y + (row * directions_ + direction_) * hidden_);
      });
    }
  }

  // `scratch` holds 2 * rows * units + 3 * batch * hidden floats.
  void backward(const float* x, const float* dy, float* dx, float* dweights, float* scratch) const {
    float* by_input = scratch;
    float* by_state = gru_ ? scratch + rows_ * units_ : by_input;
    float* dh = scratch + 2 * rows_ * units_;
    float* dc = dh + batch_ * hidden_;
    const float* zeros = dc + batch_ * hidden_;
    std::fill_n(dh, 3 * batch_ * hidden_, 0.0F);
    for (Index step = steps_ - 1; step >= 0; --step) {
      const float* before = earlier(gru_ ? states_ : extras_, step, zeros);
      parallel_for(batch_, 4 * units_, [&](Index sample) {
        const Index row = first_row(step) + sample;
        const Index at = sample * hidden_;
        const float* from_above = dy + (row * directions_ + direction_) * hidden_;
        for (Index j = 0; j < hidden_; ++j) dh[at + j] += from_above[j];
        if (gru_) {
          gru_backward_row(row, before + at, dh + at, by_input + row * units_, by_state + row * units_);
        } else {
          lstm_backward_row(row, before + at, dh + at, dc + at, by_input + row * units_);
        }
      });
      if (step > 0)
        sgemm("NN", batch_, hidden_, units_, by_state + first_row(step) * units_,
              weights_ + at_.hidden_matrix, gru_ ? 1 : 0, dh);
    }
    sgemm("NN", rows_, inputs_, units_, by_input, weights_ + at_.input_matrix, direction_ == 0 ? 0 : 1, dx);
    sgemm("TN", units_, inputs_, rows_, by_input, x, 0, dweights + at_.input_matrix);
    // Each step's gradient meets the state of the step before it.
    sgemm("TN", units_, hidden_, rows_ - batch_, by_state + (direction_ == 0 ? batch_ * units_ : 0),
          states_ + (direction_ == 0 ? 0 : batch_ * hidden_), 0, dweights + at_.hidden_matrix);
    sum_rows(by_input, dweights + at_.input_bias);
    sum_rows(by_state, dweights + at_.hidden_bias);
  }

 private:
  [[nodiscard]] Index first_row(Index step) const {
    return (direction_ == 0 ? step : steps_ - 1 - step) * batch_;
  }
  const float* earlier(const float* saved, Index step, const float* zeros) const {
    return step > 0 ? saved + first_row(step - 1) * hidden_ : zeros;
  }

  void sum_rows(const float* matrix, float* sums) const {
    std::fill_n(sums, units_, 0.0F);
    for (Index row = 0; row < rows_; ++row) {
      for (Index j = 0; j < units_; ++j) sums[j] += matrix[row * units_ + j];
    }
  }

  // `before` is the GRU's last state, or the LSTM's last cell.
  void forward_row(Index row, float* recurrent, const float* before) const {
    const Index n = hidden_;
    float* g = gates_ + row * units_;
    float* h = states_ + row * n;
    float* extra = extras_ + row * n;
    for (Index j = 0; j < units_; ++j) g[j] += weights_[at_.input_bias + j];
    for (Index j = 0; j < units_; ++j) recurrent[j] += weights_[at_.hidden_bias + j];
    for (Index j = 0; j < 2 * n; ++j) g[j] = VectorMath::sigmoid(g[j] + recurrent[j]);
    if (gru_) {
#pragma omp simd
      for (Index j = 0; j < n; ++j) {
        extra[j] = recurrent[2 * n + j];
        g[2 * n + j] = VectorMath::tanh(g[2 * n + j] + g[j] * extra[j]);
        h[j] = g[2 * n + j] + g[n + j] * (before[j] - g[2 * n + j]);
      }
      return;
    }
#pragma omp simd
    for (Index j = 0; j < n; ++j) {
      g[2 * n + j] = VectorMath::tanh(g[2 * n + j] + recurrent[2 * n + j]);
      g[3 * n + j] = VectorMath::sigmoid(g[3 * n + j] + recurrent[3 * n + j]);
      extra[j] = g[n + j] * before[j] + g[j] * g[2 * n + j];
      h[j] = g[3 * n + j] * VectorMath::tanh(extra[j]);
    }
  }

  void gru_backward_row(Index row, const float* before, float* dh, float* by_input, float* by_state) const {
    const Index n = hidden_;
    const float* g = gates_ + row * units_;
    const float* extra = extras_ + row * n;
#pragma omp simd
    for (Index j = 0; j < n; ++j) {
      const float reset = g[j];
      const float update = g[n + j];
      const float candidate = g[2 * n + j];
      const float dcandidate = dh[j] * (1 - update) * (1 - candidate * candidate);
      by_input[j] = by_state[j] = dcandidate * extra[j] * reset * (1 - reset);
      by_input[n + j] = by_state[n + j] = dh[j] * (before[j] - candidate) * update * (1 - update);
      by_input[2 * n + j] = dcandidate;
      by_state[2 * n + j] = dcandidate * reset;
      dh[j] *= update;
    }
  }

  void lstm_backward_row(Index row, const float* before, const float* dh, float* dc, float* dgates) const {
    const Index n = hidden_;
    const float* g = gates_ + row * units_;
    const float* cell = extras_ + row * n;
#pragma omp simd
    for (Index j = 0; j < n; ++j) {
      const float squashed = VectorMath::tanh(cell[j]);
      const float dcell = dc[j] + dh[j] * g[3 * n + j] * (1 - squashed * squashed);
      dgates[j] = dcell * g[2 * n + j] * g[j] * (1 - g[j]);
      dgates[n + j] = dcell * before[j] * g[n + j] * (1 - g[n + j]);
      dgates[2 * n + j] = dcell * g[j] * (1 - g[2 * n + j] * g[2 * n + j]);
      dgates[3 * n + j] = dh[j] * squashed * g[3 * n + j] * (1 - g[3 * n + j]);
      dc[j] = dcell * g[n + j];
    }
  }

  bool gru_;
  Index batch_, steps_, rows_, inputs_, hidden_, units_, directions_, direction_;
  Rnn::Offsets at_;
  const float* weights_;
  float *gates_, *states_, *extras_;
};

}  // namespace

std::size_t reserve_bytes(const Rnn& op) {
  return static_cast<std::size_t>(op.directions * RnnPass::saved_floats(op)) * sizeof(float);
}

Plan make_plan(const Rnn& op) {
  Staging staging;
  return staging.plan(
      [op, x = staging.input(op.x), weights = staging.input(op.weights), y = staging.output(op.y),
       saved = op.reserve ? staging.output(op.reserve) : staging.scratch(reserve_bytes(op)),
       scratch = staging.floats(op.x.shape[0] * (op.gates() + 1) * op.hidden)](std::byte* workspace) {
        for (Index direction = 0; direction < op.directions; ++direction) {
          RnnPass(op, direction, weights.in(workspace), saved.in(workspace))
              .forward(x.in(workspace), y.in(workspace), scratch.in(workspace));
        }
      },
      "sgemm for each step");
}

Plan make_plan(const RnnBackward& op) {
  const Rnn& rnn = op.forward;
  Staging staging;
  return staging.plan(
      [rnn, x = staging.input(rnn.x), weights = staging.input(rnn.weights), dy = staging.input(op.dy),
       dx = staging.output(op.dx), dweights = staging.output(op.dweights),
       scratch = staging.floats(rnn.x.shape[0] * (2 * rnn.x.shape[1] * rnn.gates() + 3) * rnn.hidden)](
          std::byte* workspace) {
        for (Index direction = 0; direction < rnn.directions; ++direction) {
          RnnPass(rnn, direction, weights.in(workspace), rnn.reserve.data<float>())
              .backward(x.in(workspace), dy.in(workspace), dx.in(workspace), dweights.in(workspace),
                        scratch.in(workspace));
        }
      },
      "sgemm for each step");
}

}  // namespace ampbench::cpu
