#include <fmt/format.h>

#include <cmath>

#include "harness/backend/check/case_list.h"
#include "harness/core/formulas.h"

namespace ampbench {
namespace {

// Empty, single, odd, and longer than one block's share.
Tensors random_list(CaseList& list, double low = -1, double high = 1) {
  Tensors tensors;
  for (const Index count : list.some<Index>(2, {1029, 3, 0, 1, 4100})) {
    tensors.push_back(list.random(DType::f32, {count}, low, high));
  }
  return tensors;
}

void add_unscale_cases(CaseList& list, Alignment alignment) {
  for (const double planted : {0.5, double{INFINITY}, double{NAN}}) {
    for (const std::size_t position : {std::size_t{2}, std::size_t{1028}}) {
      list.begin(fmt::format("unscale with {} at {}", planted, position), kFp32Tolerance, alignment);
      const Tensors gradients = random_list(list);
      list.cases.back().inputs[0].second[position] = planted;
      list.add(Unscale{gradients, {}, list.scalar(DType::i32, 0)});
      list.add(Unscale{gradients, list.scalar(DType::f32, 384), list.scalar(DType::i32, 0)});
    }
  }
}

void add_counter_cases(CaseList& list) {
  for (const double scale : {1.0, 0x1p127}) {
    list.begin(fmt::format("update scale from {:g}", scale), 0);
    const UpdateScale update{.settings = {.interval = 2},
                             .scale = list.scalar(DType::f32, scale),
                             .clean_steps = list.scalar(DType::i32, 1),
                             .overflowed = list.scalar(DType::i32, 1),
                             .skipped_steps = list.scalar(DType::i32, 4)};
    // One overflow, then enough clean steps to grow twice.
    for (int step = 0; step < 6; ++step) list.add(update);
  }
  list.begin("count step", 0);
  const Tensor counter = list.scalar(DType::i32, 5);
  for (const Tensor& flag : {Tensor{}, list.scalar(DType::i32, 0), list.scalar(DType::i32, 1)}) {
    list.add(CountStep{counter, flag});
  }
}

void add_pass_cases(CaseList& list, Alignment alignment) {
  for (const double limit : {0.25, 1e4}) {
    list.begin(fmt::format("clip to {}", limit), kFp32Tolerance, alignment);
    list.add(ClipNorm{random_list(list), static_cast<float>(limit), list.output(DType::f32, {1})});
  }
  for (const PassKind kind :
       {PassKind::scale, PassKind::shift, PassKind::add_scaled, PassKind::lerp, PassKind::add_square,
        PassKind::square_root, PassKind::add_quotient, PassKind::sum_scaled}) {
    list.begin("pass " + name_of(kind), kFp32Tolerance, alignment);
    list.add(Pass{.kind = kind,
                  .scalar = host_scalar(0.3),
                  .x = random_list(list),
                  .y = lists_of(kind) > 1 ? random_list(list, 0, 1) : Tensors{},
                  .z = lists_of(kind) > 2 ? random_list(list, 0.5, 1) : Tensors{}});
  }
}

void add_fused_cases(CaseList& list, Alignment alignment) {
  for (const std::string scaler : {"no scaler", "scaled", "overflowed"}) {
    for (const bool second_form : {false, true}) {
      const auto scale = [&] { return scaler == "no scaler" ? Tensor{} : list.scalar(DType::f32, 8); };
      const auto flag = [&] {
        return scaler == "no scaler" ? Tensor{} : list.scalar(DType::i32, scaler == "overflowed" ? 1 : 0);
      };
      list.begin(fmt::format("fused sgd{}, {}", second_form ? " with momentum" : "", scaler), kFp32Tolerance,
                 alignment);
      list.add(FusedSgd{.settings = {.lr = 0.3F, .momentum = second_form ? 0.9F : 0, .weight_decay = 0.1F},
                        .weights = random_list(list),
                        .gradients = random_list(list),
                        .velocities = second_form ? random_list(list) : Tensors{},
                        .scale = scale(),
                        .overflowed = flag()});
      list.begin(fmt::format("fused adam{}, {}", second_form ? "w" : "", scaler), kFp32Tolerance, alignment);
      list.add(FusedAdam{.settings = {.beta1 = 0.9,
                                      .beta2 = 0.999,
                                      .lr = 0.3F,
                                      .eps = 0.01F,
                                      .weight_decay = 0.1F,
                                      .decoupled = second_form},
                         .weights = random_list(list),
                         .gradients = random_list(list),
                         .means = random_list(list),
                         .squares = random_list(list, 0, 0.01),
                         .step = list.scalar(DType::i32, 3),
                         .scale = scale(),
                         .overflowed = flag()});
    }
  }
}

}  // namespace

void add_update_cases(CaseList& list) {
  if (!list.wants_fp32_cases()) return;
  add_counter_cases(list);
  for (const Alignment alignment : list.some<Alignment>(1, {Alignment::aligned, Alignment::unaligned})) {
    add_unscale_cases(list, alignment);
    add_pass_cases(list, alignment);
    add_fused_cases(list, alignment);
  }
}

}  // namespace ampbench
