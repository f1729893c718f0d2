// Turns a run-time value into a template argument: each function calls visit(Constant<value>).
#pragma once

#include "harness/core/portable.h"

namespace ampbench {

template <auto value>
struct Constant {
  static constexpr auto kValue = value;
};

template <class Visit>
auto dispatch_flag(bool flag, const Visit& visit) {
  return flag ? visit(Constant<true>{}) : visit(Constant<false>{});
}

template <class Visit>
auto dispatch_activation(ActivationKind kind, const Visit& visit) {
  switch (kind) {
    case ActivationKind::relu:
      return visit(Constant<ActivationKind::relu>{});
    case ActivationKind::relu6:
      return visit(Constant<ActivationKind::relu6>{});
    case ActivationKind::gelu:
      return visit(Constant<ActivationKind::gelu>{});
    case ActivationKind::silu:
      return visit(Constant<ActivationKind::silu>{});
    case ActivationKind::gelu_tanh:
      break;
  }
  return visit(Constant<ActivationKind::gelu_tanh>{});
}

template <class Visit>
auto dispatch_pass(PassKind kind, const Visit& visit) {
  switch (kind) {
    case PassKind::scale:
      return visit(Constant<PassKind::scale>{});
    case PassKind::shift:
      return visit(Constant<PassKind::shift>{});
    case PassKind::add_scaled:
      return visit(Constant<PassKind::add_scaled>{});
    case PassKind::lerp:
      return visit(Constant<PassKind::lerp>{});
    case PassKind::add_square:
      return visit(Constant<PassKind::add_square>{});
    case PassKind::square_root:
      return visit(Constant<PassKind::square_root>{});
    case PassKind::add_quotient:
      return visit(Constant<PassKind::add_quotient>{});
    case PassKind::sum_scaled:
      break;
  }
  return visit(Constant<PassKind::sum_scaled>{});
}

}  // namespace ampbench
