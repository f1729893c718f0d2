#include <atomic>
#include <numeric>

#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/plans.h"
#include "harness/backend/tensor_chunks.h"
#include "harness/core/dispatch.h"
#include "harness/core/formulas.h"

namespace ampbench::cpu {
namespace {

constexpr Index kChunkElements = 8192;

// Lists of tensors cut into even shares for the threads.
class ChunkList {
 public:
  explicit ChunkList(const std::vector<Tensors>& lists) : chunks_(cut_into_chunks(lists, kChunkElements)) {
    for (const Chunk& chunk : chunks_) elements_ += chunk.count;
  }

  [[nodiscard]] std::size_t size() const { return chunks_.size(); }

  // The body gets a copy of the chunk and its index.
  template <class Body>
  void each(const Body& body) const {
    const auto count = static_cast<Index>(chunks_.size());
    parallel_for(count, ceil_div(elements_, std::max<Index>(count, 1)),
                 [&](Index i) { body(Chunk(chunks_[static_cast<std::size_t>(i)]), i); });
  }

 private:
  std::vector<Chunk> chunks_;
  Index elements_ = 0;
};

void multiply(float* values, Index count, float factor) {
  for (Index i = 0; i < count; ++i) values[i] *= factor;
}

bool is_set(const Tensor& flag) { return flag && *flag.data<int>() != 0; }

}  // namespace

Plan make_plan(const Unscale& op) {
  return plain([op, chunks = ChunkList({op.gradients})] {
    const auto inverse = static_cast<float>(1.0 / scalar_or(op.scale, 1));
    chunks.each([&](Chunk chunk, Index) {
      int overflows = 0;
      for (Index i = 0; i < chunk.count; ++i) overflows += is_finite(chunk.lists[0][i]) ? 0 : 1;
      if (overflows > 0) std::atomic_ref(*op.overflowed.data<int>()).store(1);
      if (op.scale) multiply(chunk.lists[0], chunk.count, inverse);
    });
  });
}

Plan make_plan(const UpdateScale& op) {
  return plain([op] {
    update_scale(op.settings, *op.scale.data<float>(), *op.clean_steps.data<int>(),
                 *op.overflowed.data<int>(), *op.skipped_steps.data<int>());
  });
}

Plan make_plan(const ClipNorm& op) {
  const ChunkList chunks({op.gradients});
  const auto run = [op, chunks](std::byte* workspace) {
    auto* partial = reinterpret_cast<float*>(workspace);
    chunks.each([&](Chunk chunk, Index index) {
      partial[index] = sum_of(chunk.count, [&](Index i) { return chunk.lists[0][i] * chunk.lists[0][i]; });
    });
    const auto norm = static_cast<float>(std::sqrt(std::accumulate(partial, partial + chunks.size(), 0.0)));
    *op.norm.data<float>() = norm;
    chunks.each(
        [&](Chunk chunk, Index) { multiply(chunk.lists[0], chunk.count, clip_factor(norm, op.limit)); });
  };
  return {run, chunks.size() * sizeof(float)};
}

Plan make_plan(const Pass& op) {
  return dispatch_pass(op.kind, [&]<class Kind>(Kind) {
    return plain([scalar = op.scalar, chunks = ChunkList({op.x, op.y, op.z})] {
      chunks.each([&](Chunk chunk, Index) {
        const float s = *scalar;
        float* x = chunk.lists[0];
        const float* y = chunk.lists[lists_of(Kind::kValue) > 1 ? 1 : 0];
        const float* z = chunk.lists[lists_of(Kind::kValue) - 1];
#pragma omp simd
        for (Index i = 0; i < chunk.count; ++i) x[i] = apply_pass<Kind::kValue>(x[i], y[i], z[i], s);
      });
    });
  });
}

Plan make_plan(const CountStep& op) {
  return plain([op] { *op.counter.data<int>() += is_set(op.overflowed) ? 0 : 1; });
}

Plan make_plan(const FusedSgd& op) {
  return dispatch_flag(!op.velocities.empty(), [&]<class Momentum>(Momentum) {
    return plain([op, chunks = ChunkList({op.weights, op.gradients, op.velocities})] {
      if (is_set(op.overflowed)) return;
      chunks.each([&](Chunk chunk, Index) {
        const SgdSettings sgd = op.settings;
        if (op.scale) multiply(chunk.lists[1], chunk.count, 1 / scalar_or(op.scale, 1));
        float* velocities = chunk.lists[Momentum::kValue ? 2 : 0];
#pragma omp simd
        for (Index i = 0; i < chunk.count; ++i) {
          sgd_update<Momentum::kValue>(sgd, chunk.lists[0][i], chunk.lists[1][i], velocities[i]);
        }
      });
    });
  });
}

Plan make_plan(const FusedAdam& op) {
  return plain([op, chunks = ChunkList({op.weights, op.gradients, op.means, op.squares})] {
    if (is_set(op.overflowed)) return;
    chunks.each([&](Chunk chunk, Index) {
      const AdamStep step = adam_step(op.settings, *op.step.data<int>());
      if (op.scale) multiply(chunk.lists[1], chunk.count, 1 / scalar_or(op.scale, 1));
#pragma omp simd
      for (Index i = 0; i < chunk.count; ++i) {
        adam_update(step, chunk.lists[0][i], chunk.lists[1][i], chunk.lists[2][i], chunk.lists[3][i]);
      }
    });
  });
}

}  // namespace ampbench::cpu
