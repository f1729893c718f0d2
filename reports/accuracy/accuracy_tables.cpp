#include <cmath>
#include <numeric>

#include "harness/core/text.h"
#include "reports/accuracy/accuracy.h"

namespace ampbench {
namespace {

using accuracy::LayerError;
using accuracy::PrecisionOutputs;

std::string outcome_word(const PrecisionOutputs& outputs) {
  if (outputs.status != Status::ok) return name_of(outputs.status);
  if (outputs.error.first_overflow) return "overflows";
  return outputs.precision == Precision::fp32 ? "reference" : outputs.error.safe ? "safe" : "differs";
}

std::vector<std::string> error_cells(const PrecisionOutputs& outputs) {
  const accuracy::OutputError& error = outputs.error;
  if (outputs.status != Status::ok) return {outcome_word(outputs), "", "", "", ""};
  return {outcome_word(outputs), three_digits(error.max_abs_error), three_digits(error.relative_error),
          error.top1_agreement ? fmt::format("{:.1f}%", 100 * *error.top1_agreement) : "",
          error.top1_agreement ? three_digits(error.kl_divergence) : ""};
}

// Of the layers that the precision holds in 16 bits, or of all if it holds none so.
std::string largest_cell(const PrecisionOutputs& outputs) {
  const bool narrow =
      std::ranges::any_of(outputs.layers, [](const LayerError& layer) { return layer.type != DType::f32; });
  double largest = 0;
  for (const LayerError& layer : outputs.layers) {
    if (!narrow || layer.type != DType::f32)
      largest = std::max(largest, layer.largest_in_fp32.value_or(INFINITY));
  }
  if (outputs.layers.empty()) return "";
  return fmt::format("{} ({}%)", three_digits(largest), three_digits(100 * largest / accuracy::kLargestHalf));
}

std::string cosine_cell(const std::optional<double>& cosine) {
  return cosine ? fmt::format("{:.6f}", *cosine) : "not finite";
}

}  // namespace

std::string percent_text(double share) {
  return share == 0 ? "0" : share < 1e-4 ? "<0.01%" : fmt::format("{:.2f}%", 100 * share);
}

std::string error_words(const accuracy::OutputError& error) {
  std::string text = error.top1_agreement
                         ? fmt::format("a KL divergence of {} nats and {:.1f}% top-1 agreement",
                                       three_digits(error.kl_divergence), 100 * *error.top1_agreement)
                         : "a relative error of " + three_digits(error.relative_error);
  if (error.other_outputs_error)
    text += fmt::format(", and a relative error of up to {} in its other outputs",
                        three_digits(error.other_outputs_error));
  return text;
}

std::string three_digits(const std::optional<double>& figure) {
  if (!figure) return "inf";
  return fmt::format(
      std::abs(*figure) >= 999.5 && std::abs(*figure) < 1e7 ? fmt::runtime("{:.0f}") : fmt::runtime("{:.3g}"),
      *figure);
}

std::string scale_text(double scale) { return scale > 0 ? fmt::format("2^{}", std::ilogb(scale)) : "0"; }

std::string curve_name(const accuracy::Curve& curve) {
  return name_of(curve.precision) + (curve.loop == LoopOrder::correct ? "" : " " + name_of(curve.loop));
}

std::string accuracy_source_sentence(const accuracy::Report& report) {
  const DeviceInfo& device = report.platform.device;
  if (device.kind != "cpu")
    return fmt::format("{} on {}.", report.platform.source == "measured" ? "Measured" : "Simulated",
                       device.name);
  if (report.subject == SubjectKind::pytorch) {
    return fmt::format(
        "Measured on a CPU ({}), under CUDA's autocast rules. TF32 and the 16-bit types are emulated, by "
        "rounding operands and accumulating in FP32.",
        device.name);
  }
  return fmt::format(
      "Measured on a CPU ({}). TF32 and the 16-bit types are emulated, by rounding operands and accumulating "
      "in FP32.",
      device.name);
}

std::string subject_text(const accuracy::Report& report) {
  if (report.subject == SubjectKind::pytorch) {
    return fmt::format(
        "your weights as they were before the first update, and one batch of {}{}",
        shape_text(report.input_shape),
        report.keep_fp32.empty() ? "" : ", with " + join(report.keep_fp32, " and ") + " kept in FP32");
  }
  return fmt::format(
      "{}, {} weights, {} input of {}",
      size_text(
          {.size = report.size, .overrides = report.overrides, .settings = {.keep_fp32 = report.keep_fp32}}),
      report.real_weights ? "your" : "random", report.real_input ? "your" : "synthetic",
      shape_text(report.input_shape));
}

std::string safe_range_sentence(const accuracy::Gradients& gradients) {
  std::vector<accuracy::ScaleOutcome> safe = gradients.scales;
  std::erase_if(safe, [](const accuracy::ScaleOutcome& outcome) { return !outcome.safe; });
  if (safe.empty()) return "No loss scale keeps FP16's gradients from both overflowing and vanishing.";
  return fmt::format(
      "Loss scales from {} to {} are safe: nothing overflows, and no tensor loses over 1% of its magnitude.",
      scale_text(safe.front().scale), scale_text(safe.back().scale));
}

Table output_table(const accuracy::Report& report) {
  Table table{
      report.subject == SubjectKind::pytorch ? "Outputs against strict FP32"
                                             : "Outputs against strict FP32, in inference",
      {"precision", "outputs", "max error", "relative", "top-1", "KL, nats", "loss", "largest (of 65,504)"}};
  for (const PrecisionOutputs& outputs : report.outputs) {
    auto& row = table.rows.emplace_back(error_cells(outputs));
    row.insert(row.begin(), name_of(outputs.precision) + (outputs.emulated ? " (emulated)" : ""));
    row.push_back(outputs.error.loss ? fmt::format("{:#.5g}", *outputs.error.loss) : "");
    row.push_back(largest_cell(outputs));
  }
  table.drop_empty_columns();
  return table;
}

Table layer_error_table(const PrecisionOutputs& outputs, std::size_t most_rows) {
  const std::vector<LayerError>& layers = outputs.layers;
  Table table{"Layers in " + name_of(outputs.precision),
              {"layer", "type", "max error", "relative", "largest", "in FP32"}};
  if (outputs.precision == Precision::fp32) return table;
  std::vector<std::size_t> shown(layers.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (layers.size() > most_rows) {
    std::ranges::stable_sort(shown, std::greater(), [&](std::size_t i) {
      const bool marked = i + 1 == layers.size() || layers[i].name == outputs.error.first_overflow;
      return std::pair(marked, layers[i].relative_error.value_or(0) -
                                   (i > 0 ? layers[i - 1].relative_error.value_or(0) : 0));
    });
    shown.resize(most_rows);
    std::ranges::sort(shown);
    table.title += fmt::format(": the last, and those that add the most error ({} of {}; --json has all)",
                               most_rows, layers.size());
  }
  for (const std::size_t i : shown) {
    const LayerError& layer = layers[i];
    table.rows.push_back({layer.name, name_of(layer.type), three_digits(layer.max_abs_error),
                          three_digits(layer.relative_error), three_digits(layer.largest),
                          three_digits(layer.largest_in_fp32)});
  }
  return table;
}

Table scale_table(const accuracy::Gradients& gradients) {
  Table table{"What FP16 would do to the gradients at each loss scale",
              {"scale", "become zero", "subnormal", "overflow", "worst tensor loses", "range"}};
  for (const accuracy::ScaleOutcome& outcome : gradients.scales) {
    if (outcome.scale < 1 || std::ilogb(outcome.scale) % 4 != 0) continue;
    table.rows.push_back({scale_text(outcome.scale), percent_text(outcome.underflow),
                          percent_text(outcome.subnormal), percent_text(outcome.overflow),
                          percent_text(outcome.worst_loss), outcome.safe ? "safe" : "-"});
  }
  return table;
}

Table cosine_table(const accuracy::Gradients& gradients, std::size_t most_rows) {
  Table table{"Cosine with FP32's gradients, the worst layers first", {"layer"}};
  if (gradients.agreement.empty()) return table;
  std::vector<std::string> all{"all"};
  std::map<std::string, std::vector<std::string>> cells;
  std::map<std::string, double> worst;
  for (const accuracy::GradientAgreement& agreement : gradients.agreement) {
    table.header.push_back(name_of(agreement.precision) +
                           (agreement.loss_scale ? " at " + scale_text(*agreement.loss_scale) : ""));
    const std::size_t column = all.size();
    all.push_back(cosine_cell(agreement.cosine));
    for (const accuracy::LayerCosine& layer : agreement.layers) {
      // A precision whose forward pass overflowed has no layers here.
      auto& row = cells.try_emplace(layer.name, gradients.agreement.size() + 1, "-").first->second;
      row[0] = layer.name;
      row[column] = cosine_cell(layer.cosine);
      double& least = worst.try_emplace(layer.name, 1).first->second;
      least = std::min(least, layer.cosine.value_or(-2));
    }
  }
  for (auto& [name, row] : cells) table.rows.push_back(std::move(row));
  std::ranges::stable_sort(table.rows, {}, [&](const auto& row) { return worst.at(row[0]); });
  table.rows.resize(std::min(most_rows, table.rows.size()));
  table.rows.insert(table.rows.begin(), all);
  return table;
}

Table narrow_weights_table(const accuracy::Report& report) {
  Table table{"With the weights themselves in 16 bits, in your optimizer's first update",
              {"weights", "learning rate", "updates lost", "state that becomes zero", "weights not finite"}};
  for (const accuracy::NarrowWeights& weights : report.narrow_weights) {
    table.rows.push_back({weights.precision == Precision::fp16 ? "model.half()" : "model.bfloat16()",
                          fmt::format("{:.3g}", weights.learning_rate), percent_text(weights.lost_updates),
                          weights.flushed_state ? percent_text(*weights.flushed_state) : "",
                          percent_text(weights.non_finite)});
  }
  table.drop_empty_columns();
  return table;
}

Table training_table(const accuracy::Report& report) {
  Table table{
      report.subject == SubjectKind::pytorch ? "Training in your own loop" : "Training on the synthetic task",
      {"case", "first loss", "mean of last 10", "loss scale", "skipped steps"}};
  for (const accuracy::Curve& curve : report.training) {
    const bool scaled = !curve.loss_scale.empty();
    table.rows.push_back({curve_name(curve), three_digits(curve.loss.at(0)), three_digits(curve.final_loss()),
                          scaled ? scale_text(curve.loss_scale.back()) : "",
                          scaled ? std::to_string(curve.skipped_steps.size()) : ""});
  }
  table.drop_empty_columns();
  return table;
}

Table error_and_speed_table(const WorkloadGroup& group, const accuracy::Report& report) {
  Table table{"",
              {"case", "step ms", "speed-up [95%]", "outputs", "max error", "relative", "top-1", "KL, nats"}};
  for (const auto& [label, result] : group.cases) {
    const CaseSpec& spec = result->spec;
    const auto outputs =
        std::ranges::find(report.outputs, spec.settings.precision, &PrecisionOutputs::precision);
    if (spec.workload != report.workload || spec.settings.keep_fp32 != report.keep_fp32 || !result->timing ||
        outputs == report.outputs.end())
      continue;
    auto& row = table.rows.emplace_back(error_cells(*outputs));
    row.insert(row.begin(), {label, milliseconds_text(result->timing->step_ms.median),
                             result->speedup ? speedup_text(*result->speedup) : ""});
  }
  table.drop_empty_columns();
  return table;
}

}  // namespace ampbench
