"""The measurements as one weighted least-squares problem in the constants' logarithms."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import networks
from .operations import published_operations
from .runs import Run, hashed, published_runs
from .shipped import FIGURES, Model, priors

# Cards that share a chip, or are cut from one design, are held out together.
SIBLINGS = (
    "P100-PCIE P4 TITAN-Xp",
    "V100-PCIE V100-SXM V100-SXM-32GB",
    "T4",
    "RTX2080Ti TITAN-RTX",
    "A100-PCIE-40GB A100-PCIE-80GB A100-SXM-40GB A100-SXM-80GB",
    "RTX3090 A10 A40",
    "L4 L40S RTX4060Ti",
    "H100-SXM H200",
    "B200 GB200 GB300",
    "RTX5090 RTXPRO6000-MaxQ RTXPRO6000-Server",
)
FAMILY_FOLDS = 5
# One source times the copy of its input from pageable memory too. A usual rate, in bytes for each ms.
PAGEABLE_RATE = 8e6
# A residual beyond this counts by its size and not its square, so that a cliff does not bend the fit.
ROBUST_SCALE = 0.08
# Each machine has a CPU, a cooler and libraries of its own. The fit gives it two factors for them, so that
# they do not bend the constants. No forecast uses them.
CPU_SPREAD, GPU_SPREAD = 0.15, 0.04
# The runs with the newest libraries and the most kinds of model say most about what users will see.
SOURCE_WEIGHTS = {"timm": 2.5}
PAIR_WEIGHT = 2  # A speed-up is what users decide by.


Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass
class Times:
    """In milliseconds, one for each row."""

    step: Floats
    gpu: Floats
    cpu: Floats
    lower_bound: Floats
    risks_cpu_bound: Flags


@dataclass(frozen=True)
class Pair:
    """Two rows whose ratio users care about: a precision's speed-up, or a layout's."""

    before: int
    after: int
    kind: str


def pairs_of(runs: list[Run]) -> list[Pair]:
    groups: dict[object, list[int]] = defaultdict(list)
    for row, run in enumerate(runs):
        # NVIDIA trains at the largest batch that fits each precision.
        batch = 0 if run.source == "nvidia_dle" and run.recording.mode == "train" else run.batch
        groups[
            run.source, run.gpu, run.recording.model, run.recording.size, run.recording.mode, batch
        ].append(row)
    pairs = []
    for rows in groups.values():
        wide = [row for row in rows if runs[row].recording.precision == "fp32"]
        narrow = sorted(set(rows) - set(wide), key=lambda row: runs[row].recording.layout != "contiguous")
        if wide and narrow:
            pairs.append(Pair(wide[0], narrow[0], "precision"))
        elif len({runs[row].recording.layout for row in narrow}) == 2:
            pairs.append(Pair(narrow[0], narrow[-1], "layout"))
    return pairs


class Problem:
    """Its rows are the runs and then the single operations. Its terms are the rows and then the pairs."""

    def __init__(self, folder: Path, cache: Path, reserved: int) -> None:
        self.model = Model()
        self.runs: list[Run] = []
        self.unbuilt: set[str] = set()
        self.machines: dict[tuple[str, str], int] = {}
        for run in published_runs(folder, reserved):
            if step := networks.step_of(run.recording, run.batch, cache):
                machine = self.machines.setdefault((run.source, run.gpu), len(self.machines))
                # None of the sources that time no optimizer scales its loss, and timm's benchmark does not.
                self.model.add(
                    step if run.source == "nvidia_dle" else step | {"gradient_elements": 0},
                    run.gpu,
                    run.precision,
                    run.clock_share,
                    machine,
                )
                self.runs.append(run)
            else:
                self.unbuilt.add(run.recording.model)
        self.operations = published_operations(folder, most_in_group=120)
        for operation in self.operations:
            self.model.add({"calls": [operation.call]}, operation.gpu, "fp32")  # Its tensors have its type.
        self.pairs = pairs_of(self.runs)
        self.before, self.after = np.array([(pair.before, pair.after) for pair in self.pairs]).T
        self.measured = np.array(
            [run.ms for run in self.runs] + [operation.ms for operation in self.operations]
        )
        self.copy_ms = np.array(
            [
                run.batch
                * 3
                * run.recording.size**2
                * (2 if run.recording.precision == "half" else 4)
                / PAGEABLE_RATE
                * (run.source == "gpu_benchmark")
                for run in self.runs
            ]
        )
        gpus = [run.gpu for run in self.runs] + [operation.gpu for operation in self.operations]
        self.siblings = np.array(
            [next(i for i, names in enumerate(SIBLINGS) if gpu in names.split()) for gpu in gpus]
        )
        self.family_fold = np.array(
            [hashed(run.family) % FAMILY_FOLDS for run in self.runs] + [-1] * len(self.operations)
        )
        self.reserved = np.array([run.reserved for run in self.runs] + [False] * len(self.operations))
        self.names = list(priors())
        self.start, self.spread = np.array(list(priors().values())).T
        self.weights = self._weights()
        machines = np.array(
            [self.machines[run.source, run.gpu] for run in self.runs] + [-1] * len(self.operations)
        )
        self.on_machine = machines[:, None] == np.arange(len(self.machines))
        spreads = [self.spread, *(np.full(len(self.machines), spread) for spread in (CPU_SPREAD, GPU_SPREAD))]
        self.stiffness = (0.25 / np.concatenate(spreads)) ** 2

    def _weights(self) -> Floats:
        """A source's rows on one GPU share their quirks, so they count as the root of their number."""
        sizes = Counter((run.source, run.gpu) for run in self.runs if not run.reserved)
        steps = np.array(
            [8 * SOURCE_WEIGHTS.get(run.source, 1) / np.sqrt(sizes[run.source, run.gpu]) for run in self.runs]
        )
        return np.concatenate([steps, np.full(len(self.operations), 0.12), PAIR_WEIGHT * steps[self.before]])

    def constants(self, logs: Floats) -> dict[str, float]:
        return dict(zip(self.names, (self.start * np.exp(logs[: len(self.names)])).tolist(), strict=True))

    def times(self, constants: dict[str, Any] | None = None) -> Times:
        step, gpu, cpu, lower_bound, at_risk = (
            np.asarray(self.model.figures(constants)).reshape(-1, FIGURES).T
        )
        return Times(step, gpu, cpu, lower_bound, at_risk > 0)

    def forecast(self, times: Times) -> Floats:
        return np.concatenate([times.step[: len(self.runs)] + self.copy_ms, times.gpu[len(self.runs) :]])

    def residuals(self, logs: Floats) -> Floats:
        """`logs` has the constants, then each machine's CPU factor, then each one's overall factor."""
        cpu_logs, machine_logs = np.split(logs[len(self.names) :], 2)
        times = self.times({**self.constants(logs), "cpu_costs": np.exp(cpu_logs).tolist()})
        return self._with_pairs(np.log(self.forecast(times) / self.measured) + self.on_machine @ machine_logs)

    def _with_pairs(self, errors: Floats) -> Floats:
        return np.concatenate([errors, errors[self.before] - errors[self.after]])

    def slopes(self, logs: Floats) -> Floats:
        here, nudge = self.residuals(logs), 0.01
        units = np.eye(len(logs))
        constants = [
            (self.residuals(logs + nudge * unit) - here) / nudge for unit in units[: len(self.names)]
        ]
        # No two machines share a row, so one nudge serves them all.
        all_cpus = units[len(self.names) : -len(self.machines)].sum(axis=0)
        cpus = (
            (self.residuals(logs + nudge * all_cpus) - here)[: len(self.measured), None]
            / nudge
            * self.on_machine
        )
        return np.column_stack([*constants, self._with_pairs(cpus), self._with_pairs(self.on_machine * 1.0)])

    def improved(self, logs: Floats, slopes: Floats, used: Flags, steps: int) -> Floats:
        """Gauss-Newton steps on the `used` rows alone."""
        weights = self.weights * np.concatenate([used, used[self.before] & used[self.after]])
        for _ in range(steps):
            residuals = self.residuals(logs)
            weighted = slopes.T * (weights / np.hypot(1, residuals / ROBUST_SCALE))
            change = np.linalg.solve(
                weighted @ slopes + np.diag(self.stiffness), -(weighted @ residuals + self.stiffness * logs)
            )
            logs = logs + np.clip(change, -0.3, 0.3)
        return logs

    def fit(self, rounds: int) -> tuple[Floats, Floats]:
        logs: Floats = np.zeros(len(self.stiffness))
        for _ in range(rounds):
            slopes = self.slopes(logs)
            logs = self.improved(logs, slopes, ~self.reserved, steps=3)
        return logs, slopes

    def held_out(self, slopes: Floats) -> tuple[Floats, Flags]:
        """Each row's forecast from a fit that starts afresh, without its GPU's siblings or its family.

        The full fit's slopes only steer the steps. They hold no measurement.
        """
        forecast, at_risk = np.zeros(len(self.measured)), np.zeros(len(self.measured), dtype=bool)
        for group, fold in sorted(set(zip(self.siblings.tolist(), self.family_fold.tolist(), strict=True))):
            same_family = (self.family_fold == fold) & (fold >= 0)
            logs = self.improved(
                np.zeros(len(self.stiffness)),
                slopes,
                (self.siblings != group) & ~same_family & ~self.reserved,
                steps=6,
            )
            times = self.times(self.constants(logs))
            rows = (self.siblings == group) & (self.family_fold == fold)
            forecast[rows], at_risk[rows] = self.forecast(times)[rows], times.risks_cpu_bound[rows]
        return forecast, at_risk
