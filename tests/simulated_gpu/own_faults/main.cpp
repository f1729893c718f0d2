// Uses the library in the ways that go wrong only on a GPU.
#include <ampbench/ampbench.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "tests/simulated_gpu/doubles/streams.h"

namespace {

using namespace ampbench;

void launch(cudaStream_t stream, simulated::Work kernel) {
  simulated::runtime_call([&] { simulated::enqueue(stream, {.call = "cudaLaunchKernel"}, kernel); });
}

void write_out_of_bounds() { simulated::device().sticky_error = cudaErrorIllegalAddress; }
void take_a_millisecond() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

void fault(State& state) {
  const std::string& kind = state.text("kind");
  state.measure([&] {
    launch(kind == "default_stream" ? nullptr : state.stream(),
           kind == "in_the_step" ? write_out_of_bounds : take_a_millisecond);
  });
  if (kind != "in_the_check") return;
  launch(state.stream(), write_out_of_bounds);
  if (cudaStreamSynchronize(state.stream()) != cudaSuccess) throw std::runtime_error("the check failed");
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {Benchmark("fault", fault)
                  .text_axis("kind", {"in_the_step", "in_the_check", "default_stream", "none"})});
}
