#include "harness/results/run_noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ampbench {
namespace {

// Standard deviations, as shares of a step's time. A CPU's come from runs on a shared virtual machine. A
// GPU's have not been measured, and are taken as less, since its clocks are its own.
struct AssumedNoise {
  double worker;       // Until the workers say otherwise.
  double run;          // Of what all of a run's workers share, and no yardstick sees.
  double lone_worker;  // Both, where there are too few workers to measure.
};
constexpr AssumedNoise kCpuNoise{.worker = 0.03, .run = 0.025, .lone_worker = 0.04};
constexpr AssumedNoise kGpuNoise{.worker = 0.015, .run = 0.01, .lone_worker = 0.02};
constexpr double kAssumedDegrees = 2;  // The assumption weighs as much as that many workers.

// A value for each yardstick: the CPU's and the device's.
using Pair = std::array<double, 2>;
// How a step's time follows them, until the workers say otherwise: 1 would be in proportion.
constexpr Pair kUsualSlopes{0.5, 0.3};
constexpr double kSlopeVariance = 0.3 * 0.3;

double dot(const Pair& a, const Pair& b) { return a[0] * b[0] + a[1] * b[1]; }
double squared(double value) { return value * value; }

// Logarithms of a worker's typical times.
struct WorkerPoint {
  double step = 0;
  Pair yardsticks{};
  std::size_t run = 0;
};

struct Side {
  std::vector<WorkerPoint> points;  // Less the mean.
  WorkerPoint mean;
  std::size_t runs = 0;
};

constexpr std::array kYardsticks{&Yardstick::cpu_us, &Yardstick::device_us};

bool all_have(const std::vector<Timed>& side, std::optional<double> Yardstick::*yardstick) {
  return std::ranges::all_of(side, [&](const Timed& timed) {
    const Timing& timing = *timed.result->timing;
    return timing.workers.size() == timing.samples_by_worker().size() &&
           std::ranges::all_of(timing.workers,
                               [&](const WorkerShare& worker) { return worker.yardstick.*yardstick > 0; });
  });
}

// A burst of other work that held up one worker would drown the rest in its variance.
void drop_stalled(std::vector<WorkerPoint>& points) {
  std::vector<double> steps;
  for (const WorkerPoint& point : points) steps.push_back(point.step);
  const double stalled = median_of(steps) + std::numbers::ln2;
  if (points.size() > 2)
    std::erase_if(points, [&](const WorkerPoint& point) { return point.step > stalled; });
}

Side side_of(const std::vector<Timed>& cases, const std::array<bool, 2>& usable) {
  Side side{.runs = cases.size()};
  for (std::size_t run = 0; run < cases.size(); ++run) {
    const Timing& timing = *cases[run].result->timing;
    const auto samples = timing.samples_by_worker();
    for (std::size_t worker = 0; worker < samples.size(); ++worker) {
      WorkerPoint& point =
          side.points.emplace_back(WorkerPoint{.step = std::log(typical_of(samples[worker])), .run = run});
      for (const std::size_t which : {0, 1}) {
        if (usable[which])
          point.yardsticks[which] = std::log(*(timing.workers[worker].yardstick.*kYardsticks[which]));
      }
    }
  }
  drop_stalled(side.points);
  const auto count = static_cast<double>(side.points.size());
  for (const WorkerPoint& point : side.points) {
    side.mean.step += point.step / count;
    for (const std::size_t which : {0, 1}) side.mean.yardsticks[which] += point.yardsticks[which] / count;
  }
  for (WorkerPoint& point : side.points) {
    point.step -= side.mean.step;
    for (const std::size_t which : {0, 1}) point.yardsticks[which] -= side.mean.yardsticks[which];
  }
  return side;
}

// A regression of the step on the yardsticks, within each side, that starts from the assumptions above.
struct SlopeFit {
  Pair slopes = kUsualSlopes;
  std::array<Pair, 2> covariance{};
  double worker_variance = 0, degrees = 0;

