"""Held-out errors, the intervals that come from them, and both as the manual's tables."""

from dataclasses import dataclass

import numpy as np

from .problem import Flags, Floats, Problem

SMALL_GAIN = 1.15
# A card's errors lean one way together, so it takes more than 90% of the others' to cover 90% of its own.
BAND = (0.03, 0.97)


@dataclass
class Outcomes:
    """Measurements beside their held-out forecasts."""

    measured: Floats
    forecast: Floats
    at_risk: Flags  # Of being CPU-bound, by the forecast alone.
    siblings: Floats
    reserved: Flags

    def band(self, rows: Flags) -> tuple[float, float]:
        low, high = np.quantile((self.measured / self.forecast)[rows & ~self.reserved], BAND)
        return float(low), float(high)

    def covered(self) -> Flags:
        """By an interval that comes from the other GPUs' errors."""
        inside = np.zeros(len(self.measured), dtype=bool)
        ratios = self.measured / self.forecast
        for group in set(self.siblings.tolist()):
            for risk in (self.at_risk, ~self.at_risk):
                low, high = self.band(risk & (self.siblings != group))
                inside |= risk & (self.siblings == group) & (ratios >= low) & (ratios <= high)
        return inside

    def line(self, title: str, rows: Flags, covered: Flags | None = None) -> str:
        errors = (self.forecast / self.measured - 1)[rows]
        median, far = np.quantile(np.abs(errors), [0.5, 0.9])
        coverage = f"{covered[rows].mean():.0%}" if covered is not None else ""
        return (
            f"| {title} | {rows.sum():,} | {median:.1%} | {far:.1%} | {np.median(errors):+.1%} | {coverage} |"
        )


class Scores:
    def __init__(self, problem: Problem, forecast: Floats, at_risk: Flags) -> None:
        self.problem, self.count = problem, len(problem.runs)
        self.rows = Outcomes(problem.measured, forecast, at_risk, problem.siblings, problem.reserved)
        self.steps = Outcomes(*(column[: self.count] for column in vars(self.rows).values()))
        self.speedups, self.layouts = self._ratios("precision"), self._ratios("layout")

    def _ratios(self, kind: str) -> Outcomes:
        """In samples a second, since some pairs differ in batch."""
        chosen = [pair.kind == kind for pair in self.problem.pairs]
        before, after = self.problem.before[chosen], self.problem.after[chosen]
        batch, steps = np.array([run.batch for run in self.problem.runs]), self.steps
        measured, forecast = (
            (ms / batch)[before] / (ms / batch)[after] for ms in (steps.measured, steps.forecast)
        )
        return Outcomes(
            measured,
            forecast,
            steps.at_risk[before] | steps.at_risk[after],
            steps.siblings[before],
            steps.reserved[before],
        )

    def intervals(self) -> dict[str, float]:
        bands = {}
        for name, outcomes in (("step", self.steps), ("speedup", self.speedups)):
            bands[f"{name}_low"], bands[f"{name}_high"] = outcomes.band(~outcomes.at_risk)
            bands[f"cpu_{name}_low"], bands[f"cpu_{name}_high"] = outcomes.band(outcomes.at_risk)
        return bands

    def tables(self) -> str:
        steps, speedups, count = self.steps, self.speedups, self.count
        bound = ~steps.at_risk & ~steps.reserved
        lower_bounds = Outcomes(**vars(steps) | {"forecast": self.problem.times().lower_bound[:count]})
        lines = [
            "| Held out | Cases | Median error | 90th percentile | Bias | Inside the interval |",
            "|---" * 6 + "|",
            steps.line("A GPU-bound step", bound, steps.covered()),
            lower_bounds.line("The same, by the lower bound", bound),
            steps.line("A step at risk of being CPU-bound", steps.at_risk & ~steps.reserved, steps.covered()),
            speedups.line("The 16-bit speed-up, GPU-bound", ~speedups.at_risk, speedups.covered()),
            speedups.line(
                "The 16-bit speed-up, at risk of being CPU-bound", speedups.at_risk, speedups.covered()
            ),
            self.layouts.line("Channels-last's speed-up", ~self.layouts.reserved),
        ]
        if steps.reserved.any():
            lines.append(
                steps.line(
                    "A GPU-bound step of a reserved model", ~steps.at_risk & steps.reserved, steps.covered()
                )
            )
        kinds = np.array([""] * count + [operation.kind for operation in self.problem.operations])
        lines += [self.rows.line(f"One {kind}", kinds == kind) for kind in sorted(set(kinds[count:]))]
        gpus = np.array([run.gpu for run in self.problem.runs])
        lines += [
            "",
            "| GPU-bound steps on | Cases | Median error | 90th percentile | Bias | Inside the interval |",
            lines[1],
        ]
        lines += [steps.line(gpu, bound & (gpus == gpu), steps.covered()) for gpu in sorted(set(gpus[bound]))]
        return "\n".join([*lines, "", self._small_gains()])

    def _small_gains(self) -> str:
        speedups = self.speedups
        small, said_small = speedups.measured < SMALL_GAIN, speedups.forecast < SMALL_GAIN
        lows = np.where(
            speedups.at_risk, speedups.band(speedups.at_risk)[0], speedups.band(~speedups.at_risk)[0]
        )
        return (
            f"Of {small.sum()} measured speed-ups under {SMALL_GAIN}x, "
            f"{said_small[small].mean():.0%} were forecast under it, and "
            f"{(speedups.forecast * lows < SMALL_GAIN)[small].mean():.0%} had an interval that reaches "
            "under it. "
            f"Of the {(~small).sum()} above it, {said_small[~small].mean():.0%} were forecast under it."
        )

    def worst(self, constants: dict[str, float], count: int) -> str:
        """For whoever improves the model's form."""
        ratios = np.where(
            self.steps.at_risk | self.steps.reserved, 1, self.steps.forecast / self.steps.measured
        )
        lines = []
        for row in np.argsort(-np.abs(np.log(ratios)))[:count]:
            run = self.problem.runs[row]
            longest = max(self.problem.model.parts(int(row), constants), key=lambda part: part[1])[0]
            lines.append(
                f"{ratios[row]:.2f}x of {run.ms} ms: {run.gpu}, {run.recording}, "
                f"batch {run.batch}; longest: {longest}"
            )
        return "\n".join(lines)
