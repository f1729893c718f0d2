// Uses the library rightly and wrongly. OWN_CODE_MISTAKE names a mistake to make in main().
#include <ampbench/ampbench.h>

#include <chrono>
#include <cstdlib>
#include <map>
#include <stdexcept>

namespace {

using ampbench::Benchmark;
using ampbench::State;

std::function<void()> spinning(std::int64_t microseconds) {
  return [microseconds] {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end) continue;
  };
}

void spin(State& state) {
  const std::int64_t us = state.number("us") * (state.text("form") == "slow" ? 2 : 1);
  state.set_flops(1e6);
  state.set_bytes(4e6);
  state.measure({{"z first", spinning(us)}, {"=<b>second,", spinning(3 * us)}, {"forward", spinning(us)}});
}

void fault(State& state) {
  const std::map<std::string, std::function<void()>> faults{
      {"none", [&] { state.measure(spinning(10)); }},
      {"skip", [&] { state.skip("not today"); }},
      {"returns", [] {}},
      {"throws", [&] { state.measure([] { throw std::runtime_error("in the step"); }); }},
      {"throws_int", [&] { state.measure([] { throw 1; }); }},
      {"crashes", [&] { state.measure([] { std::abort(); }); }},
      {"exits", [] { std::_Exit(0); }},
      {"wrong_axis", [&] { state.set_flops(static_cast<double>(state.number("knid"))); }},
      {"too_large", [&] { state.allocate<char>(std::size_t{1} << 48); }},
      {"wrong_result", [&] {
         state.measure(spinning(10));
         throw std::runtime_error("the result is wrong");
       }}};
  faults.at(state.text("kind"))();
}

}  // namespace

int main(int argc, char** argv) {
  std::vector benchmarks{
      Benchmark("spin", spin)
          .text_axis("form", {"slow", "quick"})
          .axis("us", {50, 100})
          .compare_along("form"),
      Benchmark("fault", fault)
          .text_axis("kind", {"skip", "returns", "throws", "throws_int", "crashes", "exits", "wrong_axis",
                              "too_large", "wrong_result", "none"})};
  const char* given = std::getenv("OWN_CODE_MISTAKE");
  const std::string mistake = given != nullptr ? given : "";
  if (mistake == "flag") benchmarks[0].axis("out", {1});
  if (mistake == "empty") benchmarks[0].axis("none", {});
  if (mistake == "compared") benchmarks[0].compare_along("from");
  if (mistake == "namesake") benchmarks.emplace_back("spin", spin);
  return ampbench::run(argc, argv, benchmarks);
}
