"""Prints on one line what the given JUnit reports skipped. Exits 1 if that was any of the simulated GPU."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def main(reports: list[Path]) -> int:
    reasons: Counter[str] = Counter()
    simulation_skipped = False
    for report in filter(Path.exists, reports):
        for case in ElementTree.parse(report).iter("testcase"):
            skip = case.find("skipped")
            if skip is None or skip.get("type") == "pytest.xfail":
                continue
            reason = skip.get("message", "")
            if reason == "collection skipped":  # A whole file, whose reason ends the text.
                reason = (skip.text or "").partition("Skipped: ")[2].rstrip("')\"")
            elif reason.startswith("SKIP_"):  # CTest knows only that it skipped.
                reason = case.get("name", "").partition(".")[0]
            if "simulated_gpu" in case.get("classname", "") + case.get("name", ""):
                simulation_skipped = True
                reason = f"the simulated GPU: {reason}"
            reasons[" ".join(reason.split())] += 1
    print("; ".join(f"{count} ({reason})" for reason, count in reasons.most_common()))
    return 1 if simulation_skipped else 0


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
