// A step of two phases in plain C++: how much does the order of a sum over a matrix matter?
//   own_phases --device cpu --side 256,2048
#include <ampbench/ampbench.h>

#include <stdexcept>
#include <vector>

namespace {

void sum_matrix(ampbench::State& state) {
  const auto side = static_cast<std::size_t>(state.number("side"));
  const bool by_rows = state.text("order") == "rows";
  std::vector<int> matrix(side * side);
  std::size_t total = 0;

  const auto fill = [&] { matrix.assign(side * side, 1); };
  const auto sum = [&] {
    total = 0;
    for (std::size_t i = 0; i < side; ++i) {
      for (std::size_t j = 0; j < side; ++j) total += by_rows ? matrix[i * side + j] : matrix[j * side + i];
    }
  };
  state.set_bytes(2.0 * static_cast<double>(matrix.size() * sizeof(int)));
  state.measure({{"fill", fill}, {"sum", sum}});

  if (total != side * side) throw std::runtime_error("the sum is wrong");
}

}  // namespace

int main(int argc, char** argv) {
  const auto benchmark = ampbench::Benchmark("sum_matrix", sum_matrix)
                             .axis("side", {128, 1024})
                             .text_axis("order", {"columns", "rows"})
                             .compare_along("order");
  return ampbench::run(argc, argv, {benchmark});
}
