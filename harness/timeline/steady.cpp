#include "harness/timeline/steady.h"

#include <functional>
#include <set>

namespace ampbench::timeline {
namespace {

struct Candidate {
  Step* step;
  double length = 0, compiling = 0, starting = 0, loading = 0;  // Nanoseconds.
  double events = 0, forward = 0, backward = 0, kernels = 0, lost_kernels = 0;
  bool labelled_warm_up = false, updates = false;
  bool may_be_the_first = true;  // Of the program, and not only of the recording.

  [[nodiscard]] bool waits_for_data() const { return loading > 0.5 * length; }
};

class Sorter {
 public:
  explicit Sorter(std::vector<Candidate> all) : left_(std::move(all)) {}

  void sort() {
    set_aside(StepKind::warm_up, [](const Candidate& one) { return one.labelled_warm_up; });
    // Compiling again and again is no start-up.
    const auto compiles = [](const Candidate& one) { return one.compiling > 0.1 * one.length; };
    if (is_only_at_first(compiles) || 2 * std::ranges::count_if(left_, compiles) < std::ssize(left_))
      set_aside(StepKind::compilation, compiles);
    const auto is_cold = [](const Candidate& one) { return one.starting > 0.1 * one.length; };
    if (is_only_at_first(is_cold)) set_aside(StepKind::warm_up, is_cold);
    lost_kernels();
    partial_ends();
    evaluation();
    slow_start();
    one_off();
  }

 private:
  using Test = std::function<bool(const Candidate&)>;

  void set_aside(StepKind kind, const Test& test) {
    if (std::ranges::all_of(left_, test)) return;
    for (const Candidate& one : left_) {
      if (test(one)) one.step->kind = kind;
    }
    std::erase_if(left_, [](const Candidate& one) { return one.step->kind != StepKind::steady; });
  }
  void set_aside(StepKind kind, const Step* step) {
    set_aside(kind, [&](const Candidate& one) { return one.step == step; });
  }

  [[nodiscard]] bool is_only_at_first(const Test& test) const {
    return std::ranges::is_partitioned(left_, test);
  }

  [[nodiscard]] std::vector<double> sorted(double Candidate::*figure, const Step* without = nullptr) const {
    std::vector<double> values;
    for (const Candidate& one : left_) {
      if (one.step != without) values.push_back(one.*figure);
    }
    std::ranges::sort(values);
    return values;
  }

  // Kernels that the profiler lost look like idle time, in the next step too if the GPU lags the CPU.
  void lost_kernels() {
    const double usual = sorted(&Candidate::lost_kernels)[0];
    std::set<const Step*> followers;
    const auto has_lost = [&](const Candidate& one) {
      return one.lost_kernels - usual > 0.05 * (one.kernels + one.lost_kernels);
    };
    for (const Candidate& one : left_) {
      if (has_lost(one)) followers.insert(one.step + 1);
    }
    set_aside(StepKind::partial, has_lost);
    set_aside(StepKind::partial, [&](const Candidate& one) { return followers.contains(one.step); });
  }

  // The recording may begin or end in the middle of a step. Of two steps, the first may just have done more.
  void partial_ends() {
    for (const bool last : {true, false}) {
      if (left_.size() < (last ? 2U : 3U)) continue;
      const Candidate end = last ? left_.back() : left_.front();
      const double share = left_.size() == 2 ? 0.5 : 0.75;
      if (end.events < share * sorted(&Candidate::events, end.step)[0] ||
          end.kernels < share * sorted(&Candidate::kernels, end.step)[0])
        set_aside(StepKind::partial, end.step);
    }
  }

  // Forward passes that no backward follows.
  void evaluation() {
    set_aside(StepKind::evaluation, [](const Candidate& one) { return one.backward == 0 && !one.updates; });
    const double forward = sorted(&Candidate::forward)[(left_.size() - 1) / 2];
    const double backward = sorted(&Candidate::backward)[(left_.size() - 1) / 2];
    const Step* first = left_[0].may_be_the_first ? left_[0].step : nullptr;
    if (backward == 0 || forward == 0) return;
    set_aside(StepKind::evaluation, [&](const Candidate& one) {
      return one.step != first && one.forward > 3 * forward && one.backward < 1.2 * backward;
    });
  }

