#include "harness/measure/sweep.h"

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "harness/core/interrupt.h"
#include "harness/core/memory_limit.h"
#include "harness/results/baselines.h"
#include "harness/results/labels.h"

namespace ampbench {
namespace {

constexpr double kGoodEnough = 0.01;  // An interval's half-width.
constexpr std::size_t kMostRounds = 1000;

struct Member {
  std::size_t index;
  bool reported;  // True from the start for a finished case that is here again only as a baseline.
  CaseResult result;
  std::unique_ptr<TimedCase> live, awaiting_record;
  Rounds rounds;
  std::vector<Yardstick> readings;   // From just before and after each of its rounds.
  const Member* baseline = nullptr;  // Of those in its wave.
};

// A baseline, and the cases that are compared with it.
using Family = std::vector<Member*>;

class Sweep {
 public:
  Sweep(Subject& subject, const SweepPlan& plan, SweepObserver& observer)
      : subject_(subject),
        plan_(plan),
        observer_(observer),
        labels_(case_labels(plan.cases)),
        pending_(plan.wanted.begin(), plan.wanted.end()),
        measured_(plan.measured.begin(), plan.measured.end()) {
    for (std::size_t index = 0; index < plan.cases.size(); ++index)
      indices_.emplace(plan.cases[index], index);
  }

  void run() {
    while (!pending_.empty()) {
      fill_wave();
      try {
        measure_wave();
      } catch (const Interrupted&) {
        for (const Family& family : families_) conclude_all_with_enough(family);
        throw;
      }
      if (record_wave() && subject_.recording_spoils_timing()) return;
      clear_wave();
    }
  }

 private:
  Member* find(const CaseSpec& spec) {
    const auto index = indices_.find(spec);
    const auto member = index != indices_.end() ? members_.find(index->second) : members_.end();
    return member != members_.end() ? member->second : nullptr;
  }

  void clear_wave() {
    families_.clear();
    last_reading_.reset();
    members_.clear();
    wave_.clear();
  }

  [[nodiscard]] std::vector<CaseSpec> baselines_for(const CaseSpec& spec) const {
    if (!plan_.against_first) return baseline_choices(spec);
    return spec == plan_.cases[0] ? std::vector<CaseSpec>() : std::vector{plan_.cases[0]};
  }

  Member* baseline_of(const Member& member) {
    for (const CaseSpec& spec : baselines_for(member.result.spec)) {
      if (Member* baseline = find(spec); baseline != nullptr && baseline->result.status == Status::ok)
        return baseline;
    }
    return nullptr;
  }

  // Turns what `work` throws into the case's status. Only a lost device goes further.
  template <class Work>
  void attempt(Member& member, const Work& work) {
    const auto record = [&](Status status, const std::string& reason) {
      member.result.status = status;
      member.result.reason = reason;
      member.result.timing.reset();
      member.live.reset();
    };
    observer_.working_on(member.index);
    try {
      work();
    } catch (const DeviceLost& error) {
      record(Status::failed, error.what());
      report(member);
      throw;
    } catch (const Unsupported& error) {
      record(Status::unsupported, error.what());
    } catch (const OutOfMemory& error) {
      record(Status::out_of_memory, error.what());
    } catch (const std::bad_alloc&) {
      record(Status::out_of_memory, "the CPU ran out of memory; " + cpu_memory_fix());
    } catch (const std::exception& error) {
      record(Status::failed, error.what());
    }
  }

  Member& load(std::size_t index, bool reported) {
    Member& member = wave_.emplace_back(Member{index, reported, {plan_.cases[index]}});
    members_[index] = &member;
    observer_.progress("preparing " + labels_[index]);
    attempt(member, [&] { member.live = subject_.load(member.result); });
    return member;
  }

  void load_finished_baseline(const CaseSpec& spec) {
    for (const CaseSpec& choice : baselines_for(spec)) {
      const auto known = indices_.find(choice);
      if (known == indices_.end()) continue;
      if (find(choice) == nullptr && measured_.contains(known->second) &&
          subject_.can_alternate(choice, spec))
        load(known->second, /*reported=*/true);
      if (const Member* baseline = find(choice); baseline != nullptr && baseline->live) return;
    }
  }

  void fill_wave() {
    for (bool with_baseline = true; !pending_.empty();) {
      if (!wave_.empty() && !subject_.can_alternate(wave_.back().result.spec, plan_.cases[pending_.front()]))
        return;
      if (with_baseline) load_finished_baseline(plan_.cases[pending_.front()]);
      Member& member = load(pending_.front(), /*reported=*/false);
      const bool crowded =
          std::ranges::any_of(wave_, [](const Member& other) { return other.live != nullptr; });
      if (member.result.status == Status::out_of_memory && crowded) {
        members_.erase(member.index);
        wave_.pop_back();
        if (std::ranges::any_of(wave_, [](const Member& other) { return other.live && !other.reported; }))
          return;
        clear_wave();  // Only baselines are in its way, so it gets the device to itself.
        with_baseline = false;
        continue;
      }
      pending_.pop_front();
      with_baseline = true;
      if (!member.live) report(member);
    }
  }

  std::optional<Speedup> paired_with(const Member& member, const Member* baseline) {
    if (baseline == nullptr || baseline->result.status != Status::ok) return std::nullopt;
    const auto ratio = paired_speedup(baseline->rounds, member.rounds);
    if (!ratio) return std::nullopt;
    const double of_medians = median_of(kept(baseline->rounds)) / median_of(kept(member.rounds));
    return make_speedup(agreeing_with(of_medians, *ratio), member.result.spec, baseline->result.spec,
                        Pairing::paired);
  }

