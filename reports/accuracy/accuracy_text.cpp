#include <cmath>

#include "reports/accuracy/accuracy.h"
#include "reports/terminal.h"

namespace ampbench {
namespace {

// One character for each stretch of steps, from the lowest loss of any curve to the highest first one.
Table curve_sketches(const accuracy::Report& report) {
  constexpr std::size_t kWidth = 50;
  const std::array blocks{"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
  double low = INFINITY;
  double high = -INFINITY;
  for (const accuracy::Curve& curve : report.training) {
    high = std::max(high, curve.loss[0].value_or(high));
    for (const auto& loss : curve.loss) low = std::min(low, loss.value_or(low));
  }
  Table table{"", {"case", "loss, step by step"}};
  for (const accuracy::Curve& curve : report.training) {
    std::string line;
    const std::size_t width = std::min(kWidth, curve.loss.size());
    for (std::size_t i = 0; i < width; ++i) {
      const auto& loss = curve.loss[i * curve.loss.size() / width];
      const double height = loss && high > low ? (*loss - low) / (high - low) : 1;
      line += loss ? blocks.at(static_cast<std::size_t>(std::clamp(height * 8, 0.0, 7.0))) : "x";
    }
    table.rows.push_back({curve_name(curve), line});
  }
  return table;
}

}  // namespace

std::string accuracy_text(const accuracy::Report& report, bool bold) {
  std::string text = wrapped(accuracy_source_sentence(report)) + "\n" +
                     emphasised(wrapped(report.workload + ": " + report.verdict, "", "  "), bold) +
                     wrapped("(" + subject_text(report) + ")", "  ", "  ");
  text += terminal_table(output_table(report)) + terminal_findings(report.findings, bold);
  text += terminal_table(narrow_weights_table(report));
  text += terminal_table(training_table(report)) + terminal_table(curve_sketches(report));
  for (const accuracy::PrecisionOutputs& outputs : report.outputs)
    text += terminal_table(layer_error_table(outputs, 5));
  if (report.gradients) {
    if (!report.gradients->scales.empty())
      text += terminal_table(scale_table(*report.gradients)) +
              wrapped(safe_range_sentence(*report.gradients), "  ", "  ");
    text += terminal_table(cosine_table(*report.gradients, 4));
  }
  if (!report.notes.empty()) text += "\n";
  for (const std::string& note : report.notes) text += wrapped(note, "  - ", "    ");
  return text;
}

}  // namespace ampbench
