#include <cstring>

#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/plans.h"
#include "harness/backend/cpu/vector_math.h"
#include "harness/core/dispatch.h"
#include "harness/core/formulas.h"

namespace ampbench::cpu {
namespace {

// With no inner axis, a group of columns at a time, so that the loads stay contiguous.
void sum_columns(const ChannelSum& op) {
  constexpr Index kColumns = 128;
  const Index rows = op.x.shape[0];
  const Index columns = op.x.shape[1];
  const Span x = op.x;
  parallel_for(ceil_div(columns, kColumns), rows * kColumns, [&](Index group) {
    const Index count = std::min(kColumns, columns - group * kColumns);
    std::array<float, kColumns> sums{};
    Piece scratch;
    for (Index row = 0; row < rows; ++row) {
      const float* values = x.read(row * columns + group * kColumns, count, scratch.data());
      for (Index i = 0; i < count; ++i) sums.data()[i] += values[i];
    }
    Span(op.sums).commit(group * kColumns, count, sums.data());
  });
}

void sum_planes(const ChannelSum& op) {
  const Shape& shape = op.x.shape;
  const Span x = op.x;
  parallel_for(shape[1], shape[0] * shape[2], [&](Index channel) {
    float sum = 0;
    for (Index outer = 0; outer < shape[0]; ++outer) {
      walk((outer * shape[1] + channel) * shape[2], shape[2], [&](Index first, Index count) {
        Piece scratch;
        const float* values = x.read(first, count, scratch.data());
        sum += sum_of(count, [&](Index i) { return values[i]; });
      });
    }
    Span(op.sums).commit(channel, 1, &sum);
  });
}

}  // namespace

Plan make_plan(const Zero& op) {
  return plain([data = op.out.data(), bytes = op.out.bytes()] {
    for_each_block(bytes, [&](std::size_t first, std::size_t count) { std::memset(data + first, 0, count); });
  });
}

Plan make_plan(const Uniform& op) {
  return plain([op] {
    const Tensor& out = op.out;
    for_each_piece(out.elements(), [&](Index first, Index count) {
      Piece values;
      for (Index i = 0; i < count; ++i) {
        values.data()[i] = random_uniform(op.key, static_cast<unsigned>(first + i), op.low, op.high);
      }
      if (out.layout == Layout::contiguous && out.type != DType::i32)
        return Span(out).commit(first, count, values.data());
      for (Index i = 0; i < count; ++i) {
        const auto position = static_cast<std::size_t>(out.position(first + i));
        store_element(out.type, out.data() + position * size_of(out.type), values.data()[i]);
      }
    });
  });
}

Plan make_plan(const Cast& op) {
  return plain([op] { convert(op.in.elements(), op.in, op.out); });
}

Plan make_plan(const Add& op) {
  return plain(
      [op] { map(op.out.elements(), op.out, op.a, op.b, [](unsigned, float a, float b) { return a + b; }); });
}

Plan make_plan(const Activation& op) {
  return dispatch_activation(op.kind, [&]<class Kind>(Kind) {
    return plain([op] {
      map(op.y.elements(), op.y, op.x, {},
          [](unsigned, float x, float) { return activate<Kind::kValue, VectorMath>(x); });
    });
  });
}

Plan make_plan(const ActivationBackward& op) {
  return dispatch_activation(op.kind, [&]<class Kind>(Kind) {
    return plain([op] {
      map(op.dx.elements(), op.dx, op.x, op.dy,
          [](unsigned, float x, float dy) { return activation_gradient<Kind::kValue, VectorMath>(x, dy); });
    });
  });
}

Plan make_plan(const Dropout& op) {
  return plain([op] {
    const unsigned key = random_bits(op.key, *op.step.data<unsigned>());
    const float probability = op.probability * *op.active;
    map(op.y.elements(), op.y, op.x, {},
        [key, probability, keep_scale = 1 / (1 - probability)](unsigned i, float x, float) {
          return drop(key, i, probability, keep_scale, x);
        });
  });
}

Plan make_plan(const AddBias& op) {
  const auto run = [op](std::byte* workspace) {
    const Index channels = op.x.shape[1];
    const Index inner = op.x.shape[2];
    const Span x = op.x;
    const Span y = op.y;
    const float* bias = Span(op.bias).read(0, channels, reinterpret_cast<float*>(workspace));
    const Index row_length = inner == 1 ? channels : inner;
    parallel_for(op.x.elements() / row_length, row_length, [&](Index row) {
      walk(row * row_length, row_length, [&](Index first, Index count) {
        Piece scratch;
        const float* in = x.read(first, count, scratch.data());
        float* out = y.target(first, scratch.data());
        const float* addend = bias + (inner == 1 ? first : row) % channels;
        for (Index i = 0; i < count; ++i) out[i] = in[i] + addend[inner == 1 ? i : 0];
        y.commit(first, count, out);
      });
    });
  };
  return {run, op.bias.like(DType::f32).bytes()};
}

Plan make_plan(const ChannelSum& op) {
  if (op.x.shape[2] == 1) return plain([op] { sum_columns(op); });
  return plain([op] { sum_planes(op); });
}

}  // namespace ampbench::cpu
