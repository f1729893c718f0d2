// What happened on the host and the GPU, whichever profiler saw it. Events are in no particular order.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ampbench::timeline {

// Whole numbers, since a double holding microseconds since 1970 resolves only a quarter of one.
using Nanos = std::int64_t;
using TextId = std::uint32_t;  // 0 is the empty text.

// A trace repeats a few thousand names, some of them 5 kB long, millions of times.
class Texts {
 public:
  Texts() { add(""); }
  Texts(const Texts&) = delete;
  Texts& operator=(const Texts&) = delete;
  Texts(Texts&&) noexcept = default;
  Texts& operator=(Texts&&) = default;
  ~Texts() = default;

  TextId add(std::string_view text) {
    if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
    const auto id = static_cast<TextId>(texts_.size());
    ids_.emplace(texts_.emplace_back(text), id);
    return id;
  }
  [[nodiscard]] const std::string& operator[](TextId id) const { return texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;  // Its elements never move, so the keys below can point into them.
  std::unordered_map<std::string_view, TextId> ids_;
};

// Joins a call to the GPU work that it queued. Unique within a process; 0 is none.
using Correlation = std::uint64_t;

struct HostEvent {
  // A range is a framework's operation, a step marker or a user's label. A call is to CUDA or HIP.
  enum class Kind : std::uint8_t { range, call };

  Nanos start = 0, end = 0;
  Correlation correlation = 0;
  TextId name = 0;  // Without a call's version suffix, or emit_nvtx's sequence numbers.
  // An operation's inputs where they were recorded, as compact JSON in PyTorch's notation:
  // [[64,3],[]], ["float","Scalar"], [[3,1],[]] and ["","[1, 1]"].
  TextId shapes = 0, types = 0, strides = 0, values = 0;
  std::uint32_t thread = 0;   // Numbered from 0, across all processes.
  std::uint16_t process = 0;  // Numbered from 0.
  Kind kind = Kind::range;
};

struct GpuEvent {
  // A graph is a whole CUDA graph that the profiler did not look into.
  enum class Kind : std::uint8_t { kernel, copy, memset, graph };
  enum class Direction : std::uint8_t { other, to_device, to_host };

  Nanos start = 0, end = 0;
  Correlation correlation = 0;
  TextId name = 0;
  std::uint32_t stream = 0;
  std::uint16_t device = 0, process = 0;
  Kind kind = Kind::kernel;
  Direction direction = Direction::other;
  bool pageable = false;    // The host's side of a copy.
  std::uint64_t bytes = 0;  // Of a copy, where the profiler says.
};

struct Gpu {
  std::uint16_t device = 0;
  std::string name;
  int capability = 0;  // 10 * major + minor. 0 where it is unknown or the card is not NVIDIA's.
  std::optional<std::uint16_t> process;  // Where each process numbers the cards in its own way.
};

enum class Origin { ampbench, pytorch, nsight_systems, nvprof };

struct Timeline {
  Origin origin = Origin::pytorch;
  Texts texts;
  std::vector<HostEvent> host;  // Every event has 0 <= start <= end < 2^62.
  std::vector<GpuEvent> gpu;
  std::vector<Gpu> gpus;              // Those that the file lists, used or not.
  std::vector<std::string> warnings;  // Of a file that was cut short, or records that were dropped.
  // The longer calls of Python functions and modules, outside PyTorch itself: "train.py(9): main".
  std::vector<HostEvent> frames;
  std::map<std::uint16_t, int> ranks;  // By process, where the file says.
  std::size_t foreign_events = 0;      // Of an accelerator that is neither CUDA nor ROCm.
  bool lost_events = false;            // By the profiler's own account.
  bool cut_short = false;              // The file was.
  int world_size = 0;                  // The job's ranks, where the file says.
};

}  // namespace ampbench::timeline
