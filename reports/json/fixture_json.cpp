#include "reports/json/fixture_json.h"

#include "harness/core/files.h"
#include "harness/core/json_codec.h"

namespace ampbench {

void fields(Codec& field, Fixture::Fill& fill) {
  field("key", fill.key);
  field("low", fill.low);
  field("high", fill.high);
}

void fields(Codec& field, Fixture::Expected& expected) {
  field("stride", expected.stride);
  field("values", expected.values);
  field("allowed", expected.allowed);
}

void fields(Codec& field, ScalerSettings& scaler) {
  field("initial", scaler.initial);
  field("interval", scaler.interval);
}

void fields(Codec& field, Fixture::Step& step) {
  field("input", step.input);
  field("target", step.target);
  field("loss", step.loss);
  field("loss_tolerance", step.loss_tolerance);
  field("scale", step.scale);
  field("skipped", step.skipped);
  field("output", step.output);
  field("gradients", step.gradients);
  field("changes", step.changes);
}

void fields(Codec& field, Fixture& fixture) {
  field("workload", fixture.workload);
  field("toml", fixture.toml);
  field("size", fixture.choices.size);
  field("set", fixture.choices.overrides);
  field("precision", fixture.precision);
  field("mode", fixture.mode);
  field("optimizer", fixture.optimizer);
  field("scaler", fixture.scaler);
  field("parameters", fixture.parameters);
  field("steps", fixture.steps);
}

Fixture read_fixture(const std::filesystem::path& path) {
  Fixture fixture;
  try {
    decode(Json::parse(read_file(path, 16 << 20)), fixture);
  } catch (const Json::exception& error) {
    throw InputError("{} is not a fixture: {}; tools/make-fixtures writes them", path.string(), error.what());
  }
  if (fixture.steps.empty())
    throw InputError("{} has no steps; tools/make-fixtures writes fixtures", path.string());
  return fixture;
}

}  // namespace ampbench
