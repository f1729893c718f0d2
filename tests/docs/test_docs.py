"""Runs each command that the docs show and that needs no GPU, and follows each link."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from arrays import npy, safetensors

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# At the tiny size, since the commands' meaning is under test and not their figures.
SHORTER = {"run": ["--size=tiny", "--budget=0"], "accuracy": ["--size=tiny"], "selftest": ["--quick"]}
NEEDS_A_GPU = ("cuda:", "--measure")


def name_of(page):
    return str(page.relative_to(ROOT))


def commands_in(page):
    """In shell blocks, and in the tables' rows."""
    text = page.read_text()
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", " ")
    rows = re.findall(
        r"`(ampbench [^`]+)`", "\n".join(line for line in text.splitlines() if line.startswith("|"))
    )
    found = [shlex.split(line, comments=True) for line in [*blocks.splitlines(), *rows]]
    return [words[1:] for words in found if words and Path(words[0]).name == "ampbench"]


def is_runnable(words):
    is_synopsis = any(re.fullmatch(r"[A-Z]{3,}|\[.*|\.\.\.", word) for word in words)
    # tests/harness/subjects/pytorch runs each command on scripts.
    return (
        "--" not in words
        and not is_synopsis
        and not any(part in word for word in words for part in NEEDS_A_GPU)
    )


def supply_files(ampbench, words):
    """Stand-ins for what a reader would bring."""
    folder = ampbench.folder
    for place, word in enumerate(words):
        if (folder / word).exists() or words[place - 1] == "--out":
            continue
        if word.endswith((".json", ".json.gz", ".sqlite")):
            shutil.copy(
                ROOT
                / "tests/harness/timeline/recorded"
                / ("fp32.json.gz" if "fp32" in word else "bf16.json.gz"),
                folder / word,
            )
        elif word.endswith("/"):
            (folder / word).mkdir()
            shutil.copy(ROOT / "tests/harness/timeline/recorded/bf16.json.gz", folder / word)
        elif word.endswith(".toml"):
            (folder / word).write_text(
                re.search(r"```toml\n(.*?)```", (ROOT / "docs/workloads.md").read_text(), re.DOTALL)[1]
            )
        elif (
            place > 0
            and words[0] in ("report", "compare")
            and not word.startswith("-")
            and (words[place - 1] in ("--base", "--new") or not words[place - 1].startswith("-"))
        ):
            ampbench.quick_run("linear", "--precision=fp32,fp16", "--out", word)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=name_of)
def test_the_commands_run(ampbench, page):
    for words in filter(is_runnable, commands_in(page)):
        words = words[: words.index(">")] if ">" in words else words
        words = [re.sub(r"(?<==)\d{4,}$", "64", word) for word in words]  # A full size's --set.
        supply_files(ampbench, words)
        if "--weights" in words:
            # The published weights are tools/check-accuracy's business. The command must get as far as them.
            (ampbench.folder / words[words.index("--weights") + 1]).write_bytes(safetensors({}))
            tokens = words[1] == "gpt2"
            (ampbench.folder / words[words.index("--input") + 1]).write_bytes(
                b"1 2" if tokens else npy([3, 32, 32], [0] * 3072)
            )
            assert "it has no tensor" in ampbench(*words, code=2).stderr
            continue
        # A saved run's own flags go on, and a regression between two tiny runs is noise.
        shorter = [] if "--resume" in words else SHORTER.get(words[0], [])
        done = ampbench(*words, *shorter, code=None)
        assert done.returncode in ((0, 1) if words[0] == "compare" else (0,)), (words, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_index_of_its_folder_lists_each_page():
    for page in PAGES:
        index = page.with_name("README.md") if page.parent.name == "dev" else ROOT / "README.md"
        assert page == index or f"({page.relative_to(index.parent)}" in index.read_text(), page


def test_the_pages_that_the_sources_name_exist():
    folders = ["benchmarks", "cmake", "examples", "harness", "kernels", "python", "reports", "tools"]
    for source in (path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()):
        if "__pycache__" not in source.parts:
            for named in re.findall(rb"\bdocs/[\w/-]+\.(?:md|svg)", source.read_bytes()):
                assert (ROOT / named.decode()).exists(), source
