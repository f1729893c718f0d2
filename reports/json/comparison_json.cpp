#include "reports/json/comparison_json.h"

#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, TimeChange& change) {
  double percent = change.percent();
  field("base_ms", change.before_ms);
  field("new_ms", change.after_ms);
  field("change_percent", percent);
  field("verdict", change.verdict);
}

namespace {

Json change_fields(const Comparison& comparison, const CaseChange& change) {
  Json json{{"name", comparison.name_of_case(change.after)},
            {"base_ms", nullptr},
            {"new_ms", nullptr},
            {"change_percent", nullptr},
            {"verdict", nullptr},
            {"regressed", change.regressed()},
            {"own_change_percent", encode(change.own_percent)},
            {"noise_percent", encode(change.noise_percent)},
            {"doubt", encode(change.doubt)},
            {"base_status", encode(change.before.result->status)},
            {"new_status", encode(change.after.result->status)},
            {"phases", encode(change.phases)}};
  if (change.step) json.update(encode(*change.step));
  if (change.after.run->platform.source != "trace") json.update(encode(change.after.result->spec));
  return json;
}

Json case_names(const Comparison& comparison, const std::vector<Timed>& cases) {
  Json names = Json::array();
  for (const Timed& timed : cases) names.push_back(comparison.name_of_case(timed));
  return names;
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  Json json{{"format", 1},
            {"kind", "comparison"},
            {"source", comparison.after[0].platform.source},
            {"passed", comparison.passes()},
            {"verdict", join(comparison_sentences(comparison), " ")},
            {"threshold_percent", comparison.threshold_percent},
            {"regressions", comparison.regressions()},
            {"unclear", comparison.unclear()},
            {"base_runs", comparison.before.size()},
            {"new_runs", comparison.after.size()},
            {"only_in_base", case_names(comparison, comparison.changes.only_before)},
            {"only_in_new", case_names(comparison, comparison.changes.only_after)},
            {"warnings", comparison.warnings},
            {"cases", Json::array()}};
  for (const CaseChange& change : comparison.changes.shared)
    json["cases"].push_back(change_fields(comparison, change));
  return json_text(json, 1) + "\n";
}

}  // namespace ampbench
