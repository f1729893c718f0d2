"""The report in a real browser."""

import html
import json
import re
import shutil
import subprocess

import pytest

# Runs after the page's own script, and leaves what it saw in the title.
PROBE = """<script>
const box = document.querySelector("#cases");
const column = (name) => [...box.querySelectorAll("th")].find((th) => th.textContent === name);
const shown = () => [...box.querySelectorAll("tbody tr")];
const cells = (name) => shown().map((row) => row.cells[column(name).cellIndex].textContent);
const seen = { names: cells("workload"), count: box.querySelector("output").textContent };
column("step ms").click();
seen.rising = cells("step ms");
column("step ms").click();
seen.falling = cells("step ms");
box.querySelector("input").value = "BF16 nhwc";
box.querySelector("input").dispatchEvent(new Event("input"));
seen.filtered = cells("case");
seen.overflows = document.documentElement.scrollWidth > innerWidth;
addEventListener("load", () => {
  document.title = JSON.stringify({ ...seen, requests: performance.getEntriesByType("resource").length });
});
</script>"""


@pytest.fixture
def browse(ampbench):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not installed")

    def open_report(*files):
        ampbench("report", *files, "--out", "out")
        text = (ampbench.folder / "out/report.html").read_text()
        assert not re.search(r"https?:|\bsrc=|@import|url\(", text)
        (ampbench.folder / "probed.html").write_text(text + PROBE)
        flags = (
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--enable-logging=stderr",
            "--window-size=500,900",
        )
        offline = "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"
        command = [
            chromium,
            *flags,
            *offline,
            f"--user-data-dir={ampbench.folder}/profile",
            "--dump-dom",
            (ampbench.folder / "probed.html").as_uri(),
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True)
        assert ":CONSOLE" not in done.stderr
        return json.loads(html.unescape(re.search("<title>(.*?)</title>", done.stdout)[1]))

    return open_report


def test_sorting_and_filtering_work_and_a_name_stays_text(browse, saved):
    name = "<script>console.error(1)</script><img onerror=1>"
    seen = browse(saved("a.json", lambda results: [case.update(workload=name) for case in results["cases"]]))
    assert set(seen["names"]) == {name}
    assert (seen["requests"], seen["overflows"]) == (0, False)
    times = sorted(float(cell) for cell in seen["rising"] if cell)
    assert len(set(times)) > 1
    assert [float(cell) for cell in seen["rising"][: len(times)]] == times
    assert [float(cell) for cell in seen["falling"][: len(times)]] == times[::-1]
    assert seen["filtered"] and all(cell.startswith("bf16") and "nhwc" in cell for cell in seen["filtered"])


def test_ten_thousand_cases_are_all_there_to_sort(browse, saved):
    def edit(results):
        plain = [case | {"layers": [], "convolutions": []} for case in results["cases"] if case["step_ms"]]
        results["cases"] = [
            plain[i % len(plain)] | {"workload": f"w{i // 100}", "batch": i % 100 + 1} for i in range(10_000)
        ]

    assert browse(saved("many.json", edit))["count"].startswith("300 of 10000")


@pytest.mark.parametrize("precision", ["as-is", "fp32", "tf32", "torch-default", "fp16", "bf16", "fp8"])
def test_each_precisions_bar_has_a_colour(repo, precision) -> None:
    style = (repo / "reports/html/report.css").read_text()
    assert re.search(rf"\.{precision}(, [^{{]*)? {{ --colour: #", style)
