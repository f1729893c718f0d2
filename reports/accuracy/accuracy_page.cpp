// `accuracy` as a page.
#include <cmath>

#include "harness/findings/causes.h"
#include "reports/accuracy/accuracy.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"
#include "reports/notes.h"

namespace ampbench {
namespace {

using accuracy::Report;
using html::Point;
using html::Spacing;

constexpr double kAboveAll = INFINITY;  // A mark at this height is drawn at the top of its plot.

struct Series {
  std::string classes, name;
  std::vector<Point> points;
  std::vector<std::pair<Point, std::string>> marks;
};

std::vector<Point> points_of(const std::vector<Series>& all) {
  std::vector<Point> points;
  for (const Series& series : all) points.insert(points.end(), series.points.begin(), series.points.end());
  return points;
}

// Returns their legend.
std::vector<html::Key> draw_series(html::Plot& plot, const std::vector<Series>& all) {
  std::vector<html::Key> keys;
  for (const Series& series : all) {
    const std::string colour = series.classes.substr(0, series.classes.find(' '));
    if (!series.points.empty()) {
      // FP32's is wide, so that it still shows under a curve that matches it.
      plot.line(series.points, series.classes + (colour == "fp32" && all.size() > 2 ? " wide" : ""));
      keys.push_back({"stroke " + series.classes, series.name});
    }
    if (series.points.size() == 1) plot.dot(series.points[0], colour, series.name);
    for (const auto& [at, words] : series.marks)
      plot.dot({at.x, std::min(at.y, plot.y().high)}, "ring " + colour, words);
  }
  return keys;
}

std::string step_plot(const std::vector<Series>& all, const std::string& y_title) {
  if (points_of(all).empty()) return "";
  html::Plot plot(points_of(all), Spacing::linear, Spacing::linear);
  plot.add_x_ticks();
  plot.add_y_ticks();
  const std::vector<html::Key> keys = draw_series(plot, all);
  return plot.html({.x = "step", .y = y_title}) + html::legend(keys);
}

// A layer's name ends in what tells it from its neighbours.
std::string name_for_an_axis(const std::string& name) {
  constexpr std::size_t kWidth = 22;
  const std::string safe = printable(name);
  return width_of(safe) <= kWidth ? safe : "…" + safe.substr(bytes_for(safe, width_of(safe) - kWidth + 1));
}

// A point's x is its layer's place in `layers`. As many names as fit are on the axis, and all show on hover.
std::string layer_plot(const std::vector<std::string>& layers, const std::vector<Series>& all,
                       const std::string& y_title, std::optional<double> limit = std::nullopt) {
  constexpr std::size_t kMostNames = 28;
  constexpr std::size_t kMostTips = 2000;
  std::vector<Point> extent = points_of(all);
  if (extent.empty()) return "";
  const Point peak = std::ranges::max(extent, {}, &Point::y);
  extent.insert(extent.end(),
                {{0, limit.value_or(peak.y)}, {static_cast<double>(layers.size() - 1), 1.5 * peak.y}});
  html::Plot plot(extent, Spacing::linear, Spacing::logarithmic);
  plot.add_y_ticks();
  for (std::size_t i = 0; i < layers.size(); i += (layers.size() - 1) / kMostNames + 1)
    plot.x_name(static_cast<double>(i), name_for_an_axis(layers[i]));
  std::vector<std::string> tips = layers;
  for (const Series& series : all) {
    for (const Point& point : series.points)
      tips[static_cast<std::size_t>(point.x)] += fmt::format("\n{}: {}", series.name, three_digits(point.y));
  }
  for (std::size_t i = 0; i < tips.size() && tips.size() <= kMostTips; ++i) {
    const auto x = static_cast<double>(i);
    plot.box({x - 0.5, plot.y().low}, {x + 0.5, plot.y().high}, "column", tips[i]);
  }
  std::vector<html::Key> keys = draw_series(plot, all);
  if (limit) {
    plot.line({{plot.x().low, *limit}, {plot.x().high, *limit}}, "fp16 dashed");
    keys.push_back({"stroke fp16 dashed", "FP16's largest number, 65,504"});
  }
  plot.label(peak, fmt::format("{}: {}", shortened(layers[static_cast<std::size_t>(peak.x)], 32),
                               three_digits(peak.y)));
  for (const Series& series : all) {
    for (const auto& mark : series.marks) keys.push_back({"ring " + series.classes, mark.second});
  }
  return plot.html({.x = "layers, in the order that they run", .y = y_title}) + html::legend(keys);
}

std::string layer_plots(const Report& report) {
  std::vector<std::string> layers;
  std::map<std::string, std::size_t> places;  // Precisions need not list the same layers.
  std::vector<Series> errors;
  Series largest{"fp32", "in FP32"};
  for (const accuracy::PrecisionOutputs& outputs : report.outputs) {
    Series& series = errors.emplace_back(Series{name_of(outputs.precision), name_of(outputs.precision)});
    for (const accuracy::LayerError& layer : outputs.layers) {
      const auto [place, is_new] = places.emplace(layer.name, layers.size());
      if (is_new) layers.push_back(layer.name);
      const auto x = static_cast<double>(place->second);
      if (layer.relative_error > 0) series.points.push_back({x, layer.relative_error.value_or(0)});
      if (outputs.precision == Precision::fp32 && layer.largest > 0)
        largest.points.push_back({x, layer.largest.value_or(0)});
      if (layer.name == outputs.error.first_overflow)
        series.marks.emplace_back(Point{x, kAboveAll},
                                  fmt::format("{} overflows at {}", series.name, layer.name));
    }
  }
  return html::titled("Relative error after each layer", layer_plot(layers, errors, "relative error")) +
         html::titled("The largest activation of each layer",
                      layer_plot(layers, {largest}, "magnitude", accuracy::kLargestHalf));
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
  html::Plot plot(extent, Spacing::linear, Spacing::linear);
  plot.box({-25 - power, 0}, {16 - power, plot.y().high}, "band saving", "What FP16 holds");
  plot.add_x_ticks();
  plot.add_y_ticks("%");
  for (const auto& [exponent, percent] : bins) {
    const bool held = exponent >= -25 - power && exponent < 16 - power;
    plot.box({exponent + 0.08, 0}, {exponent + 0.92, percent}, held ? "fp16" : "cost",
             fmt::format("2^{}: {:.3g}%", exponent, percent));
  }
  return plot.html({.x = "log2 of the gradient's magnitude", .y = "share of the gradients"}) +
         html::legend({{"band saving", fmt::format("FP16's range at a loss scale of 2^{}", power)},
                       {"fp16", "kept in FP16"},
                       {"cost", "lost"}});
}

std::string scale_plot(const accuracy::Gradients& gradients) {
  if (gradients.scales.empty()) return "";
  std::vector<Point> underflow;
  std::vector<Point> overflow;
  for (const accuracy::ScaleOutcome& outcome : gradients.scales) {
    underflow.push_back({std::log2(outcome.scale), 100 * outcome.underflow});
    overflow.push_back({std::log2(outcome.scale), 100 * outcome.overflow});
  }
  html::Plot plot({{underflow.front().x - 0.5, 0}, {underflow.back().x + 0.5, 100}}, Spacing::linear,
                  Spacing::linear);
  for (std::size_t i = 0; i < underflow.size(); ++i) {
    if (gradients.scales[i].safe)
      plot.box({underflow[i].x - 0.5, 0}, {underflow[i].x + 0.5, 100}, "band saving", "safe");
  }
  plot.add_x_ticks();
  plot.add_y_ticks("%");
  plot.line(underflow, "cost dotted");
  plot.line(overflow, "cost");
  return html::element("p", safe_range_sentence(gradients)) +
         plot.html({.x = "log2 of the loss scale", .y = "share of the gradients"}) +
         html::legend({{"stroke cost dotted", "become zero"},
                       {"stroke cost", "overflow"},
                       {"band saving", "the safe range"}});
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
  return html::titled("Loss", step_plot(losses, "loss")) +
         html::titled("The loss scale; a ring is a skipped step",
                      step_plot(scales, "log2 of the loss scale"));
}

// A verdict lists what is safe first, so one that is cut short could hide what is not.
std::string accuracy_answer(const Report& report) {
  constexpr std::size_t kLongest = 130;
  if (report.findings.empty()) return html::leading_sentences(report.verdict, 0);
  if (report.verdict.size() <= kLongest) return report.verdict;
  std::vector<std::string> faults;
  const Finding& first = report.findings[0];
  if (first.cause != traits_of(Cause::overflow).name && first.cause != traits_of(Cause::rounding).name)
    faults.push_back(headline_of(first));
  for (const accuracy::PrecisionOutputs& outputs : report.outputs) {
    if (outputs.status != Status::ok || outputs.error.safe) continue;
    const std::optional<std::string>& layer = outputs.error.first_overflow;
    faults.push_back(name_of(outputs.precision) +
                     (layer ? " overflows at " + *layer : " changes the outputs"));
  }
  return faults.empty() ? "Not every precision is safe" : join(faults, "; ");
}

std::string accuracy_body(const Report& report, const std::string& title, const std::string& verdict) {
  using html::boxed;
  std::string layers;
  for (const accuracy::PrecisionOutputs& outputs : report.outputs) {
    Table table = layer_error_table(outputs, outputs.layers.size());
    const std::string summary = std::exchange(table.title, "");
    layers += html::folded_away(summary, html::sortable_table(table, ""));
  }
  std::string page =
      boxed(title, html::caption(subject_text(report)) + html::paragraph(verdict) +
                       html::findings_list(report.findings) + html::table(output_table(report)) +
                       html::table(narrow_weights_table(report)) + html::bullets(report.notes));
  page += boxed("Training", html::table(training_table(report)) + training_plots(report)) +
          boxed("Layers", layer_plots(report) + layers);
  if (!report.gradients) return page;
  Table cosines = cosine_table(*report.gradients, std::numeric_limits<std::size_t>::max());
  const std::string summary = std::exchange(cosines.title, "");
  return page + boxed("Gradients",
                      html::titled("Their magnitudes", gradient_histogram(*report.gradients)) +
                          html::titled("What FP16 loses at each loss scale", scale_plot(*report.gradients)) +
                          html::table(scale_table(*report.gradients)) +
                          html::folded_away(summary, html::sortable_table(cosines, "")));
}

}  // namespace

std::string accuracy_sections(const Report& report) {
  return accuracy_body(report, "Accuracy of " + report.workload, report.verdict);
}

std::string accuracy_html(const Report& report) {
  const html::Heading heading{
      .source = report.platform.source,
      .subject = fmt::format("The accuracy of {} on {}", report.workload, device_words(report.platform)),
      .answer = accuracy_answer(report),
      .sentences = {accuracy_source_sentence(report)}};
  return html::document(heading,
                        accuracy_body(report, "Verdict", html::rest_after(heading.answer, report.verdict)) +
                            html::boxed("Command", html::code_block(report.command)));
}

}  // namespace ampbench
