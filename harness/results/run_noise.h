// How far two sets of runs differ in one case's time, and how far they could by chance. Rounds within a
// process are too much alike to tell, so the unit here is a worker. docs/method.md has the model.
#pragma once

#include "harness/results/results.h"

namespace ampbench {

// One case, in one run.
struct Timed {
  const Results* run;
  const CaseResult* result;
};

// Of the logarithm of the step's time, from before to after.
struct Shift {
  double all = 0;
  double machine = 0;  // The part that the yardsticks account for.
  double standard_error = 0, degrees_of_freedom = 0;
  bool from_few_workers = false;  // Then the noise between runs is assumed, and not measured.

  // What is left for the code. With few workers, the yardsticks may only take away from a change.
  [[nodiscard]] double own() const;
  // What own() exceeds by chance, in one direction, with that risk.
  [[nodiscard]] double margin(double risk) const;
};

// Where the machines themselves are what is compared, their yardsticks excuse nothing.
enum class Yardsticks { account_for_the_machine, are_ignored };

// Each case must have a timing.
Shift shift_between(const std::vector<Timed>& before, const std::vector<Timed>& after, Yardsticks yardsticks);

// The value that Student's t exceeds with that chance.
double student_quantile(double chance, int degrees_of_freedom);

}  // namespace ampbench