  [[nodiscard]] double residual(const WorkerPoint& point) const {
    return point.step - dot(slopes, point.yardsticks);
  }
  [[nodiscard]] double variance_along(const Pair& way) const {
    return dot(way, {dot(covariance[0], way), dot(covariance[1], way)});
  }
};

void fit_slopes(SlopeFit& fit, const std::vector<WorkerPoint>& points) {
  std::array<Pair, 2> precision{{{1 / kSlopeVariance, 0}, {0, 1 / kSlopeVariance}}};
  Pair pull{kUsualSlopes[0] / kSlopeVariance, kUsualSlopes[1] / kSlopeVariance};
  for (const WorkerPoint& point : points) {
    for (const std::size_t row : {0, 1}) {
      pull[row] += point.yardsticks[row] * point.step / fit.worker_variance;
      for (const std::size_t column : {0, 1})
        precision[row][column] += point.yardsticks[row] * point.yardsticks[column] / fit.worker_variance;
    }
  }
  const double determinant = precision[0][0] * precision[1][1] - squared(precision[0][1]);
  fit.covariance = {{{precision[1][1] / determinant, -precision[0][1] / determinant},
                     {-precision[0][1] / determinant, precision[0][0] / determinant}}};
  fit.slopes = {dot(fit.covariance[0], pull), dot(fit.covariance[1], pull)};
}

// The slopes depend on the workers' variance, and that on them. A few turns settle both.
SlopeFit fitted(const Side& before, const Side& after, const AssumedNoise& assumed) {
  constexpr int kTurns = 5;
  std::vector<WorkerPoint> points = before.points;
  points.insert(points.end(), after.points.begin(), after.points.end());
  SlopeFit fit{.worker_variance = squared(assumed.worker)};
  for (int turn = 0; turn < kTurns; ++turn) {
    fit_slopes(fit, points);
    const double spent_on_slopes = 2 - (fit.covariance[0][0] + fit.covariance[1][1]) / kSlopeVariance;
    fit.degrees = std::max(0.0, static_cast<double>(points.size()) - 2 - spent_on_slopes) + kAssumedDegrees;
    double sum = kAssumedDegrees * squared(assumed.worker);
    for (const WorkerPoint& point : points) sum += squared(fit.residual(point));
    fit.worker_variance = sum / fit.degrees;
  }
  return fit;
}

// Of a side's mean: its workers' part, and its runs', which several runs can show to be more than is assumed.
double variance_of_mean(const Side& side, const SlopeFit& fit, const AssumedNoise& assumed) {
  std::vector<std::vector<double>> residuals(side.runs);
  for (const WorkerPoint& point : side.points) residuals[point.run].push_back(fit.residual(point));
  const auto runs = static_cast<double>(side.runs);
  double between_runs = 0;
  for (const std::vector<double>& run : residuals) {
    if (side.runs > 1 && !run.empty()) between_runs += squared(median_of(run)) / (runs - 1);
  }
  return std::max(between_runs / runs, fit.worker_variance / static_cast<double>(side.points.size()) +
                                           squared(assumed.run) / runs);
}

// Half of the variance between the quarters of its rounds: a process that drifts would differ from the next.
double drift_variance(const Timed& timed) {
  const std::vector<double>& samples = timed.result->timing->step_ms.samples;
  const std::ptrdiff_t count = std::ssize(samples);
  const std::ptrdiff_t parts = std::min<std::ptrdiff_t>(4, count);
  std::vector<double> logs;
  double mean = 0;
  for (std::ptrdiff_t part = 0; part < parts; ++part) {
    logs.push_back(std::log(median_of(
        std::vector(samples.begin() + part * count / parts, samples.begin() + (part + 1) * count / parts))));
    mean += logs.back() / static_cast<double>(parts);
  }
  double sum = 0;
  for (const double value : logs) sum += squared(value - mean);
  return parts > 1 ? sum / static_cast<double>(parts - 1) / 2 : 0;
}

// A framework's step, or a launch-bound one, is as much the CPU's as the GPU's.
const AssumedNoise& noise_of(const Timed& timed) {
  const SubjectKind subject = timed.result->spec.subject;
  const bool gpu_bound = timed.run->platform.device.kind == "cuda" && !timed.result->timing->launch_bound &&
                         subject != SubjectKind::pytorch;
  return gpu_bound ? kGpuNoise : kCpuNoise;
}

}  // namespace

double Shift::own() const {
  const double left = all - machine;
  if (!from_few_workers) return left;
  return std::clamp(left, std::min(0.0, all), std::max(0.0, all));
}

double Shift::margin(double risk) const {
  return standard_error * student_quantile(risk, static_cast<int>(std::lround(degrees_of_freedom)));
}

Shift shift_between(const std::vector<Timed>& before, const std::vector<Timed>& after,
                    Yardsticks yardsticks) {
  std::array<bool, 2> usable{};
  for (const std::size_t which : {0, 1}) {
    usable[which] = yardsticks == Yardsticks::account_for_the_machine &&
                    all_have(before, kYardsticks[which]) && all_have(after, kYardsticks[which]);
  }
  const Side then = side_of(before, usable);
  const Side now = side_of(after, usable);
  const AssumedNoise& assumed = noise_of(after[0]);
  const SlopeFit fit = fitted(then, now, assumed);
  const Pair moved{now.mean.yardsticks[0] - then.mean.yardsticks[0],
                   now.mean.yardsticks[1] - then.mean.yardsticks[1]};
  Shift shift{.all = now.mean.step - then.mean.step,
              .machine = dot(fit.slopes, moved),
              .degrees_of_freedom = fit.degrees,
              .from_few_workers = then.points.size() + now.points.size() < 4};
  double variance = variance_of_mean(then, fit, assumed) + variance_of_mean(now, fit, assumed);
  if (shift.from_few_workers) {
    constexpr double kAsGoodAsNormal = 100;
    variance = 2 * squared(assumed.lone_worker) + drift_variance(before[0]) + drift_variance(after[0]);
    shift.degrees_of_freedom = kAsGoodAsNormal;
  }
  shift.standard_error = std::sqrt(variance + fit.variance_along(moved));
  return shift;
}

// With t = sqrt(degrees) * tan(angle), the density is a power of the angle's cosine, over a finite range.
double student_quantile(double chance, int degrees_of_freedom) {
  constexpr int kSlices = 20000;
  constexpr double kWidth = std::numbers::pi / 2 / kSlices;
  thread_local std::map<std::pair<double, int>, double> known;  // A comparison asks for a few, many times.
  const auto [place, is_new] = known.try_emplace({chance, degrees_of_freedom});
  if (!is_new) return place->second;
  const double degrees = std::max(1, degrees_of_freedom);
  const double whole =
      std::sqrt(std::numbers::pi) * std::exp(std::lgamma(degrees / 2) - std::lgamma((degrees + 1) / 2));
  double angle = std::numbers::pi / 2;
  for (double left = chance * whole; left > 0 && angle > 0;) {
    const double slice = kWidth * std::pow(std::cos(angle - kWidth / 2), degrees - 1);
    angle -= kWidth * std::min(1.0, left / slice);
    left -= slice;
  }
  return place->second = std::sqrt(degrees) * std::tan(angle);
}

}  // namespace ampbench
