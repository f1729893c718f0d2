"""The published runs of whole models, and what each of them was."""

import csv
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .networks import TRANSFORMERS, Recording

RESNETS = re.compile(r"res(2?ne[tx])|^dla")
# The SM clock behind each published peak, for the runs whose clock was locked.
PEAK_MHZ = {"A10": 1695, "A100-PCIE-40GB": 1410, "H100-SXM": 1830}


@dataclass(frozen=True)
class Run:
    gpu: str
    recording: Recording
    precision: str  # As `plan` names it.
    batch: int
    ms: float
    source: str
    clock_share: float = 0  # 0 unless the clock was locked.
    reserved: bool = False  # Never fitted on, nor looked at while the form was chosen.

    @property
    def family(self) -> str:
        name = self.recording.model
        if RESNETS.search(name):
            return "resnet"
        if re.search("efficientnet|mnas|mobilenet|tinynet|mixnet|fbnet|lcnet|hardcorenas", name):
            return "mobilenet"
        if re.match("vit_|deit|beit|flexivit|eva", name):
            return "vit"
        return (
            "gpt"
            if re.match("gpt|opt|qwen", name)
            else re.split(r"[\d_]", name.removeprefix("tf_"))[0].rstrip("v")
        )


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def hashed(text: str) -> int:
    return zlib.crc32(text.encode())


def run_of(row: dict[str, str]) -> Run:
    name, source, precision = row["model"], row["source"], row["precision"]
    library = "timm-unfused" if "pt112" in row["software"] else "timm"
    if name in TRANSFORMERS and source != "timm":
        library = "transformers"
    elif source == "gpu_benchmark":
        library = "torchvision"
    name, size = (
        ("mobilevit_s", 256) if name == "mobilevit_small" else (name, int(row["resolution_or_seq"] or 224))
    )
    form = "autocast" if precision.startswith("amp") else "half" if precision.endswith("16") else "fp32"
    mode = "backward" if row["mode"] == "fwd_bwd" else row["mode"]
    # Only NVIDIA's containers turned TF32 on for matmuls too.
    precision = (
        "torch-default" if precision == "tf32" and source != "nvidia_dle" else precision.removeprefix("amp_")
    )
    layout = "channels_last" if row["layout"] == "nhwc" else "contiguous"
    clock_share = float(row["locked_mhz"]) / PEAK_MHZ[row["gpu"]] if row["locked_mhz"] else 0
    recording = Recording(library, name, size, mode, form, layout)
    return Run(
        row["gpu"], recording, precision, int(row["batch"]), float(row["step_ms"]), source, clock_share
    )


def published_runs(folder: Path, reserved: int) -> list[Run]:
    """Every eager run outside timm's tables. From those, which hold 1,400 models, a sample of each family.

    `reserved` more of timm's models, drawn at random, stay outside every fit.
    """
    rows = read_rows(folder / "models.csv")
    runs = [
        run_of(row)
        for row in rows
        if "compile" not in row["software"] and not row["model"].startswith("switch")
    ]
    by_model: dict[tuple[str, int], list[Run]] = defaultdict(list)
    for run in runs:
        if run.source == "timm":
            by_model[run.recording.model, run.recording.size].append(run)
    families: dict[str, list[list[Run]]] = defaultdict(list)
    for key in sorted(
        by_model, key=lambda key: (key != ("resnet50", 224), -len(by_model[key]), hashed(str(key)))
    ):
        families[by_model[key][0].family].append(by_model[key])
    chosen = [
        model for models in families.values() if len(models) >= 4 for model in models[: 1 + len(models) // 30]
    ]
    used = {run.recording.model for model in chosen for run in model} | {
        run.recording.model for run in runs if run.source != "timm"
    }
    rest = sorted((key for key in by_model if key[0] not in used), key=lambda key: hashed(f"reserved {key}"))[
        :reserved
    ]
    runs = [run for run in runs if run.source != "timm"] + [run for model in chosen for run in model]
    runs += [Run(**vars(run) | {"reserved": True}) for key in rest for run in by_model[key]]
    return sorted(runs, key=lambda run: (run.recording.model, run.recording.library, run.recording.mode))
