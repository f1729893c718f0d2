#include <cmath>

#include "reports/accuracy/accuracy.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"

namespace ampbench {
namespace {

using accuracy::Report;
using html::Axis;
using html::Point;

struct Series {
  std::string classes, name;
  std::vector<Point> points;
  std::vector<std::pair<Point, std::string>> marks;
};

std::string series_plot(std::vector<Series> all, Axis y_axis, const std::string& x_title,
                        const std::string& title) {
  std::erase_if(all, [](const Series& series) { return series.points.empty(); });
  std::vector<Point> extent;
  for (const Series& series : all) extent.insert(extent.end(), series.points.begin(), series.points.end());
  if (extent.empty()) return "";
  html::Plot plot(extent, Axis::linear, y_axis);
  plot.add_ticks();
  std::vector<std::pair<std::string, std::string>> keys;
  for (const Series& series : all) {
    // FP32's is wide, so that it still shows under a curve that matches it.
    plot.line(series.points, series.classes + (series.classes.starts_with("fp32") ? " wide" : ""));
    for (const auto& [at, words] : series.marks)
      plot.dot(at, "ring " + series.classes.substr(0, series.classes.find(' ')), words);
    keys.emplace_back("stroke " + series.classes, series.name);
  }
  return html::titled(title, plot.svg(x_title, title) + html::legend(keys));
}

std::string layer_plots(const Report& report) {
  std::vector<Series> errors;
  Series largest{"fp32", "in FP32"};
  for (const accuracy::PrecisionOutputs& outputs : report.outputs) {
    Series& series = errors.emplace_back(Series{name_of(outputs.precision), name_of(outputs.precision)});
    double place = 0;
    for (const accuracy::LayerError& layer : outputs.layers) {
      ++place;
      if (layer.relative_error > 0) series.points.push_back({place, layer.relative_error.value_or(0)});
      if (outputs.precision == Precision::fp32 && layer.largest > 0)
        largest.points.push_back({place, layer.largest.value_or(0)});
    }
  }
  Series limit{"scaler dashed", "FP16's largest number, 65,504"};
  if (!largest.points.empty())
    limit.points = {{1, accuracy::kLargestHalf}, {largest.points.back().x, accuracy::kLargestHalf}};
  return series_plot(errors, Axis::logarithmic, "layer, in order", "Relative error after each layer") +
         series_plot({largest, limit}, Axis::logarithmic, "layer, in order",
                     "The largest activation of each layer");
}

// The band is what FP16 holds at the scale that the scaler settles on.
std::string gradient_histogram(const accuracy::Gradients& gradients) {
  constexpr double kLeftmost = -64;  // A softmax's tail reaches far lower, and is gathered here.
  if (gradients.histogram.empty()) return "";
  double power = 16;
  for (const accuracy::GradientAgreement& agreement : gradients.agreement) {
    if (agreement.loss_scale) power = std::log2(*agreement.loss_scale);
  }
  std::map<double, double> bins;
  for (const accuracy::GradientBin& bin : gradients.histogram)
    bins[std::max<double>(kLeftmost, bin.exponent)] += 100 * bin.share;
  std::vector<Point> extent{{-25 - power, 0}, {16 - power, 0}};
  for (const auto& [exponent, percent] : bins)
    extent.insert(extent.end(), {{exponent, percent}, {exponent + 1, 0}});
  html::Plot plot(extent, Axis::linear, Axis::linear);
  plot.box({-25 - power, 0}, {16 - power, plot.high().y}, "band tf32", "What FP16 holds");
  plot.add_ticks("%");
  for (const auto& [exponent, percent] : bins) {
    const bool held = exponent >= -25 - power && exponent < 16 - power;
    plot.box({exponent + 0.08, 0}, {exponent + 0.92, percent}, held ? "bf16" : "scaler",
             fmt::format("2^{}: {:.3g}%", exponent, percent));
  }
  return plot.svg("log2 of the gradient's magnitude", "Histogram of the gradients") +
         html::legend({{"band tf32", fmt::format("FP16's range at a loss scale of 2^{}", power)},
                       {"bf16", "kept"},
                       {"scaler", "lost"}});
}

std::string scale_plot(const accuracy::Gradients& gradients) {
  if (gradients.scales.empty()) return "";
  std::vector<Point> underflow;
  std::vector<Point> overflow;
  for (const accuracy::ScaleOutcome& outcome : gradients.scales) {
    underflow.push_back({std::log2(outcome.scale), 100 * outcome.underflow});
    overflow.push_back({std::log2(outcome.scale), 100 * outcome.overflow});
  }
  html::Plot plot({{underflow.front().x - 0.5, 0}, {underflow.back().x + 0.5, 100}}, Axis::linear,
                  Axis::linear);
  for (std::size_t i = 0; i < underflow.size(); ++i) {
    if (gradients.scales[i].safe)
      plot.box({underflow[i].x - 0.5, 0}, {underflow[i].x + 0.5, 100}, "band tf32", "safe");
  }
  plot.add_ticks("%");
  plot.line(underflow, "bf16");
  plot.line(overflow, "scaler");
  return html::element("p", safe_range_sentence(gradients)) +
         plot.svg("log2 of the loss scale", "Gradients lost at each loss scale") +
         html::legend({{"stroke bf16", "become zero"},
                       {"stroke scaler", "overflow"},
                       {"band tf32", "the safe range"}});
}

std::string training_plots(const Report& report) {
  std::vector<Series> losses;
  std::vector<Series> scales;
  for (const accuracy::Curve& curve : report.training) {
    const std::string classes = name_of(curve.precision) +
                                std::array{"", " dashed", " dotted"}.at(static_cast<std::size_t>(curve.loop));
    Series& loss = losses.emplace_back(Series{classes, curve_name(curve)});
    Series& scale = scales.emplace_back(loss);
    for (std::size_t step = 0; step < curve.loss.size(); ++step) {
      const auto x = static_cast<double>(step + 1);
      if (const auto& value = curve.loss[step]) loss.points.push_back({x, *value});
      if (step >= curve.loss_scale.size() || !(curve.loss_scale[step] > 0)) continue;
      scale.points.push_back({x, std::log2(curve.loss_scale[step])});
      if (std::ranges::binary_search(curve.skipped_steps, static_cast<int>(step)))
        scale.marks.emplace_back(scale.points.back(), fmt::format("step {} was skipped", step + 1));
    }
  }
  return series_plot(losses, Axis::linear, "step", "Loss") +
         series_plot(scales, Axis::linear, "step", "log2 of the loss scale; a ring is a skipped step");
}

}  // namespace

std::string accuracy_sections(const Report& report) {
  using html::boxed;
  std::string layers;
  for (const accuracy::PrecisionOutputs& outputs : report.outputs) {
    Table table = layer_error_table(outputs, outputs.layers.size());
    const std::string title = std::exchange(table.title, "");
    layers += html::folded_away(title, html::sortable_table(table, ""));
  }
  std::string page =
      boxed("Accuracy of " + report.workload,
            html::element("small", subject_text(report)) + "<p>" + html::element("strong", report.verdict) +
                "</p>" + html::findings_list(report.findings) + html::table(output_table(report)) +
                html::table(narrow_weights_table(report)) + html::bullets(report.notes));
  page += boxed("Training", html::table(training_table(report)) + training_plots(report)) +
          boxed("Layers", layer_plots(report) + layers);
  if (!report.gradients) return page;
  Table cosines = cosine_table(*report.gradients, std::numeric_limits<std::size_t>::max());
  const std::string title = std::exchange(cosines.title, "");
  return page + boxed("Gradients", gradient_histogram(*report.gradients) + scale_plot(*report.gradients) +
                                       html::table(scale_table(*report.gradients)) +
                                       html::folded_away(title, html::sortable_table(cosines, "")));
}

std::string accuracy_html(const Report& report) {
  return html::document("ampbench: accuracy of " + report.workload, report.platform.source,
                        {accuracy_source_sentence(report), report.command}, accuracy_sections(report));
}

}  // namespace ampbench
