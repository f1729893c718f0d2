"""The report's pages, as text and in a real browser."""

import html
import json
import re
import shutil

import pytest
from browser import Browser
from made_traces import ADD, FLOAT_GEMM, healthy

HOSTILE = "<script>console.error(1)</script><img onerror=1>\"'"
LONG_KERNEL = f"void kernel<{'LongArgument, ' * 40}{HOSTILE}>"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not installed")
    browser = Browser(chromium, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(ampbench):
    """Runs a command, and gives the path of its page."""

    def write(*arguments):
        ampbench(*arguments, "--out", "out", "--overwrite")
        path = ampbench.folder / "out/report.html"
        assert not re.search(r"https?:|\bsrc=|@import|url\(", path.read_text())
        return path

    return write


@pytest.fixture
def explained(ampbench, page):
    def write(*traces):
        for i, trace in enumerate(traces):
            (ampbench.folder / f"{i}.json").write_text(json.dumps(trace.kineto()))
        return page("explain", *(f"{i}.json" for i in range(len(traces))))

    return write


def heading(path):
    return html.unescape(re.search("<title>(.*?)</title>", path.read_text())[1])


def waterfall(path):
    """The first one's labels and figures."""
    chart = path.read_text().split("<div class=waterfall>")[1].split("axis-title")[0]
    rows = re.findall(r"<span>(.*?)</span>.*<span class=figure>(.*?) ms", chart)
    return [(label, float(figure.replace("\N{MINUS SIGN}", "-"))) for label, figure in rows]


def with_verdict(verdict, device="Card"):
    def edit(results):
        results["device"].update(kind="cuda", name=device)
        for case in results["cases"]:
            if case["speedup"]:
                case["speedup"].update(median=1.5, low=0.9, high=2, verdict=verdict)

    return edit


@pytest.mark.parametrize(
    ("verdict", "answer"),
    [
        ("faster", "is 1.50x as fast as fp32"),
        ("unclear", "No clear gain over fp32"),
        ("slower", "No other precision is faster than fp32"),
    ],
)
def test_the_heading_claims_what_the_verdict_does(page, saved, verdict, answer):
    title = heading(page("report", saved("a.json", with_verdict(verdict))))
    assert title.startswith("small-net on Card: ") and title.endswith(answer)


def test_the_heading_says_what_was_not_measured_on_a_gpu(page, saved):
    assert " on a CPU " in heading(page("report", saved("a.json")))
    assert ": Forecast: " in heading(page("plan", "mlp", "--gpu=T4"))
    title = heading(page("report", saved("a.json", lambda results: results.update(source="simulated"))))
    assert "simulated" in title and "fast" not in title


def test_two_runs_get_an_overview_and_a_waterfall_that_adds_up(page, saved):
    def slower_backward(results):
        with_verdict("unclear", "Other")(results)
        for case in results["cases"]:
            if case["step_ms"]:
                for stat in case["step_ms"], case["phases"]["backward"]["synced_ms"]:
                    stat.update({key: stat[key] + 5 for key in ("median", "low", "high")})

    path = page("report", saved("a.json", with_verdict("faster")), saved("b.json", slower_backward))
    assert "A clear gain in 1 of 2 runs" in heading(path) and "at a glance" in path.read_text()
    (_, first), change, (_, last) = waterfall(path)
    assert change == ("backward", 5) and last == pytest.approx(first + 5, rel=0.01)


def test_runs_on_one_device_are_named_after_their_folders(ampbench, page, saved):
    for folder in ("before", "<i>after", "again/before"):
        (ampbench.folder / folder).mkdir(parents=True)
        saved(f"{folder}/results.json", with_verdict("faster"))
    text = page("report", "before", "<i>after").read_text()
    assert "<i>after" not in text
    assert "Card (before)" in text and "Card (<i>after)" in html.unescape(text)
    assert "Card #2" in page("report", "before", "again/before").read_text()


def test_a_roof_is_published_or_else_says_that_it_is_not(page, saved):
    def on_a_t4(results):
        card = {"name": "Tesla T4", "compute_capability": "7.5", "processors": 40, "memory_bytes": 15 << 30}
        results["device"].update(card, kind="cuda")

    assert "best rates seen in this run" in page("report", saved("a.json")).read_text()
    text = page("report", saved("a.json", on_a_t4)).read_text()
    assert "published peaks of the Tesla T4" in text and "fp16: up to 65.0 TFLOP/s" in text


def test_a_programs_own_phases_get_our_colours_and_stay_text(ampbench, page, build, program_at):
    program = program_at(build / "tests/own_phases")
    program("--device=cpu", "--side=8", "--budget=0", "--out=out")
    text = (program.folder / "out/results.json").read_text()
    renamed = text.replace('"fill"', json.dumps(HOSTILE)).replace('"sum"', '"bf16"')
    (ampbench.folder / "own.json").write_text(renamed)
    text = page("report", "own.json").read_text()
    assert set(re.findall('<i class="([^"]*)" style', text)) == {"own-0", "own-1"}
    assert "<img" not in text and HOSTILE in html.unescape(text)


def test_accuracy_names_the_layers_on_its_axes(page):
    path = page("accuracy", "gpt2", "--device=cpu", "--size=tiny", "--precision=bf16")
    assert heading(path).endswith(": Safe with random weights: bf16")
    assert re.findall('<text class="name[^>]*>(.*?)<', path.read_text()).count("layer.0.attn.qkv") == 2


def test_a_long_step_keeps_its_time_in_a_bounded_number_of_spans(explained):
    trace = healthy(steps=1, after=lambda trace: [trace.launch(ADD, 7) for _ in range(6000)])
    lane = explained(trace).read_text().split('aria-label="GPU"')[1].split("</svg>")[0]
    spans = re.findall(r"width=([\d.]+) height=1(?: data-count=(\d+))?", lane)
    assert len(spans) <= 4000 and sum(int(count or 1) for _, count in spans) == 6010
    assert sum(float(width) for width, _ in spans) == pytest.approx(51.1, rel=0.01)


def test_a_trace_can_be_given_its_models_name(page, repo):
    path = page("explain", repo / "tests/harness/timeline/cases/mlp-bf16.json.gz", "--name=<b>bird")
    assert heading(path).startswith("<b>bird on a CPU") and "<b>bird" not in path.read_text()


def test_a_trace_with_no_gpu_shows_its_operations(page, repo):
    path = page("explain", repo / "tests/harness/timeline/cases/mlp-bf16.json.gz")
    assert "on a CPU" in heading(path) and "<title>aten::linear</title>" in path.read_text()


def test_sorting_and_filtering_work_and_a_name_stays_text(browser, page, saved):
    def rename(results):
        for case in results["cases"]:
            case["workload"] = HOSTILE

    browser.open(page("report", saved("a.json", rename)), width=390)
    browser("""window.column = (name) => all("#cases th").find((th) => th.textContent === name);
        window.cells = (name) =>
          all("#cases tbody tr").map((row) => row.cells[column(name).cellIndex].textContent)""")
    assert set(browser("cells('workload')")) == {HOSTILE}
    assert HOSTILE in browser("all('h1')[0].textContent")
    rising, falling = (browser("column('step ms').click(); cells('step ms')") for _ in range(2))
    times = sorted(float(cell) for cell in rising if cell)
    assert len(set(times)) > 1
    assert [float(cell) for cell in rising[: len(times)]] == times
    assert [float(cell) for cell in falling[: len(times)]] == times[::-1]
    filtered = browser("""const input = all("#cases input")[0];
        input.value = "BF16 nhwc"; input.dispatchEvent(new Event("input")); cells("case")""")
    assert filtered and all(cell.startswith("bf16") and "nhwc" in cell for cell in filtered)
    assert browser("performance.getEntriesByType('resource').length") == 0
    assert browser("document.documentElement.scrollWidth <= innerWidth")
    assert not browser.complaints()


def test_ten_thousand_cases_are_all_there_to_sort(browser, page, saved):
    def edit(results):
        plain = [case | {"layers": [], "convolutions": []} for case in results["cases"] if case["step_ms"]]
        results["cases"] = [
            plain[i % len(plain)] | {"workload": f"w{i // 100}", "batch": i % 100 + 1} for i in range(10_000)
        ]

    browser.open(page("report", saved("many.json", edit)))
    assert browser("all('#cases output')[0].textContent").startswith("300 of 10000")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_precision_and_phase_has_a_colour_of_its_own(browser, page, saved, scheme):
    names = ["as-is", "fp32", "tf32", "torch-default", "fp16", "bf16", "fp8", "untyped", "saving", "cost"]
    names += ["input", "forward", "backward", "scaler", "clip", "optimizer", "loss_read"]
    browser.open(page("report", saved("a.json")))
    browser.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
    colours = browser(f"""const swatch = all("i")[0];
        {names}.map((name) => (swatch.className = name) && getComputedStyle(swatch).backgroundColor)""")
    assert len({*colours, "rgba(0, 0, 0, 0)"}) == len(names) + 1


def test_two_timelines_share_a_scale_zoom_together_and_name_a_kernel_whole(browser, explained):
    def long_name(trace):
        trace.launch(LONG_KERNEL, 2000)

    slow = healthy(gemm=FLOAT_GEMM, gemm_us=3000, dtype="float", after=long_name)
    path = explained(slow, healthy(after=long_name))
    assert [ms for _, ms in waterfall(path)] == pytest.approx([29.1, -18, 11.1], abs=0.05)
    browser.open(path)

    def view():
        (shared,) = set(browser("all('.sketch').map((svg) => svg.getAttribute('viewBox'))"))
        assert len(set(browser("all('.timeline .rules').map((rules) => rules.innerHTML)"))) == 1
        return [float(number) for number in shared.split()[::2]]

    _, whole = view()
    browser("all('rect').findLast((rect) => rect.getAttribute('width') === '2.0000').id = 'long'")
    browser.point_at(browser.place("#long"))
    assert LONG_KERNEL in browser("all('.tip:not([hidden])')[0].textContent")
    browser.drag(browser.place(".track", 0.25), browser.place(".track", 0.5))
    assert view() == pytest.approx([whole / 4, whole / 4], rel=0.02)
    browser.click(browser.place("[aria-label='Zoom in']"))
    assert view() == pytest.approx([5 * whole / 16, whole / 8], rel=0.02)
    browser.click(browser.place("[aria-label='Reset the zoom']"))
    assert view() == pytest.approx([0, whole])
    assert not browser.complaints()


@pytest.mark.parametrize("framed", [False, True])
def test_code_is_copied_from_a_file_and_from_a_notebooks_frame(browser, explained, framed):
    # Each has other code, so that the clipboard cannot already hold the answer.
    slow = {"gemm_us": 1, "after": lambda trace: trace.call("cudaEventQuery", 5000)}
    path = explained(healthy(**slow) if framed else healthy(gemm=FLOAT_GEMM, dtype="float"))
    text = path.read_text()
    browser.open(path)
    code = browser("all('.code code')[0].textContent")
    button = browser.place(".code button")
    if framed:
        # The frame cannot be looked into, so the button goes where it can be found.
        text += """<script>
            document.querySelector(".code button").style = "position: fixed; top: 0; left: 0; margin: 0"
        </script>"""
        path.write_text(f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(text)}"></iframe>')
        browser.open(path)
        browser.place("iframe")
        button = {"x": 30, "y": 20}
    browser.click(button)
    browser("document.body.append(document.createElement('textarea'))")
    assert browser.paste_into("textarea") == code
