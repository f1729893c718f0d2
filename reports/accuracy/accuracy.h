// The words, findings and tables of `ampbench accuracy`.
#pragma once

#include "harness/accuracy/report.h"
#include "reports/tables.h"

namespace ampbench {

// Fills in the verdict and the findings, from the figures alone.
void conclude(accuracy::Report& report);

std::string accuracy_source_sentence(const accuracy::Report& report);
std::string subject_text(const accuracy::Report& report);
std::string curve_name(const accuracy::Curve& curve);
std::string three_digits(const std::optional<double>& figure);  // Three digits; "inf" where it is empty.
std::string percent_text(double share);
std::string error_words(const accuracy::OutputError& error);
std::string scale_text(double scale);  // As a power of two.
std::string safe_range_sentence(const accuracy::Gradients& gradients);

Table output_table(const accuracy::Report& report);
// In order. With too many, the first to overflow and those that add the most error.
Table layer_error_table(const accuracy::PrecisionOutputs& outputs, std::size_t most_rows);
Table scale_table(const accuracy::Gradients& gradients);
Table cosine_table(const accuracy::Gradients& gradients,
                   std::size_t most_rows);  // All, then the worst layers.
Table narrow_weights_table(const accuracy::Report& report);
Table training_table(const accuracy::Report& report);
// For the cases of the same model with the same layers kept.
Table error_and_speed_table(const WorkloadGroup& group, const accuracy::Report& report);

std::string accuracy_text(const accuracy::Report& report, bool bold);
std::string accuracy_sections(const accuracy::Report& report);
std::string accuracy_html(const accuracy::Report& report);

}  // namespace ampbench
