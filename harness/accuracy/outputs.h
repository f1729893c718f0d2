// Inference in each precision against strict FP32, layer by layer.
#pragma once

#include "harness/accuracy/report.h"
#include "harness/accuracy/subject.h"

namespace ampbench::accuracy {

class OutputCheck {
 public:
  using OutputSink = std::function<void(Precision, const Shape&, const Floats&)>;

  // Runs FP32. `sink`, if any, gets each precision's final output.
  OutputCheck(Backend& backend, const Subject& subject, OutputSink sink);

  // Where the precision is not safe, this also looks for the layers to keep in FP32.
  PrecisionOutputs check(Precision precision);

 private:
  PrecisionOutputs measure(Precision precision, const std::vector<std::string>& also_kept);
  [[nodiscard]] OutputError judge(const Floats& output, const std::vector<LayerError>& layers) const;
  void deliver(Precision precision, const Tensor& output, const Floats& stored) const;

  Backend& backend_;
  const Subject& subject_;
  OutputSink sink_;
  std::map<std::string, Floats> wanted_layers_;
  Floats wanted_output_;
  Index classes_ = 0;
  PrecisionOutputs fp32_;
};

}  // namespace ampbench::accuracy
