// Times your own C++ or CUDA code with ampbench's harness. It needs C++17, and none of NVIDIA's headers.
//
//   void scale(ampbench::State& state) {
//     const auto count = state.number("elements");
//     float* x = state.allocate<float>(count);
//     state.measure([&] { scale_kernel<<<count / 256, 256, 0, state.stream()>>>(x); });
//   }
//
//   int main(int argc, char** argv) {
//     return ampbench::run(argc, argv, {ampbench::Benchmark("scale", scale).axis("elements", {1 << 20, 1 <<
//     24})});
//   }
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct CUstream_st;  // A cudaStream_t points to it.

#pragma GCC visibility push(default)
namespace ampbench {

namespace library {
class OwnCase;
struct Definition;
}  // namespace library

// One case of a benchmark: a value on each axis, and the device.
class State {
 public:
  struct Phase {
    std::string name;
    std::function<void()> work;
  };

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] std::int64_t number(const std::string& axis) const;
  [[nodiscard]] const std::string& text(const std::string& axis) const;

  [[nodiscard]] bool on_gpu() const;
  // Launch on it. It is null with --device cpu.
  [[nodiscard]] CUstream_st* stream() const;

  // Memory on the device, filled with zeros, that lasts as long as the case. You may allocate your own
  // instead.
  template <class T>
  T* allocate(std::size_t count) {
    return static_cast<T*>(allocate_bytes(count, sizeof(T)));
  }

  // What one step does, for FLOP/s and GB/s. State them before measure().
  void set_flops(double flops);
  void set_bytes(double bytes);

  // Leaves your function, and reports the case as unsupported.
  [[noreturn]] void skip(const std::string& reason);

  // Times a step, or a step of up to 16 phases. Call one of them once. The step is run many times, in turn
  // with other cases' steps, and the call returns when that is over. If your function then throws, the case
  // fails.
  void measure(const std::function<void()>& step);
  void measure(const std::vector<Phase>& phases);

 private:
  friend class library::OwnCase;
  explicit State(library::OwnCase& owner) : owner_(owner) {}
  void* allocate_bytes(std::size_t count, std::size_t each);

  library::OwnCase& owner_;
};

// A function, which is called once for each combination of its axes' values. Each axis becomes a flag.
class Benchmark {
 public:
  Benchmark(std::string name, std::function<void(State&)> function);

  Benchmark& axis(std::string name, const std::vector<std::int64_t>& numbers);
  Benchmark& text_axis(std::string name, const std::vector<std::string>& texts);
  // Gives each case a speed-up over the one that has this axis's first value.
  Benchmark& compare_along(std::string axis);

 private:
  friend struct library::Definition;
  std::shared_ptr<const library::Definition> definition_;
};

// Reads the flags, times the benchmarks, prints the verdict, and writes results.json, results.csv and
// report.html. Returns the exit code. It starts your program again for each worker, so do nothing slow before
// calling it.
int run(int argc, char** argv, const std::vector<Benchmark>& benchmarks);

}  // namespace ampbench
#pragma GCC visibility pop
