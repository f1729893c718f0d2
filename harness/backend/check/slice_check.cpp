#include "harness/backend/check/slice_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/backend/reference/reference.h"
#include "harness/core/formulas.h"

namespace ampbench {
namespace {

// A box of a real tensor, and the small tensor that stands for it in the reference.
struct Slice {
  Tensor real, small;
  Shape origin;

  [[nodiscard]] Index real_index(Index small_index) const {
    Index index = 0;
    Index stride = 1;
    for (std::size_t axis = real.shape.size(); axis-- > 0;) {
      index += (origin[axis] + small_index % small.shape[axis]) * stride;
      small_index /= small.shape[axis];
      stride *= real.shape[axis];
    }
    return index;
  }
};

// For each leading axis: kWhole, kLast for its last index alone, or a number of indices from the start.
constexpr Index kWhole = 0;
constexpr Index kLast = -1;

Slice slice_of(const Tensor& real, const Shape& cuts) {
  Shape shape = real.shape;
  Shape origin(shape.size());
  for (std::size_t axis = 0; axis < cuts.size(); ++axis) {
    if (cuts[axis] == kLast) origin[axis] = shape[axis] - 1;
    if (cuts[axis] != kWhole) shape[axis] = std::clamp<Index>(cuts[axis], 1, shape[axis]);
  }
  return {real, Tensor::make(real.type, shape), origin};
}

class SliceCheck {
 public:
  SliceCheck(Backend& backend, const std::function<void()>& run) : backend_(backend), run_(run) {}

  // Fills the real tensor on the device.
  Tensor input(const Tensor& real, const Shape& cuts, float low = -1, float high = 1) {
    const Uniform fill{
        .out = real, .key = scramble(static_cast<unsigned>(inputs_.size()) + 1), .low = low, .high = high};
    run_once(backend_, fill);
    return inputs_.emplace_back(Input{slice_of(real, cuts), fill}).slice.small;
  }

  // Only the first `columns` of each row are compared, if that is given.
  Tensor output(const Tensor& real, const Shape& cuts, Index columns = 0) {
    output_ = slice_of(real, cuts);
    columns_ = columns > 0 ? columns : output_.small.shape.back();
    return output_.small;
  }

  std::optional<std::string> compare(const Op& small_op, Math math = Math::strict) {
    run_();
    // Kept for the process, since they depend on neither layout nor engine.
    static std::map<std::string, Expected> known;
    const std::string key = key_of(small_op);
    if (!known.contains(key)) known[key] = evaluate(small_op);
    const Expected& expected = known[key];
    const double tolerance = 1e-3 + 16 * unit_roundoff(math == Math::tf32 ? DType::f16 : output_.real.type);
    for (const auto& [index, value] : expected.samples) {
      const double got = download_element(backend_, output_.real, index);
      if (!(std::abs(got - value) <= tolerance * (std::abs(value) + expected.rms) + 1e-5))
        return fmt::format("element {} is {:.7g}, expected {:.7g}", index, got, value);
    }
    return std::nullopt;
  }

  std::optional<std::string> operator()(Pooling op) {
    op.x = input(op.x, {kLast, kLast});
    op.y = output(op.y, {kLast, kLast});
    return compare(op);
  }

  std::optional<std::string> operator()(const BatchNorm& op) { return compare(sliced(op)); }

  std::optional<std::string> operator()(BatchNormBackward op) {
    // With so few values in a channel, the gradient is all cancellation and its size says nothing.
    if (op.dy.elements() / op.dy.shape[1] < 16) return std::nullopt;
    const BatchNorm real_forward = std::exchange(op.forward, sliced(op.forward));
    run_once(backend_, real_forward);
    op.dy = input(op.dy, {kWhole, kLast});
    op.dx = output(op.dx, {kWhole, kLast});
    op.dweight = op.forward.weight.like();
    op.dbias = op.forward.bias.like();
    return compare(op);
  }

  // Only the forward direction: the reverse one starts from the far end.
  std::optional<std::string> operator()(Rnn op) {
    const float bound = 1 / std::sqrt(static_cast<float>(op.hidden));
    op.x = input(op.x, {kLast, 3});
    op.weights = input(op.weights, {}, -bound, bound);
    op.y = output(op.y, {kLast, 3}, op.hidden);
    return compare(op, op.math);
  }

  std::optional<std::string> operator()(FusedAttention op) {
    // With no mask, even the first queries see every key, so fewer of them are taken.
    const Index keys = op.form.causal ? 160 : kWhole;
    op.x = input(op.x, {kLast, op.memory ? 160 : keys}, -2, 2);
    if (op.memory) op.memory = input(op.memory, {kLast, keys}, -2, 2);
    op.y = output(op.y, {kLast, op.form.causal ? 160 : 8});
    return compare(op);
  }

  std::optional<std::string> operator()(Ctc op) {
    op.labels = input(op.labels, {kLast}, 1, static_cast<float>(op.logits.shape[2]) - 0.5F);
    op.logits = input(op.logits, {kLast});
    op.terms = output(op.terms, {kLast});
    op.gradients = {};
    return compare(op);
  }

  template <class Other>
  std::optional<std::string> operator()(const Other& /*op*/) {
    return std::nullopt;
  }

 private:
  struct Input {
    Slice slice;
    Uniform fill;
  };
  struct Expected {
    std::vector<std::pair<Index, double>> samples;  // By index in the real output.
    double rms = 0;
  };

  // All that the reference's result depends on. A signature leaves out a batch norm's eps and mode.
  [[nodiscard]] std::string key_of(const Op& small_op) const {
    std::string key = signature(small_op) + norm_settings_;
    for (const Input& given : inputs_) key += shape_text(given.slice.real.shape);
    return key;
  }

  [[nodiscard]] Expected evaluate(const Op& small_op) const {
    reference::Memory memory;
    for (const auto& [slice, fill] : inputs_) {
      reference::Array& values = memory[slice.small];
      const bool whole = slice.small.shape == slice.real.shape;
      for (Index i = 0; i < values.size(); ++i) {
        const auto index = static_cast<unsigned>(whole ? i : slice.real_index(i));
        values[i] = rounded_to(slice.real.type, random_uniform(fill.key, index, fill.low, fill.high));
      }
    }
    reference::evaluate(small_op, memory);
    reference::Array& values = memory[output_.small];
    double squares = 0;
    for (const double value : values.values) squares += value * value;
    Expected expected{.rms = std::sqrt(squares / static_cast<double>(values.size()))};
    const Index width = output_.small.shape.back();
    for (unsigned sample = 0; sample < 24; ++sample) {
      const Index i =
          random_bits(2, sample) % (values.size() / width) * width + random_bits(3, sample) % columns_;
      expected.samples.emplace_back(output_.real_index(i), values[i]);
    }
    return expected;
  }

  BatchNorm sliced(BatchNorm op) {
    norm_settings_ = fmt::format(" eps {} {}", op.eps, op.reserve ? "train" : "infer");
    op.x = input(op.x, {kWhole, kLast});
    for (Tensor* tensor : {&op.weight, &op.bias, &op.running_mean, &op.running_variance})
      *tensor = input(*tensor, {kLast}, 0.5, 1);
    op.y = output(op.y, {kWhole, kLast});
    return op;
  }

  Backend& backend_;
  const std::function<void()>& run_;
  std::vector<Input> inputs_;
  std::string norm_settings_;
  Slice output_;
  Index columns_ = 0;
};

}  // namespace

std::optional<std::string> check_slice(Backend& backend, const Op& op, const std::function<void()>& run) {
  return std::visit(SliceCheck(backend, run), op);
}

}  // namespace ampbench
