#include "harness/subjects/engine/ceilings.h"

#include "harness/backend/transfer.h"
#include "harness/subjects/engine/op_timer.h"
#include "harness/subjects/engine/placed_ops.h"
#include "harness/subjects/engine/single_ops.h"

namespace ampbench {

double Ceilings::best_seconds(const std::function<void()>& work) {
  OpTimer timer(backend_, {});
  double best_ms = timer.time(work);
  for (int run = 0; run < 5; ++run) best_ms = std::min(best_ms, timer.time(work));
  return std::max(best_ms, 1e-6) / 1000;
}

double Ceilings::flops_per_s(Precision precision) {
  if (flop_rates_.contains(precision)) return flop_rates_[precision];
  const Index side = size_ == Size::tiny ? 32 : (backend_.has_own_queue() ? 8192 : 1536);
  const Precision arithmetic = precision == Precision::torch_default ? Precision::tf32 : precision;
  const PlacedOps product(
      backend_, linear_ops({.rows = side, .in = side, .out = side}, Direction::forward, arithmetic));
  return flop_rates_[precision] = product.cost().flops / best_seconds([&] { product.run(); });
}

double Ceilings::bytes_per_s() {
  if (byte_rate_ > 0) return byte_rate_;
  const Tensor source =
      Tensor::make(DType::f32, {size_ == Size::tiny ? 4096 : (backend_.has_own_queue() ? 1 << 27 : 1 << 25)});
  const Buffer from = backend_.allocate(source.bytes());
  const Buffer to = backend_.allocate(source.bytes());
  source.storage->address = from.get();
  run_once(backend_, Uniform{.out = source, .key = 1, .low = -1, .high = 1});
  const double seconds =
      best_seconds([&] { backend_.copy(Copy::on_device, to.get(), from.get(), source.bytes()); });
  return byte_rate_ = 2 * static_cast<double>(source.bytes()) / seconds;
}

}  // namespace ampbench
