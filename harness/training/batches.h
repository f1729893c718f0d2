// A workload's synthetic data.
#pragma once

#include "harness/backend/backend.h"
#include "harness/training/model.h"

namespace ampbench {

// A few seeded random batches for each input size, kept where the case's data source says.
class Batches {
 public:
  // Overwrites the model's input and target.
  Batches(Backend& backend, const Model& model, unsigned seed);

  // Queues the copy of the next batch into the model's input and target.
  void advance();
  void rewind() { next_ = 0; }
  void load_first();  // With its target, in inference too.
  // The input size of the batch that was last copied.
  [[nodiscard]] std::size_t variant() const { return variant_; }

 private:
  struct Batch {
    Buffer input, target;
  };
  Buffer keep_copy(const Tensor& tensor);
  void copy_into(const Tensor& tensor, const Buffer& from);

  Backend& backend_;
  const Model& model_;
  std::vector<Batch> batches_;
  std::size_t next_ = 0;
  std::size_t variant_ = 0;
};

}  // namespace ampbench
