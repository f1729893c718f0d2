// A few training steps as PyTorch computed them, and their replay. See docs/dev/fixtures.md.
#pragma once

#include "harness/backend/backend.h"
#include "harness/backend/transfer.h"
#include "harness/results/case_spec.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

struct Fixture {
  struct Fill {
    unsigned key = 0;
    float low = 0, high = 0;
  };
  struct Expected {
    Index stride = 1;
    Values values;
    double allowed = 0;
  };
  struct Step {
    Fill input, target;
    std::optional<double> loss, scale;
    double loss_tolerance = 0;
    bool skipped = false;
    std::optional<Expected> output;
    std::map<std::string, Expected> gradients, changes;
  };

  std::string workload, toml;
  WorkloadChoices choices;
  Precision precision = Precision::fp32;
  Mode mode = Mode::train;
  std::optional<OptimizerKind> optimizer;
  ScalerSettings scaler;
  std::map<std::string, Fill> parameters;
  std::vector<Step> steps;
};

// The ways to run the fixture that must all give its values: optimizer forms, a graph, layouts, attention.
std::vector<StepSettings> fixture_settings(const Fixture& fixture);

// The first difference, if any. Throws Unsupported where the backend declines.
std::optional<std::string> replay_fixture(Backend& backend, const Fixture& fixture,
                                          const StepSettings& settings);

}  // namespace ampbench
