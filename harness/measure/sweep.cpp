#include "harness/measure/sweep.h"

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "harness/core/interrupt.h"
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
};

class Sweep {
 public:
  Sweep(Subject& subject, const SweepPlan& plan, SweepObserver& observer)
      : subject_(subject),
        plan_(plan),
        observer_(observer),
        pending_(plan.wanted.begin(), plan.wanted.end()),
        measured_(plan.measured.begin(), plan.measured.end()) {}

  void run() {
    while (!pending_.empty()) {
      fill_wave();
      try {
        measure_wave();
      } catch (const Interrupted&) {
        conclude_settled(true);
        throw;
      }
      if (record_wave() && subject_.recording_spoils_timing()) return;
      wave_.clear();
    }
  }

 private:
  Member* find(const CaseSpec& spec) {
    const auto found =
        std::ranges::find_if(wave_, [&](const Member& member) { return member.result.spec == spec; });
    return found != wave_.end() ? &*found : nullptr;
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
      record(Status::out_of_memory, "the host ran out of memory; lower --batch or --size");
    } catch (const std::exception& error) {
      record(Status::failed, error.what());
    }
  }

  Member& load(std::size_t index, bool reported) {
    Member& member = wave_.emplace_back(Member{index, reported, {plan_.cases[index]}});
    observer_.progress("preparing " + case_label(member.result.spec, plan_.cases));
    attempt(member, [&] { member.live = subject_.load(member.result); });
    return member;
  }

  void load_finished_baseline(const CaseSpec& spec) {
    for (const CaseSpec& choice : baselines_for(spec)) {
      const auto index =
          static_cast<std::size_t>(std::ranges::find(plan_.cases, choice) - plan_.cases.begin());
      if (find(choice) == nullptr && measured_.contains(index) && subject_.can_alternate(choice, spec))
        load(index, true);
      if (const Member* baseline = find(choice); baseline != nullptr && baseline->live) return;
    }
  }

  void fill_wave() {
    for (bool with_baseline = true; !pending_.empty();) {
      if (!wave_.empty() && !subject_.can_alternate(wave_.back().result.spec, plan_.cases[pending_.front()]))
        return;
      if (with_baseline) load_finished_baseline(plan_.cases[pending_.front()]);
      Member& member = load(pending_.front(), false);
      const bool crowded =
          std::ranges::any_of(wave_, [](const Member& other) { return other.live != nullptr; });
      if (member.result.status == Status::out_of_memory && crowded) {
        wave_.pop_back();
        if (std::ranges::any_of(wave_, [](const Member& other) { return other.live && !other.reported; }))
          return;
        wave_.clear();  // Only baselines are in its way, so it gets the device to itself.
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
    return make_speedup(*ratio, member.result.spec, baseline->result.spec, true);
  }

  bool is_settled(const Member& member) {
    if (!member.live->has_enough()) return false;
    if (member.live->budget_spent() || member.rounds.size() >= kMostRounds) return true;
    const Member* baseline = baseline_of(member);
    const auto ratio = baseline != nullptr ? paired_speedup(baseline->rounds, member.rounds) : std::nullopt;
    return (ratio ? *ratio : summarise(kept(member.rounds))).relative_half_width() <= kGoodEnough;
  }

  bool is_needed_as_baseline(const Member& member) {
    return std::ranges::any_of(
        wave_, [&](const Member& other) { return other.live && baseline_of(other) == &member; });
  }

  void conclude(Member& member) {
    attempt(member, [&] { member.live->conclude(); });
    if (plan_.record && member.live && !member.reported) {
      member.awaiting_record = std::move(member.live);
      member.result.unrecorded = "the worker ended before it had recorded this case";
    }
    member.live.reset();
    if (member.result.status == Status::ok && !covers_too_little(member.result)) {
      const auto twin = torch_default_twin(member.result.spec);
      member.result.speedup = paired_with(member, baseline_of(member));
      member.result.speedup_over_torch_default = paired_with(member, twin ? find(*twin) : nullptr);
    }
    report(member);
  }

  void report(Member& member) {
    if (std::exchange(member.reported, true)) return;
    if (member.result.status == Status::ok) measured_.insert(member.index);
    observer_.finished(member.index, member.result);
  }

  // From the back, where the cases are that need the baselines in front.
  void conclude_settled(bool stopping) {
    for (auto member = wave_.rbegin(); member != wave_.rend(); ++member) {
      if (!member->live) continue;
      const bool done = (member->reported || is_settled(*member)) && !is_needed_as_baseline(*member);
      if (done && member->reported) member->live.reset();
      if (member->live && (stopping ? member->live->has_enough() : done)) conclude(*member);
    }
  }

  void measure_wave() {
    for (std::size_t round = 0;; ++round) {
      std::vector<Member*> order;
      for (Member& member : wave_) {
        if (member.live) order.push_back(&member);
      }
      if (order.empty()) return;
      if (round == 0) observer_.progress(fmt::format("timing {} case(s) in alternation", order.size()));
      // Back and forth, so that no case always runs just after another.
      if (round % 2 == 1) std::ranges::reverse(order);
      for (Member* member : order) {
        throw_if_interrupted();
        attempt(*member, [&] { member->live->round(); });
        member->live ? member->rounds.push_back(member->live->rounds().back()) : report(*member);
      }
      throw_if_interrupted();
      conclude_settled(false);
    }
  }

  // False if there was nothing to record.
  bool record_wave() {
    std::erase_if(wave_, [](const Member& member) { return !member.awaiting_record; });
    for (Member& member : wave_) {
      throw_if_interrupted();
      observer_.working_on(member.index);
      CaseResult& result = member.result;
      result.unrecorded.clear();
      try {
        member.awaiting_record->record();
      } catch (const Error& error) {
        result.unrecorded = error.what();
      }
      observer_.finished(member.index, result);
    }
    return !wave_.empty();
  }

  Subject& subject_;
  const SweepPlan& plan_;
  SweepObserver& observer_;
  std::list<std::size_t> pending_;
  std::set<std::size_t> measured_;
  std::list<Member> wave_;
};

}  // namespace

void sweep(Subject& subject, const SweepPlan& plan, SweepObserver& observer) {
  Sweep(subject, plan, observer).run();
}

}  // namespace ampbench
