
#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/plans.h"

namespace ampbench::cpu {
namespace {

constexpr Index kTile = 32;  // So that both the rows read and the rows written stay in the L1 cache.

template <class Element>
void swap_axes(const Transpose& op) {
  const Index first = op.in.shape[1];
  const Index second = op.in.shape[2];
  const Index inner = op.in.shape[3];
  const Index tiles = ceil_div(second, kTile);
  parallel_for(op.in.shape[0] * tiles, first * kTile * inner, [&](Index job) {
    const Element* in = op.in.data<Element>() + job / tiles * first * second * inner;
    Element* out = op.out.data<Element>() + job / tiles * first * second * inner;
    for (Index i0 = 0; i0 < first; i0 += kTile) {
      const Index i1 = std::min(first, i0 + kTile);
      for (Index j = job % tiles * kTile; j < std::min(second, (job % tiles + 1) * kTile); ++j) {
        if (inner == 1) {
          for (Index i = i0; i < i1; ++i) out[j * first + i] = in[i * second + j];
        } else {
          for (Index i = i0; i < i1; ++i)
            std::copy_n(in + (i * second + j) * inner, inner, out + (j * first + i) * inner);
        }
      }
    }
  });
}

}  // namespace

Plan make_plan(const Transpose& op) {
  if (size_of(op.in.type) == 2) return plain([op] { swap_axes<std::uint16_t>(op); });
  if (size_of(op.in.type) == 4) return plain([op] { swap_axes<float>(op); });
  refuse_type(op.in.type, "the CPU's transpose");
}

Plan make_plan(const CopyColumns& op) {
  return plain([op] {
    // In bytes, since nothing is computed.
    const auto size = static_cast<Index>(size_of(op.in.type));
    const Index in_width = op.in.shape[1] * size;
    const Index out_width = op.out.shape[1] * size;
    const Index offset = op.offset * size;
    const Index begin = std::clamp<Index>(-offset, 0, out_width);
    const Index end = std::clamp(in_width - offset, begin, out_width);
    parallel_for(op.out.shape[0], op.out.shape[1], [&](Index row) {
      std::byte* out = op.out.data() + row * out_width;
      if (op.prefix) {
        std::copy_n(op.prefix.data(), begin, out);
      } else {
        std::fill_n(out, begin, std::byte{});
      }
      std::copy_n(op.in.data() + row * in_width + begin + offset, end - begin, out + begin);
      std::fill(out + end, out + out_width, std::byte{});
    });
  });
}

}  // namespace ampbench::cpu
