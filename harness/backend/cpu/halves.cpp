// Operations that pair each element in the first half of a row, or of a head, with its twin in the second.
#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/plans.h"
#include "harness/backend/cpu/staging.h"
#include "harness/backend/cpu/vector_math.h"
#include "harness/core/formulas.h"

namespace ampbench::cpu {

Plan make_plan(const SwiGlu& op) {
  Staging staging;
  return staging.plan([in = staging.input(op.x), out = staging.output(op.y), rows = op.y.shape[0],
                       width = op.y.shape[1]](std::byte* workspace) {
    parallel_for(rows, 2 * width, [&](Index row) {
      const float* x = in.in(workspace) + row * 2 * width;
      float* y = out.in(workspace) + row * width;
#pragma omp simd
      for (Index i = 0; i < width; ++i)
        y[i] = activate<ActivationKind::silu, VectorMath>(x[i]) * x[width + i];
    });
  });
}

Plan make_plan(const SwiGluBackward& op) {
  Staging staging;
  return staging.plan([in = staging.input(op.x), gradient = staging.input(op.dy), out = staging.output(op.dx),
                       rows = op.dy.shape[0], width = op.dy.shape[1]](std::byte* workspace) {
    parallel_for(rows, 2 * width, [&](Index row) {
      const float* x = in.in(workspace) + row * 2 * width;
      const float* dy = gradient.in(workspace) + row * width;
      float* dx = out.in(workspace) + row * 2 * width;
#pragma omp simd
      for (Index i = 0; i < width; ++i) {
        const float gate = x[i];
        const float d = dy[i];
        dx[i] = activation_gradient<ActivationKind::silu, VectorMath>(gate, d * x[width + i]);
        dx[width + i] = d * activate<ActivationKind::silu, VectorMath>(gate);
      }
    });
  });
}

Plan make_plan(const Rotary& op) {
  Staging staging;
  return staging.plan(
      [op, in = staging.input(op.x), out = staging.output(op.y), table = op.table()](std::byte* workspace) {
        const Index steps = op.x.shape[1];
        const Index width = op.x.shape[2];
        const Index half = op.head_size / 2;
        const Index turned = op.turned_heads * op.head_size;
        parallel_for(op.x.shape[0] * steps, width, [&](Index row) {
          const float* cosine = table.data() + row % steps * op.head_size;
          const float* sine = cosine + half;
          const float* x = in.in(workspace) + row * width;
          float* y = out.in(workspace) + row * width;
          for (Index head = 0; head < turned; head += op.head_size) {
#pragma omp simd
            for (Index i = 0; i < half; ++i) {
              y[head + i] = x[head + i] * cosine[i] - x[head + half + i] * sine[i];
              y[head + half + i] = x[head + half + i] * cosine[i] + x[head + i] * sine[i];
            }
          }
          std::copy(x + turned, x + width, y + turned);
        });
      });
}

}  // namespace ampbench::cpu
