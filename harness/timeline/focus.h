// The busiest GPU of a timeline and the process that feeds it, with each event tied to what caused it.
#pragma once

#include <span>
#include <vector>

#include "harness/timeline/host_names.h"
#include "harness/timeline/intervals.h"
#include "harness/timeline/kernel_names.h"

namespace ampbench::timeline {

struct HostNode {
  const HostEvent* event;
  const HostFacts* facts;
  const HostNode* parent = nullptr;
  const HostNode* outermost = nullptr;  // Of the operations that hold it, itself included.
  const HostNode* charged = nullptr;    // The operation, or failing that the label, that its work counts for.
  bool in_autograd = false, in_optimizer = false, in_compile = false;
  bool waits = false;        // A call that blocks until the GPU has caught up.
  bool blocked = false;      // A launch that had to wait for room in a full queue.
  bool queued_work = false;  // On any GPU.
  bool lost_work = false;    // A launch whose kernel is not in the trace.

  [[nodiscard]] Interval time() const { return {event->start, event->end}; }
  [[nodiscard]] Role role() const { return facts->role; }
  [[nodiscard]] bool is_call() const { return event->kind == HostEvent::Kind::call; }
  // A range that is neither an operation nor one of those that hold every step.
  [[nodiscard]] bool is_label() const {
    return !is_call() && !facts->is_operation && role() != Role::step && role() != Role::autograd;
  }
};

struct Work {
  const GpuEvent* event;
  const KernelFacts* facts;
  const HostNode* launch = nullptr;  // Null where the recording began after it.

  [[nodiscard]] Interval time() const { return {event->start, event->end}; }
  [[nodiscard]] bool is_kernel() const { return event->kind == GpuEvent::Kind::kernel; }
  [[nodiscard]] bool is_transfer() const { return event->direction != GpuEvent::Direction::other; }
};

// Which part of a timeline to describe, and what is known of it from elsewhere.
struct Scope {
  // Of matmul kernels for which neither the name nor an operation gives one.
  Arithmetic type = Arithmetic::unknown;
  std::optional<std::uint16_t> process;  // By default, the busiest.
  std::string case_name;                 // In a capture of ampbench's own ranges.
};

class Focus {
 public:
  Focus(const Timeline& whole, Scope part);
  Focus(const Focus&) = delete;
  Focus& operator=(const Focus&) = delete;

  [[nodiscard]] const std::string& name(const HostNode& node) const {
    return timeline.texts[node.event->name];
  }
  [[nodiscard]] std::size_t index_of(const HostNode& node) const {  // In `host`.
    return static_cast<std::size_t>(&node - host.data());
  }
  // When it was queued. Without any calls in the file, its start has to do.
  [[nodiscard]] std::optional<Nanos> launch_time(const Work& item) const;
  // A matmul kernel's: from its name, or else its operation's inputs, or else the scope.
  [[nodiscard]] Arithmetic arithmetic_of(const Work& item) const;
  // The nodes that begin in that time.
  [[nodiscard]] std::span<const HostNode> nodes_in(Interval time) const;
  [[nodiscard]] Coverage time_in(Role role) const;

  const Timeline& timeline;
  const Scope scope;
  std::vector<KernelFacts> kernel_facts;  // By TextId.
  std::vector<HostNode> host;             // By start, and a parent before its children.
  std::vector<Work> work;                 // By start.
  Coverage busy;                          // With any of that work.
  std::uint16_t process = 0, device = 0;
  std::size_t feeds = 0;  // The pairs of a process and a GPU that the timeline has.
  bool has_calls = false, has_operations = false;

 private:
  void choose_feed();
  void nest();
  void tie_work_to_calls();
  void find_blocked_launches();
  void find_lost_work();

  std::vector<HostFacts> host_facts_;
};

}  // namespace ampbench::timeline
