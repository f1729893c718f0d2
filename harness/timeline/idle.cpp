#include "harness/timeline/idle.h"

#include <limits>

#include "harness/timeline/steady.h"

namespace ampbench::timeline {
namespace {

constexpr Nanos kLaunchLatency = 10'000;
constexpr Nanos kLongPause = 1'000'000;

SyncMaker maker_of(const Focus& focus, const HostNode& call, Phase phase) {
  if (phase == Phase::scaler) return SyncMaker::scaler;
  if (phase == Phase::optimizer && call.in_optimizer) return SyncMaker::optimizer;
  bool in_collective = false;
  for (const HostNode* node = call.parent; node != nullptr && !in_collective; node = node->parent)
    in_collective =
        holds_any(focus.name(*node), {"c10d", "nccl:", "all2all", "AllToAll", "all_to_all", "FSDP"});
  return call.in_autograd || in_collective ? SyncMaker::framework : SyncMaker::user;
}

class IdleAccount {
 public:
  IdleAccount(const Focus& focus, const Loop& loop, const Coverage& searching, StepProfile& sums)
      : focus_(focus), loop_(loop), searching_(searching), starting_(time_starting_up(focus)), sums_(sums) {
    for (const HostNode& node : focus.host) {
      if (node.waits) waits_.push_back(&node);
    }
  }

  // `gap` is all of a pause, `part` the piece of it within one step, and `next` what ends it.
  void charge(Interval gap, Interval part, const Work* next) {
    Nanos in_optimizer = 0;
    loop_.phases.split(part, [&](Phase phase, Interval piece) {
      sums_.phases[phase].idle_ms += to_ms(piece.length());
      if (phase == Phase::optimizer) in_optimizer += piece.length();
    });
    gain_lead(part.end);
    Nanos rest = part.length();
    const auto take = [&](IdleCause cause, Nanos most) {
      const Nanos taken = std::min(rest, most);
      if (taken > 0) sums_.idle_ms[cause] += to_ms(taken);
      if (taken > part.length() / 2) times_[cause].push_back(part);
      rest -= taken;
      if (cause != IdleCause::queued) lost_lead_ -= std::min(lost_lead_, taken);
      return taken;
    };
    // A loader of the user's own has no range, but its batch is the first thing to arrive.
    const bool ends_with_batch =
        !loop_.has_loader && next != nullptr && gap.length() > kLongPause && may_be_a_batch(*next->event);
    take(IdleCause::search, searching_.within(part));
    take(IdleCause::start_up, starting_.within(part));
    take(IdleCause::input, ends_with_batch ? rest : loop_.fetching_data.within(part));
    if (was_queued(next, gap.start)) take(IdleCause::queued, rest);
    if (const Nanos taken = take(IdleCause::sync, lost_lead_); taken > 0) {
      sums_.phases[loop_.phases.at(last_wait_->event->start)].idle_after_sync_ms += to_ms(taken);
      after_wait_[last_wait_] += taken;
    }
    optimizer_time_ += std::min(in_optimizer, take(IdleCause::host, rest));
  }

  Idling summary(const Steps& steps) {
    const auto count = static_cast<double>(steps.list.size());
    Idling idling{.sync = dearest_sync(count), .optimizer_ms = to_ms(optimizer_time_) / count};
    for (auto& [cause, times] : times_) {
      if (cause != IdleCause::sync && sums_.of(cause) > 0.02 * sums_.step_ms)
        idling.places[cause] = place_of(focus_, Coverage(std::move(times)));
    }
    return idling;
  }

 private:
  [[nodiscard]] bool was_queued(const Work* next, Nanos by) const {
    if (next == nullptr) return false;
    return next->launch != nullptr ? next->launch->event->end + kLaunchLatency < by : focus_.has_calls;
  }

  // Had the CPU not waited, it would be ahead by as long as the GPU worked meanwhile. So a sync costs the
  // idling that follows it, up to that much: nothing if the queue was empty, or if the CPU catches up at
  // once. Of several in a row, the one that lost most of the lead is to blame.
  void gain_lead(Nanos until) {
    for (; next_wait_ < waits_.size() && waits_[next_wait_]->event->start < until; ++next_wait_) {
      const Nanos lead = focus_.busy.within(waits_[next_wait_]->time());
      if (lead > kLaunchLatency * 10 || lead >= lost_lead_) last_wait_ = waits_[next_wait_];
      lost_lead_ = std::min(lost_lead_ + lead, focus_.busy.total());
    }
  }

  [[nodiscard]] std::optional<Sync> dearest_sync(double steps) const {
    struct Kind {
      Nanos idle = 0;
      const HostNode* call = nullptr;
      std::vector<Interval> times;
    };
    std::map<std::pair<Phase, TextId>, Kind> kinds;
    for (const auto& [call, idle] : after_wait_) {
      Kind& kind = kinds[{loop_.phases.at(call->event->start),
                          (call->outermost != nullptr ? call->outermost : call)->event->name}];
      kind.idle += idle;
      kind.call = call;
      kind.times.push_back(call->time());
    }
    if (kinds.empty()) return std::nullopt;
    const auto& [key, kind] =
        *std::ranges::max_element(kinds, {}, [](const auto& entry) { return entry.second.idle; });
    Sync sync{.maker = maker_of(focus_, *kind.call, key.first),
              .call = focus_.name(*kind.call),
              .phase = key.first,
              .place = place_of(focus_, Coverage(kind.times)),
              .count = static_cast<double>(kind.times.size()) / steps,
              .idle_ms = to_ms(kind.idle) / steps};
    for (const Work& item : focus_.work) {
      const bool is_its_own =
          item.launch == kind.call || (item.launch != nullptr && kind.call->outermost != nullptr &&
                                       item.launch->outermost == kind.call->outermost);
      if (item.is_transfer() && is_its_own) sync.copy = item.event->direction;
    }
    return sync;
  }

  const Focus& focus_;
  const Loop& loop_;
  const Coverage& searching_;
  const Coverage starting_;
  StepProfile& sums_;
  std::vector<const HostNode*> waits_;
  std::size_t next_wait_ = 0;
  Nanos lost_lead_ = 0, optimizer_time_ = 0;
  const HostNode* last_wait_ = nullptr;
  std::map<const HostNode*, Nanos> after_wait_;
  std::map<IdleCause, std::vector<Interval>> times_;
};

}  // namespace

Idling add_idle_time(const Focus& focus, const Loop& loop, const Steps& steps, const Coverage& searching,
                     StepProfile& sums) {
  IdleAccount account(focus, loop, searching, sums);
  auto first = steps.list.begin();
  const auto pause = [&](Interval gap, const Work* next) {
    while (first != steps.list.end() && first->span.end <= gap.start) ++first;
    for (auto step = first; step != steps.list.end() && step->span.start < gap.end; ++step)
      account.charge(gap, gap.within(step->span), next);
  };
  Nanos done = 0;
  for (const Work& item : focus.work) {
    if (item.event->start > done) pause({done, item.event->start}, &item);
    done = std::max(done, item.event->end);
  }
  pause({done, std::numeric_limits<Nanos>::max()}, nullptr);
  return account.summary(steps);
}

}  // namespace ampbench::timeline
