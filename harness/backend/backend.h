// All that layers, optimizers and timing know of a device. Work goes to one in-order queue.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "harness/backend/op.h"
#include "harness/results/device_info.h"

namespace ampbench {

class Recorder;

struct Support {
  std::string refusal;  // Why not; empty if supported.
  bool native = true;   // False where the type is only stored, and the arithmetic is FP32's.
  explicit operator bool() const { return refusal.empty(); }
  void require() const;  // Throws Unsupported.
};

// Memory that frees itself. It must not outlive its backend.
using Buffer = std::shared_ptr<std::byte>;
Buffer allocate_pageable(std::size_t bytes);

// One way to run an operation, bound to its tensors' addresses. Running it allocates nothing.
struct Plan {
  std::function<void(std::byte* workspace)> run;
  std::size_t workspace_bytes = 0;
  std::string algorithm;  // Set where a library chose one.
  bool tensor_cores = false;
  bool widened = false;       // It copies 16-bit tensors to FP32 to work on them.
  bool winograd = false;      // Its transforms magnify rounding, so the checks allow it more.
  std::string graph_refusal;  // Why a graph cannot hold it, if it cannot.
  bool compiled = false;      // Its kernel was compiled at run time.
  bool stands_in = false;     // The heuristic prefers a compiled engine, which the rules passed over.
};

// What decides which of a library's engines a case may use. Other cases on the device never do: where they
// are in the way of its engine, the case runs out of memory, and waits for its turn.
struct EngineRules {
  bool may_compile = true;    // False: an engine that compiles at run time is only a last resort.
  bool crowded = false;       // Other cases hold memory on the device.
  std::size_t own_bytes = 0;  // The case's tensors, beside which a workspace has to fit.
};

// Time that a library took to compile kernels at run time.
struct Compilation {
  double ms = 0;         // For all of a planner's plans, though an earlier planner may have compiled them.
  double waited_ms = 0;  // The part that this planner's caller waited for.
};

// Makes the plans of one case and holds its plan cache. It must outlive its plans.
class Planner {
 public:
  virtual ~Planner() = default;
  // The first usable choice of the library's heuristic. Throws Unsupported if there is none.
  virtual Plan plan(const Op& op) = 0;
  // Up to `limit` usable plans, in the heuristic's order. Only convolutions have more than one.
  virtual std::vector<Plan> candidates(const Op& op, std::size_t /*limit*/) { return {plan(op)}; }
  // For a forward that has a reserve. It needs no addresses.
  virtual std::size_t reserve_bytes(const Op& /*op*/) { return 0; }
  // Call it for each operation before any memory is placed.
  void size_reserve(const Op& op);
  // Device memory that the plans keep for themselves.
  [[nodiscard]] virtual std::size_t held_bytes() const { return 0; }
  [[nodiscard]] virtual Compilation compilation() const { return {}; }

  EngineRules rules;  // Set them before the first plan.
};

// Timestamps that the device takes as the queue reaches them.
class EventSet {
 public:
  virtual ~EventSet() = default;
  virtual void record(std::size_t index) = 0;
  virtual double milliseconds(std::size_t from, std::size_t to) = 0;  // Only after a synchronize.
};

// What timing needs of a device, apart so that it can be tested with a fake.
class Timebase {
 public:
  virtual ~Timebase() = default;
  virtual double host_ms();
  virtual void synchronize() = 0;
  virtual std::unique_ptr<EventSet> make_events(std::size_t count) = 0;
};

enum class Copy { to_device, on_device };

class Backend : public Timebase {
 public:
  [[nodiscard]] virtual Platform platform() const = 0;
  [[nodiscard]] virtual Support supports(Precision precision) const = 0;
  [[nodiscard]] virtual Support supports_graphs() const = 0;
  // False where the device is the host itself, and work runs as it is issued.
  [[nodiscard]] virtual bool has_own_queue() const { return true; }

  // For a user's own launches: the queue as a cudaStream_t, or null; and making the device this thread's.
  [[nodiscard]] virtual void* native_stream() const { return nullptr; }
  virtual void make_current() {}

  virtual std::size_t free_bytes() = 0;
  // What has to stay free, since libraries allocate as they load their kernels.
  [[nodiscard]] virtual std::size_t headroom_bytes() const { return 0; }
  // Throws OutOfMemory if other cases leave no room for this much beside the headroom.
  void require_room(const EngineRules& rules, std::size_t bytes);
  virtual Buffer allocate(std::size_t bytes) = 0;  // Throws OutOfMemory.
  virtual Buffer allocate_pinned(std::size_t bytes) = 0;
  // Queued. A pinned source must stay as it is until the copy has run.
  virtual void copy(Copy kind, void* to, const void* from, std::size_t bytes) = 0;
  // Waits for the queue.
  virtual void read(void* host, const void* device, std::size_t bytes) = 0;

  virtual std::unique_ptr<Planner> make_planner() = 0;
  // Records what `work` queues, without running it, and returns its replay.
  virtual std::function<void()> capture(const std::function<void()>& work) = 0;

  // Runs `work` while the queue is stopped, so that all of it is queued before any starts. `work` must not
  // wait for the device, or queue more than a few dozen launches; if it does, this throws Unsupported.
  virtual void with_queue_held(const std::function<void()>& work) { work(); }

  // The disk cache of kernels compiled at run time, as it was on opening the device: "off", "empty" or
  // "filled". Blank where nothing compiles.
  [[nodiscard]] virtual std::string compile_cache() const { return {}; }

  virtual std::optional<ClockSample> sample_clocks() { return std::nullopt; }
  virtual void set_profiling(bool /*on*/) {}
  // Throws Unsupported. A graph shows its kernels only if it is captured after this.
  virtual std::unique_ptr<Recorder> start_recording();
  // cuDNN's own description of the card, as JSON. Throws Unsupported where there is none.
  [[nodiscard]] virtual std::string describe_for_cudnn() const;
};

}  // namespace ampbench
