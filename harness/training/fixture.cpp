#include "harness/training/fixture.h"

#include <cmath>

#include "harness/training/trainer.h"

namespace ampbench {
namespace {

struct Mismatch : Error {
  using Error::Error;
};

Workload fixture_workload(const Fixture& fixture) {
  return read_workload(
      fixture.toml.empty() ? find_workload(fixture.workload) : WorkloadSource{"fixture", fixture.toml},
      fixture.choices);
}

void expect_near(const std::string& what, const Values& got, const Fixture::Expected& expected) {
  double squared_distance = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    const std::size_t place = i * static_cast<std::size_t>(expected.stride);
    if (place >= got.size()) throw Mismatch("{} has only {} elements", what, got.size());
    squared_distance += std::pow(got[place] - expected.values[i], 2);
  }
  if (std::sqrt(squared_distance) <= expected.allowed) return;
  throw Mismatch("{} is {:.3g} from PyTorch's, and {:.3g} is allowed", what, std::sqrt(squared_distance),
                 expected.allowed);
}

class Replay {
 public:
  Replay(Backend& backend, const Fixture& fixture, const Model& model)
      : backend_(backend), trainer_(backend, model, {model.variants[0].output}, {.may_compile = false}) {
    if (model.settings.autotune == Switch::on) trainer_.executable().search_algorithms();
    trainer_.initialise(0);
    if (model.settings.graph == Switch::on) {
      PhaseClock untimed;
      trainer_.step(untimed);
      trainer_.capture_graphs();
      trainer_.initialise(0);
    }
    for (const StateTensor& parameter : model.state.parameters()) {
      if (!fixture.parameters.contains(parameter.name))
        throw Mismatch("PyTorch's model has no '{}'", parameter.name);
    }
    for (const auto& [name, fill] : fixture.parameters) load(state(name).value, fill);
    for (const Fixture::Step& step : fixture.steps) {
      for (const auto& entry : step.changes)
        first_[entry.first] = download(backend_, state(entry.first).value);
    }
  }

  void check(const Fixture::Step& step) {
    const Model& model = trainer_.model();
    const Variant& variant = model.variants[0];
    load(variant.input, step.input);
    load(variant.loss.target, step.target);
    const int skipped_before = trainer_.skipped_steps();
    PhaseClock untimed;
    trainer_.step_on_same_batch(untimed);

    if (step.output) expect_near("the output", download(backend_, variant.output), *step.output);
    if (step.loss)
      expect_near(
          "the loss", {trainer_.current_loss()},
          {.stride = 1, .values = {*step.loss}, .allowed = std::abs(*step.loss) * step.loss_tolerance});
    if ((trainer_.skipped_steps() > skipped_before) != step.skipped)
      throw Mismatch("only one of us and PyTorch skipped it");
    if (step.scale && model.scaler.scale)
      expect_near("the loss scale", download(backend_, model.scaler.scale),
                  {.stride = 1, .values = {*step.scale}, .allowed = 0});
    for (const auto& [name, expected] : step.gradients) {
      if (!state(name).gradient || model.settings.mode == Mode::infer)
        throw Mismatch("'{}' has no gradient", name);
      expect_near("the gradient of " + name, download(backend_, state(name).gradient), expected);
    }
    for (const auto& [name, expected] : step.changes) {
      Values change = download(backend_, state(name).value);
      for (std::size_t i = 0; i < change.size(); ++i) change[i] -= first_[name][i];
      expect_near("the change in " + name, change, expected);
    }
  }

 private:
  const StateTensor& state(const std::string& name) {
    const StateTensor* found = trainer_.model().state.find(name);
    if (found == nullptr) throw Mismatch("our model has no '{}'", name);
    return *found;
  }

  void load(const Tensor& tensor, const Fixture::Fill& fill) {
    run_once(backend_, Uniform{.out = tensor, .key = fill.key, .low = fill.low, .high = fill.high});
  }

  Backend& backend_;
  Trainer trainer_;
  std::map<std::string, Values> first_;
};

}  // namespace

std::vector<StepSettings> fixture_settings(const Fixture& fixture) {
  const Workload workload = fixture_workload(fixture);
  std::vector<StepSettings> all{{.precision = fixture.precision,
                                 .optimizer = fixture.optimizer.value_or(workload.optimizer.kind),
                                 .mode = fixture.mode}};
  const StepSettings plain = all[0];
  if (fixture.mode == Mode::train) {
    all.emplace_back(plain).optimizer_impl = OptimizerImpl::single;
    all.emplace_back(plain).optimizer_impl = OptimizerImpl::fused;
  }
  all.emplace_back(StepSettings(all.back())).graph = Switch::on;
  const Model model = build_model({workload}, plain);
  if (model.has_layouts()) all.emplace_back(plain).layout = Layout::channels_last;
  if (model.uses<Convolution>()) all.emplace_back(StepSettings(all.back())).autotune = Switch::on;
  if (model.uses<Softmax>() && autocast_type(plain.precision) != DType::f32)
    all.emplace_back(plain).attention = Attention::fused;
  return all;
}

std::optional<std::string> replay_fixture(Backend& backend, const Fixture& fixture,
                                          const StepSettings& settings) {
  backend.supports(settings.precision).require();
  if (settings.graph == Switch::on) backend.supports_graphs().require();
  std::size_t steps_done = 0;
  try {
    Replay replay(backend, fixture, build_model({fixture_workload(fixture)}, settings, fixture.scaler));
    for (; steps_done < fixture.steps.size(); ++steps_done) replay.check(fixture.steps[steps_done]);
  } catch (const Mismatch& mismatch) {
    return fmt::format("step {}: {}", steps_done + 1, mismatch.what());
  }
  return std::nullopt;
}

}  // namespace ampbench
