// Kernels that move memory. In 16 bits, or on a card with fast memory, their cost for each element shows.
#include "harness/catalogue/forecast/card.h"

namespace ampbench::forecast {
namespace {

struct FamilyCosts {
  double traffic, cycles;
};

FamilyCosts costs_of(Family family, const Constants& fit) {
  switch (family) {
    case Family::cast:
      return {fit.cast_traffic, fit.cast_cycles};
    case Family::strided:
      return {fit.strided_traffic, fit.strided_cycles};
    case Family::transpose:
      return {fit.transpose_traffic, fit.transpose_cycles};
    case Family::concatenate:
      return {fit.concatenate_traffic, fit.concatenate_cycles};
    case Family::gather:
      return {fit.gather_traffic, fit.gather_cycles};
    case Family::reduction:
      return {fit.reduction_traffic, fit.reduction_cycles};
    case Family::softmax:
      return {fit.softmax_traffic, fit.softmax_cycles};
    case Family::layer_norm:
      return {fit.layer_norm_traffic, fit.layer_norm_cycles};
    case Family::layer_norm_backward:
      return {fit.layer_norm_backward_traffic, fit.layer_norm_backward_cycles};
    case Family::group_norm:
      return {fit.group_norm_traffic, fit.group_norm_cycles};
    case Family::batch_norm_inference:
      return {fit.batch_norm_inference_traffic, fit.batch_norm_inference_cycles};
    case Family::batch_norm:
      return {fit.batch_norm_traffic, fit.batch_norm_cycles};
    case Family::batch_norm_channels_last:
      return {fit.batch_norm_channels_last_traffic, fit.batch_norm_channels_last_cycles};
    case Family::pooling:
      return {fit.pooling_traffic, fit.pooling_cycles};
    case Family::pooling_backward:
      return {fit.pooling_backward_traffic, fit.pooling_backward_cycles};
    case Family::optimizer:
      return {fit.optimizer_traffic, fit.optimizer_cycles};
    case Family::elementwise:
      break;
  }
  return {fit.elementwise_traffic, fit.elementwise_cycles};
}

}  // namespace

double time_us(const Card& card, const Stream& op, Number /*type*/) {
  const FamilyCosts costs = costs_of(op.family, card.fit);
  const double cycles =
      op.elements * costs.cycles +
      op.rows * (op.family == Family::softmax ? card.fit.softmax_row_cycles : card.fit.row_cycles);
  return card.fit.kernel_us + overlapped(costs.traffic * card.memory_us(op.bytes), cycles / card.cycle_rate);
}

}  // namespace ampbench::forecast