  // The longest run of first steps that are all slower than any later one.
  void slow_start() {
    std::vector<double> longest_from(left_.size() + 1);
    for (std::size_t i = left_.size(); i-- > 0;)
      longest_from[i] = std::max(longest_from[i + 1], left_[i].length);
    const Step* last_cold = nullptr;
    double shortest = longest_from[0];
    for (std::size_t i = 0; 2 * (i + 1) <= left_.size(); ++i) {
      // A loader with workers stalls once in every few steps, and a recording may begin on that one.
      if (left_[i].waits_for_data() && !left_[0].may_be_the_first) break;
      shortest = std::min(shortest, left_[i].length);
      if (shortest > 1.3 * longest_from[i + 1]) last_cold = left_[i].step;
    }
    if (last_cold != nullptr)
      set_aside(StepKind::warm_up, [&](const Candidate& one) { return one.step <= last_cold; });
  }

  // Not a stall of the loader, nor the one step of an accumulation that updates: both come round again.
  void one_off() {
    if (left_.size() < 3) return;
    const Candidate longest = std::ranges::max(left_, {}, &Candidate::length);
    const bool only_update = longest.updates && std::ranges::count_if(left_, &Candidate::updates) == 1;
    if (longest.length > 3 * sorted(&Candidate::length, longest.step).back() && !longest.waits_for_data() &&
        !only_update)
      set_aside(StepKind::one_off, longest.step);
  }

  std::vector<Candidate> left_;
};

void count_events(const Focus& focus, const Loop& loop, Candidate& one) {
  for (const HostNode& node : focus.nodes_in(one.step->host)) {
    // A schedule numbers its steps from the start of the program.
    if (node.role() == Role::step) one.may_be_the_first = holds_any(focus.name(node) + ' ', {"#0 ", "#1 "});
    one.updates = one.updates || node.role() == Role::optimizer_step;
    one.lost_kernels += node.lost_work ? 1 : 0;
    // Other calls, such as a watchdog's polling, go by the clock.
    if (node.is_call() ? node.role() != Role::launch : node.role() == Role::step) continue;
    const Phase phase = loop.phases.at(node.event->start);
    ++one.events;
    one.forward += phase == Phase::forward ? 1 : 0;
    one.backward += phase == Phase::backward ? 1 : 0;
  }
}

}  // namespace

Coverage time_starting_up(const Focus& focus) {
  constexpr Nanos kLoadingCall =
      5'000'000;  // A launch this slow, with room in the queue, is loading its kernel.
  std::vector<Interval> times;
  for (const HostNode& node : focus.host) {
    const Role role = node.role();
    const bool loads = node.is_call() && node.time().length() > kLoadingCall && !node.waits &&
                       !node.blocked && role != Role::sync;
    if (loads || role == Role::start_up || role == Role::allocate || role == Role::release ||
        role == Role::compile)
      times.push_back(node.time());
  }
  return Coverage(std::move(times));
}

Steps steady_steps(const Focus& focus, const Loop& loop, const Coverage& searching, Steps& all) {
  const Coverage warming = focus.time_in(Role::warm_up);
  const Coverage compiling = focus.time_in(Role::compile);
  const Coverage starting = time_starting_up(focus);
  std::vector<Candidate> candidates;
  for (Step& step : all.list) {
    const auto time_in = [&](const Coverage& time) { return static_cast<double>(time.within(step.host)); };
    count_events(focus, loop,
                 candidates.emplace_back(Candidate{.step = &step,
                                                   .length = static_cast<double>(step.span.length()),
                                                   .compiling = time_in(compiling),
                                                   .starting = time_in(starting) + time_in(searching),
                                                   .loading = time_in(loop.fetching_data),
                                                   .labelled_warm_up = warming.holds(step.host.start)}));
  }
  for (const Work& item : focus.work) {
    if (const auto index = all.at(focus.launch_time(item))) ++candidates[*index].kernels;
  }
  Sorter(std::move(candidates)).sort();
  Steps steady = all;
  std::erase_if(steady.list, [](const Step& step) { return step.kind != StepKind::steady; });
  return steady;
}

}  // namespace ampbench::timeline
