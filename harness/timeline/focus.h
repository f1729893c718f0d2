// The busiest GPU of a timeline and the process that feeds it, with each event tied to what caused it.
#pragma once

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
  bool in_autograd = false, in_optimizer = false;
  bool waits = false;  // A call that blocks until the GPU has caught up.

  [[nodiscard]] Interval time() const { return {event->start, event->end}; }
  [[nodiscard]] Role role() const { return facts->role; }
  [[nodiscard]] bool is_call() const { return event->kind == HostEvent::Kind::call; }
};

struct Work {
  const GpuEvent* event;
  const KernelFacts* facts;
  const HostNode* launch = nullptr;  // Null where the recording began after it.

  [[nodiscard]] Interval time() const { return {event->start, event->end}; }
  [[nodiscard]] bool is_kernel() const { return event->kind == GpuEvent::Kind::kernel; }
};

// Which part of a timeline to describe, and what is known of it from elsewhere.
struct Scope {
  // Of matmul kernels for which neither the name nor an operation gives one.
  Arithmetic type = Arithmetic::unknown;
};

class Focus {
 public:
  Focus(const Timeline& whole, Scope part);
  Focus(const Focus&) = delete;
  Focus& operator=(const Focus&) = delete;

  [[nodiscard]] const std::string& name(const HostNode& node) const {
    return timeline.texts[node.event->name];
  }
  // When it was queued. Without any calls in the file, its start has to do.
  [[nodiscard]] std::optional<Nanos> launch_time(const Work& item) const;
  // A matmul kernel's: from its name, or else its operation's inputs, or else the scope.
  [[nodiscard]] Arithmetic arithmetic_of(const Work& item) const;

  const Timeline& timeline;
  const Scope scope;
  std::vector<KernelFacts> kernel_facts;  // By TextId.
  std::vector<HostNode> host;             // By start, and a parent before its children.
  std::vector<Work> work;                 // By start.
  std::uint16_t device = 0;
  std::size_t feeds = 0;  // The pairs of a process and a GPU that the timeline has.
  bool has_calls = false, has_operations = false;

 private:
  void choose_feed();
  void nest();
  void tie_work_to_calls();

  std::uint16_t process_ = 0;
  std::vector<HostFacts> host_facts_;
};

}  // namespace ampbench::timeline
