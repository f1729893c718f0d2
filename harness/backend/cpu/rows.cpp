// Operations that take a row at a time: norms, softmax and embeddings.

#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/plans.h"
#include "harness/backend/cpu/staging.h"
#include "harness/backend/cpu/vector_math.h"

namespace ampbench::cpu {
namespace {

void layer_norm_parameter_gradients(const LayerNormBackward& op) {
  constexpr Index kColumns = 32;
  const Index rows = op.dy.shape[0];
  const Index width = op.dy.shape[1];
  const float* statistics = op.forward.statistics.data<float>();
  parallel_for(ceil_div(width, kColumns), rows * kColumns, [&](Index group) {
    const Index first = group * kColumns;
    const Index count = std::min(kColumns, width - first);
    std::array<float, kColumns> dweight{};
    std::array<float, kColumns> dbias{};
    for (Index row = 0; row < rows; ++row) {
      const float* x = op.forward.x.data<float>() + row * width + first;
      const float* dy = op.dy.data<float>() + row * width + first;
      for (Index i = 0; i < count; ++i) {
        dweight.data()[i] += dy[i] * (x[i] - statistics[2 * row]) * statistics[2 * row + 1];
        dbias.data()[i] += dy[i];
      }
    }
    std::copy_n(dweight.begin(), count, op.dweight.data<float>() + first);
    std::copy_n(dbias.begin(), count, op.dbias.data<float>() + first);
  });
}

void rms_norm_weight_gradient(const RmsNormBackward& op) {
  constexpr Index kColumns = 32;
  const Index rows = op.dy.shape[0];
  const Index width = op.dy.shape[1];
  const float* inverses = op.forward.inverses.data<float>();
  parallel_for(ceil_div(width, kColumns), rows * kColumns, [&](Index group) {
    const Index first = group * kColumns;
    const Index count = std::min(kColumns, width - first);
    std::array<float, kColumns> dweight{};
    for (Index row = 0; row < rows; ++row) {
      const float* x = op.forward.x.data<float>() + row * width + first;
      const float* dy = op.dy.data<float>() + row * width + first;
      for (Index i = 0; i < count; ++i) dweight.data()[i] += dy[i] * x[i] * inverses[row];
    }
    std::copy_n(dweight.begin(), count, op.dweight.data<float>() + first);
  });
}

}  // namespace

Plan make_plan(const LayerNorm& op) {
  return plain([op] {
    const Index width = op.x.shape[1];
    const float* weight = op.weight.data<float>();
    const float* bias = op.bias.data<float>();
    parallel_for(op.x.shape[0], width, [&](Index row) {
      const float* x = op.x.data<float>() + row * width;
      float* y = op.y.data<float>() + row * width;
      const float mean = sum_of(width, [&](Index i) { return x[i]; }) / static_cast<float>(width);
      const float squares = sum_of(width, [&](Index i) { return (x[i] - mean) * (x[i] - mean); });
      const float inverse = 1 / std::sqrt(squares / static_cast<float>(width) + op.eps);
      for (Index i = 0; i < width; ++i) y[i] = (x[i] - mean) * inverse * weight[i] + bias[i];
      op.statistics.data<float>()[2 * row] = mean;
      op.statistics.data<float>()[2 * row + 1] = inverse;
    });
  });
}

Plan make_plan(const LayerNormBackward& op) {
  return plain([op] {
    const Index width = op.dy.shape[1];
    const float* weight = op.forward.weight.data<float>();
    parallel_for(op.dy.shape[0], width, [&](Index row) {
      const float* x = op.forward.x.data<float>() + row * width;
      const float* dy = op.dy.data<float>() + row * width;
      float* dx = op.dx.data<float>() + row * width;
      const float mean = op.forward.statistics.data<float>()[2 * row];
      const float inverse = op.forward.statistics.data<float>()[2 * row + 1];
      const float shift =
          sum_of(width, [&](Index i) { return dy[i] * weight[i]; }) / static_cast<float>(width);
      const float slope = sum_of(width, [&](Index i) { return dy[i] * weight[i] * (x[i] - mean); }) *
                          inverse * inverse / static_cast<float>(width);
      for (Index i = 0; i < width; ++i) dx[i] = (dy[i] * weight[i] - shift - (x[i] - mean) * slope) * inverse;
    });
    layer_norm_parameter_gradients(op);
  });
}

Plan make_plan(const RmsNorm& op) {
  return plain([op] {
    const Index width = op.x.shape[1];
    const float* weight = op.weight.data<float>();
    parallel_for(op.x.shape[0], width, [&](Index row) {
      const float* x = op.x.data<float>() + row * width;
      float* y = op.y.data<float>() + row * width;
      const float squares = sum_of(width, [&](Index i) { return x[i] * x[i]; });
      const float inverse = 1 / std::sqrt(squares / static_cast<float>(width) + op.eps);
      for (Index i = 0; i < width; ++i) y[i] = x[i] * inverse * weight[i];
      op.inverses.data<float>()[row] = inverse;
    });
  });
}

Plan make_plan(const RmsNormBackward& op) {
  return plain([op] {
    const Index width = op.dy.shape[1];
    const float* weight = op.forward.weight.data<float>();
    parallel_for(op.dy.shape[0], width, [&](Index row) {
      const float* x = op.forward.x.data<float>() + row * width;
      const float* dy = op.dy.data<float>() + row * width;
      float* dx = op.dx.data<float>() + row * width;
      const float inverse = op.forward.inverses.data<float>()[row];
      const float slope = sum_of(width, [&](Index i) { return dy[i] * weight[i] * x[i]; }) * inverse *
                          inverse / static_cast<float>(width);
      for (Index i = 0; i < width; ++i) dx[i] = (dy[i] * weight[i] - x[i] * slope) * inverse;
    });
    rms_norm_weight_gradient(op);
  });
}

Plan make_plan(const Softmax& op) {
  Staging staging;
  const Index keys = op.x.shape[2];
  return staging.plan([in = staging.input(op.x), out = staging.output(op.y), keys, op,
                       rows = op.x.shape[0] * op.x.shape[1]](std::byte* workspace) {
    parallel_for(rows, keys, [&](Index row) {
      const float* x = in.in(workspace) + row * keys;
      float* y = out.in(workspace) + row * keys;
      const Index seen = op.mask.keys_seen(op.y.shape, row);
      const float largest = largest_of(x, seen);
      const float inverse = 1 / sum_of(seen, [&](Index i) { return y[i] = VectorMath::exp(x[i] - largest); });
      for (Index i = 0; i < seen; ++i) y[i] *= inverse;
      std::fill(y + seen, y + keys, 0.0F);
    });
  });
}

Plan make_plan(const SoftmaxBackward& op) {
  Staging staging;
  const Index keys = op.y.shape[2];
  return staging.plan([output = staging.input(op.y), in = staging.input(op.dy), out = staging.output(op.dx),
                       keys, op, rows = op.y.shape[0] * op.y.shape[1]](std::byte* workspace) {
    parallel_for(rows, keys, [&](Index row) {
      const float* y = output.in(workspace) + row * keys;
      const float* dy = in.in(workspace) + row * keys;
      float* dx = out.in(workspace) + row * keys;
      const Index seen = op.mask.keys_seen(op.y.shape, row);
      const float mean = sum_of(seen, [&](Index i) { return y[i] * dy[i]; });
      for (Index i = 0; i < seen; ++i) dx[i] = y[i] * (dy[i] - mean);
      std::fill(dx + seen, dx + keys, 0.0F);
    });
  });
}

Plan make_plan(const Embedding& op) {
  return plain([op] {
    const Index width = op.table.shape[1];
    parallel_for(op.tokens.elements(), width, [&](Index i) {
      std::copy_n(op.table.data<float>() + op.tokens.data<int>()[i] * width, width,
                  op.y.data<float>() + i * width);
    });
  });
}

// Threads share out the columns, since tokens repeat.
Plan make_plan(const EmbeddingBackward& op) {
  return plain([op] {
    constexpr Index kColumns = 128;
    const Index width = op.dtable.shape[1];
    const Index count = op.tokens.elements();
    parallel_for(ceil_div(width, kColumns), count * kColumns, [&](Index group) {
      const Index end = std::min(width, (group + 1) * kColumns);
      for (Index i = 0; i < count; ++i) {
        float* row = op.dtable.data<float>() + op.tokens.data<int>()[i] * width;
        const float* dy = op.dy.data<float>() + i * width;
        for (Index j = group * kColumns; j < end; ++j) row[j] += dy[j];
      }
    });
  });
}

}  // namespace ampbench::cpu
