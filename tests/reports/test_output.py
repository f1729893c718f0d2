"""The three files and the terminal, as other programs and people read them."""

import csv
import json
import re
import statistics
from html.parser import HTMLParser

import pytest

CASE_FIELDS = {
    *("workload", "size", "batch", "precision", "layout", "autotune", "optimizer", "optimizer_impl", "graph"),
    *("status", "reason", "native", "parameters", "step_ms", "phases", "setup_ms", "autotune_ms"),
    *("peak_bytes", "loss_first", "loss_last", "skipped_steps", "speedup"),
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def csv_rows(program):
    with (program.folder / "out/results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def widest_line(text):
    """The report's path is left whole, so that it can be clicked."""
    return max(len(line) for line in text.splitlines() if not line.startswith("Report: "))


def run_named(ampbench, name):
    text = ampbench("workloads", "--show", "linear").stdout
    named = text.replace('"linear"', json.dumps(name, ensure_ascii=False), 1)
    (ampbench.folder / "named.toml").write_text(named, encoding="utf-8")
    return ampbench.quick_run("named.toml")


@pytest.fixture(scope="module")
def finished(program_at, build):
    program = program_at(build / "bin/ampbench")
    return program, program.quick_run("linear", "mlp", "--precision", "fp32,tf32,fp16,bf16")


def test_json_has_the_promised_fields(finished):
    results = finished[0].results()
    assert (results["format"], results["source"], results["device"]["kind"]) == (1, "measured", "cpu")
    assert results["device"]["name"]
    assert {"ampbench", "onednn"} <= set(results["software"])
    assert all(set(case) >= CASE_FIELDS for case in results["cases"])
    assert all(set(finding) >= {"cause", "evidence", "advice", "ms"} for finding in results["findings"])
    for case in (case for case in results["cases"] if case["status"] == "ok"):
        step = case["step_ms"]
        assert len(step["samples"]) >= 10
        assert 0 < step["low"] <= step["median"] <= step["high"]
        assert step["median"] == pytest.approx(statistics.median(step["samples"]))
        assert case["peak_bytes"] >= 2 * 4 * case["parameters"]  # FP32 weights and their gradients.
        assert case["skipped_steps"] == 0
        for phase in case["phases"].values():
            assert phase["synced_ms"]["low"] <= phase["synced_ms"]["median"] <= phase["synced_ms"]["high"]
            assert all(phase[part] >= 0 for part in ("device_ms", "host_ms", "wait_ms"))
        synced = sum(phase["synced_ms"]["median"] for phase in case["phases"].values())
        assert synced + case["outside_phases_ms"] == pytest.approx(step["median"])


def test_a_speedup_is_the_median_ratio_of_paired_rounds(finished):
    fp32, tf32, *others = finished[0].results()["cases"][:4]
    assert (fp32["speedup"], tf32["speedup"]) == (None, None)
    for case in others:
        ratios = [a / b for a, b in zip(fp32["step_ms"]["samples"], case["step_ms"]["samples"], strict=True)]
        of_steps = fp32["step_ms"]["median"] / case["step_ms"]["median"]
        assert case["speedup"]["median"] in (
            pytest.approx(statistics.median(ratios)),
            pytest.approx(of_steps),
        )
        assert case["speedup"]["low"] <= of_steps <= case["speedup"]["high"]
        assert (case["speedup"]["median"] > 1) == (of_steps > 1)
        assert case["speedup"]["low"] <= case["speedup"]["median"] <= case["speedup"]["high"]
        assert case["speedup"]["baseline"] == "fp32"
        assert case["speedup"]["verdict"] in ("faster", "slower", "same", "unclear")


def test_csv_has_a_row_for_each_case(finished):
    program, _ = finished
    cases = program.results()["cases"]
    assert (program.folder / "out/results.csv").read_bytes().count(b"\r\n") == 1 + len(cases)
    for row, case in zip(csv_rows(program), cases, strict=True):
        assert None not in (*row, *row.values())
        assert all(row[name] == str(case[name]) for name in ("workload", "batch", "precision", "status"))
        if case["status"] != "ok":
            assert (row["step_ms"], row["reason"]) == ("", case["reason"])
            continue
        assert float(row["step_ms"]) == pytest.approx(case["step_ms"]["median"])
        assert float(row["backward_host_ms"]) == pytest.approx(case["phases"]["backward"]["host_ms"])


def test_html_stacks_the_phases_to_scale_and_fetches_nothing(finished):
    program, _ = finished
    page = Page(program.folder / "out/report.html")
    bars = [attributes for tag, attributes in page.elements if tag == "i" and "style" in attributes]
    cases = program.results()["cases"]
    phases = [(name, phase) for case in cases for name, phase in (case["phases"] or {}).items()]
    assert [bar["class"] for bar in bars] == [name for name, _ in phases]
    count = sum(len(case["phases"] or {}) for case in cases if case["workload"] == "linear")
    widths = [float(re.search(r"width:([\d.]+)%", bar["style"])[1]) for bar in bars[:count]]
    times = [phase["synced_ms"]["median"] for _, phase in phases[:count]]
    assert widths == pytest.approx([time * max(widths) / max(times) for time in times], abs=0.002)
    links = [
        attributes[key] for _, attributes in page.elements for key in ("src", "href") if key in attributes
    ]
    assert all(link.startswith(("data:", "#")) for link in links)


def test_results_go_to_stdout_and_progress_to_stderr(finished):
    program, done = finished
    # Where a line breaks depends on the CPU's name and on the times.
    paragraphs = [" ".join(paragraph.split()) for paragraph in done.stdout.split("\n\n")]
    assert paragraphs[0].endswith("This predicts nothing about a GPU.")
    assert any(re.match(r"mlp: [^(]*\d\.\d\dx", paragraph) for paragraph in paragraphs)
    assert done.stdout.endswith(f"Report: {program.folder}/out/report.html\n")
    assert "preparing" in done.stderr
    assert "preparing" not in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_many_axes_fit_100_columns(ampbench):
    axes = "--precision=fp32,torch-default,fp16 --optimizer=sgd,adamw --optimizer-impl=foreach,fused"
    axes += " --data=device,pageable --read-loss=off,on --batch=2,100"
    assert widest_line(ampbench.quick_run("linear", *axes.split()).stdout) <= 100


@pytest.mark.parametrize("name", ["x" * 300, "a long name " * 30, "é" * 150])
def test_a_long_name_fits_100_columns(ampbench, name):
    assert widest_line(run_named(ampbench, name).stdout) <= 100


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ('a,"b"; ü', 'a,"b"; ü'),
        ("<script>alert(1)</script>&amp;", "<script>alert(1)</script>&amp;"),
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("a\nb\x1b[2J", r"a\x0ab\x1b[2J"),
    ],
)
def test_a_name_is_only_ever_text(ampbench, name, cell):
    done = run_named(ampbench, name)
    assert "\x1b" not in done.stdout + done.stderr
    assert {case["workload"] for case in ampbench.results()["cases"]} == {name}
    assert {row["workload"] for row in csv_rows(ampbench)} == {cell}
    page = Page(ampbench.folder / "out/report.html")
    assert cell.removeprefix("'") in page.text
    assert "<script>alert" not in (ampbench.folder / "out/report.html").read_text(encoding="utf-8")