  Member* default_twin_of(const Member& member) {
    const auto twin = torch_default_twin(member.result.spec);
    return twin ? find(*twin) : nullptr;
  }

  void gather_families() {
    std::map<std::size_t, Family> by_head;
    for (Member& member : wave_) member.baseline = baseline_of(member);
    for (Member& member : wave_) {
      const Member* head = member.baseline != nullptr ? member.baseline : default_twin_of(member);
      if (head == nullptr) head = &member;
      while (head->baseline != nullptr) head = head->baseline;
      by_head[head->index].push_back(&member);
    }
    for (auto& entry : by_head) families_.push_back(std::move(entry.second));
  }

  static bool wants_more_rounds(const Member& member) {
    if (member.reported || member.live->budget_left_ms() <= 0 || member.rounds.size() >= kMostRounds)
      return false;
    const auto ratio =
        member.baseline != nullptr ? paired_speedup(member.baseline->rounds, member.rounds) : std::nullopt;
    return (ratio ? *ratio : summarise(kept(member.rounds))).relative_half_width() > kGoodEnough;
  }

  // They end together, so that a speed-up and its two step times come from the same rounds. They also share
  // their budgets, or a quick case would keep a slow one going.
  static bool is_settled(Family family) {
    std::erase_if(family, [](const Member* member) { return !member->live; });
    double left_ms = 0;
    for (const Member* member : family) {
      if (!member->reported && !member->live->has_enough()) return false;
      left_ms += member->live->budget_left_ms();
    }
    return left_ms <= 0 ||
           std::ranges::none_of(family, [](const Member* member) { return wants_more_rounds(*member); });
  }

  void conclude(Member& member) {
    attempt(member, [&] { member.live->conclude(); });
    if (plan_.record && member.live && !member.reported) {
      member.awaiting_record = std::move(member.live);
      member.result.unrecorded = "the worker ended before it had recorded this case";
    }
    member.live.reset();
    if (auto& timing = member.result.timing)
      timing->workers = {
          {.rounds = timing->step_ms.samples.size(), .yardstick = typical_of(member.readings)}};
    if (member.result.status == Status::ok && !covers_too_little(member.result)) {
      member.result.speedup = paired_with(member, baseline_of(member));
      member.result.speedup_over_torch_default = paired_with(member, default_twin_of(member));
    }
    report(member);
  }

  void report(Member& member) {
    if (std::exchange(member.reported, true)) return;
    if (member.result.status == Status::ok) measured_.insert(member.index);
    observer_.finished(member.index, member.result);
  }

  void conclude_all_with_enough(const Family& family) {
    for (Member* member : family) {
      if (member->reported) member->live.reset();
      if (member->live && member->live->has_enough()) conclude(*member);
    }
  }

  void time_in_turn(const std::vector<Member*>& order) {
    const auto read_yardstick = [&] {
      return plan_.yardstick != nullptr ? plan_.yardstick->time() : Yardstick{};
    };
    for (Member* member : order) {
      throw_if_interrupted();
      attempt(*member, [&] {
        member->readings.push_back(last_reading_ ? *last_reading_ : read_yardstick());
        member->live->round();
        member->readings.push_back(last_reading_.emplace(read_yardstick()));
      });
      if (member->live) {
        member->rounds.push_back(member->live->rounds().back());
      } else {
        report(*member);
      }
    }
  }

  void measure_wave() {
    gather_families();
    for (std::size_t round = 0;; ++round) {
      std::vector<Member*> order;
      for (Member& member : wave_) {
        if (member.live) order.push_back(&member);
      }
      if (order.empty()) return;
      if (round == 0) observer_.progress(fmt::format("timing {} case(s) in alternation", order.size()));
      // Back and forth, so that no case always runs just after another.
      if (round % 2 == 1) std::ranges::reverse(order);
      time_in_turn(order);
      throw_if_interrupted();
      for (const Family& family : families_) {
        if (is_settled(family)) conclude_all_with_enough(family);
      }
    }
  }

  // False if there was nothing to record.
  bool record_wave() {
    bool any = false;
    for (Member& member : wave_) {
      if (!member.awaiting_record) continue;
      any = true;
      throw_if_interrupted();
      observer_.working_on(member.index);
      CaseResult& result = member.result;
      result.unrecorded.clear();
      try {
        member.awaiting_record->record();
      } catch (const DeviceLost& error) {
        result.unrecorded = error.what();
        observer_.finished(member.index, result);
        throw;
      } catch (const Error& error) {
        result.unrecorded = error.what();
      }
      observer_.finished(member.index, result);
    }
    return any;
  }

  Subject& subject_;
  const SweepPlan& plan_;
  SweepObserver& observer_;
  std::vector<std::string> labels_;
  std::map<CaseSpec, std::size_t> indices_;
  std::list<std::size_t> pending_;
  std::set<std::size_t> measured_;
  std::list<Member> wave_;
  std::map<std::size_t, Member*> members_;  // Of the wave, by index.
  std::vector<Family> families_;
  std::optional<Yardstick> last_reading_;
};

}  // namespace

void sweep(Subject& subject, const SweepPlan& plan, SweepObserver& observer) {
  Sweep(subject, plan, observer).run();
}

}  // namespace ampbench
