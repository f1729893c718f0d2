// The training step itself: a batch, forward, backward, the scaler, the clip and the optimizer.
#pragma once

#include <optional>

#include "harness/training/batches.h"
#include "harness/training/executable.h"

namespace ampbench {

class Trainer final : public Steppable {
 public:
  // Allocates and plans. Call initialise() next, after any checks or searches that overwrite the weights.
  Trainer(Backend& backend, Model model, const Tensors& kept = {}, const EngineRules& rules = {});
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  void initialise(unsigned seed);

  void step(PhaseClock& clock) override;
  // A step without its input phase, on whatever the model's input holds.
  void step_on_same_batch(PhaseClock& clock);
  // From here on a step replays a graph. Run one step first, since libraries load lazily and cannot in a
  // capture.
  void capture_graphs();

  void load_first_batch() { batches_->load_first(); }
  // Loads the first batch, and returns its loss with dropout off, summed in FP64.
  double first_batch_loss();
  double current_loss();  // What the last step computed; in inference, computed now.

  void snapshot() override;
  void restore() override;
  int skipped_steps() override;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] Executable& executable() { return executable_; }

 private:
  void compute(const Variant& variant, PhaseClock& clock);
  void update_weights(PhaseClock& clock);
  void run_phase(Phase phase, const Program& program, PhaseClock& clock) const;
  bool read_overflow_flag(PhaseClock& clock);

  Backend& backend_;
  Model model_;
  Executable executable_;
  std::optional<Batches> batches_;
  std::vector<std::function<void()>> graphs_;
  int optimizer_steps_ = 0;

  struct Snapshot {
    Buffer state;
    bool on_device = true;
    int optimizer_steps = 0;
  } saved_;
};

}  // namespace ampbench
