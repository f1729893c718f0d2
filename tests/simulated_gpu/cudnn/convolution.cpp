// Reference, the three CUDNN_BACKEND_OPERATION_CONVOLUTION_*_DESCRIPTORs. The real cuDNN has checked the
// shapes.
#include "tests/simulated_gpu/cudnn/record.h"
#include "tests/simulated_gpu/doubles/elements.h"

namespace ampbench::simulated {
namespace {

using std::int64_t;

using Result = ConvolutionResult;
struct ConvolutionNames {
  Result result;
  Record::Name x, w, y, window, alpha, beta;
};

#define AMPBENCH_NAMES(result, direction, x, w, y)                                            \
  ConvolutionNames {                                                                          \
    result, direction##x, direction##w, direction##y, direction##CONV_DESC, direction##ALPHA, \
        direction##BETA                                                                       \
  }
const std::map<cudnnBackendDescriptorType_t, ConvolutionNames> kConvolutionNames{
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     AMPBENCH_NAMES(Result::y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_, X, W, Y)},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     AMPBENCH_NAMES(Result::x, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_, DX, W, DY)},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     AMPBENCH_NAMES(Result::w, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_, X, DW, DY)}};
#undef AMPBENCH_NAMES

struct ConvolutionCall {
  Result result;
  View x, w, y;  // With the channels last, so that the innermost loop runs over them.
  Extents padding, stride, dilation;
  Blend blend;
  bool tf32;

  // The pixel of x, counted across the batch, under one tap of y's pixel; or -1 in the padding.
  [[nodiscard]] int64_t input_pixel(int64_t pixel, int64_t tap) const {
    int64_t input = 0;
    int64_t step = 1;
    for (std::size_t axis = stride.size(); axis > 0; --axis) {
      const int64_t at = pixel % y.extents[axis] * stride[axis - 1] - padding[axis - 1] +
                         tap % w.extents[axis] * dilation[axis - 1];
      if (at < 0 || at >= x.extents[axis]) return -1;
      input += at * step;
      step *= x.extents[axis];
      pixel /= y.extents[axis];
      tap /= w.extents[axis];
    }
    return pixel * step + input;
  }

  // Calls use(x, w, y, count) with the indices of each run of one group's channels that meet.
  template <class Use>
  void for_each_run(const Use& use) const {
    const int64_t channels = w.extents.back();
    const int64_t filters = w.extents[0];
    const int64_t filters_in_group = filters / (x.extents.back() / channels);
    const int64_t taps = product_of(w.extents) / filters / channels;
    const int64_t pixels = product_of(y.extents) / filters;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int64_t input = input_pixel(pixel, tap) * x.extents.back();
        for (int64_t k = 0; input >= 0 && k < filters; ++k)
          use(input + k / filters_in_group * channels, (k * taps + tap) * channels, pixel * filters + k,
              channels);
      }
    }
  }

  void operator()() const {
    const auto values = [&](Result which, const View& view) {
      return which == result ? Floats(product_of(view.extents)) : view.read(tf32);
    };
    Floats xs = values(Result::x, x);
    Floats ws = values(Result::w, w);
    Floats ys = values(Result::y, y);
    if (result == Result::y) {
      for_each_run([&](int64_t i, int64_t j, int64_t k, int64_t count) {
        float sum = 0;
        for (int64_t c = 0; c < count; ++c) sum += xs[i + c] * ws[j + c];
        ys[k] += sum;
      });
      y.write(ys, blend);
    } else if (result == Result::x) {
      for_each_run([&](int64_t i, int64_t j, int64_t k, int64_t count) {
        for (int64_t c = 0; c < count; ++c) xs[i + c] += ys[k] * ws[j + c];
      });
      x.write(xs, blend);
    } else {
      for_each_run([&](int64_t i, int64_t j, int64_t k, int64_t count) {
        for (int64_t c = 0; c < count; ++c) ws[j + c] += ys[k] * xs[i + c];
      });
      w.write(ws, blend);
    }
  }
};

}  // namespace

bool is_convolution(const Record& graph) {
  const auto& operations = graph.children.at(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  return operations.size() == 1 && kConvolutionNames.contains(operations[0]->type);
}

ConvolutionKind convolution_kind(const Record& plan) {
  const Record& operation = plan.graph->child(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  const ConvolutionNames& names = kConvolutionNames.at(operation.type);
  const Record& filter = operation.child(names.w);
  return {.result = names.result,
          .type = element_type(filter.one<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE)),
          .tensor_cores = plan.tensor_cores,
          .depthwise = filter.layout().extents[1] == 1 && operation.child(names.x).layout().extents[1] > 1};
}

Work convolution_work(const Record& plan, const Addresses& addresses) {
  const Record& operation = plan.graph->child(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  const ConvolutionNames& names = kConvolutionNames.at(operation.type);
  const Record& window = operation.child(names.window);
  const auto axes = window.one<int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
  require_simulated(
      (axes == 2 || axes == 3) &&
          window.one<cudnnConvolutionMode_t>(CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CROSS_CORRELATION &&
          window.one<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) == CUDNN_DATA_FLOAT,
      "this kind of convolution");
  require_param(addresses.size() == 3, "a convolution that is not given three tensors");
  const auto view = [&](Record::Name name) {
    const View bound = bound_view(operation.child(name), addresses);
    return axes == 2 ? bound.permuted({0, 2, 3, 1}) : bound.permuted({0, 2, 3, 4, 1});
  };
  ConvolutionCall call{names.result,
                       view(names.x),
                       view(names.w),
                       view(names.y),
                       window.all<int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
                       window.all<int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
                       window.all<int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS),
                       {operation.factor(names.alpha, 1), operation.factor(names.beta, 0)}};
  // Reference, cudnnBackendNumericalNote_t: FP32 on tensor cores is TF32.
  call.tf32 = plan.tensor_cores && call.x.type == CUDA_R_32F && tf32_available();
  if (faults().wrong_convolution && call.x.type == CUDA_R_16F) call.blend.alpha *= 1.5F;
  return call;
}

}  // namespace ampbench::simulated
