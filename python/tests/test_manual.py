"""Runs the manual's examples, and follows its links.

A page's blocks run in order, in one empty folder, and its Python blocks share their names.

- A `python` block runs. A comment after a `print` is a line that the block must print.
- An `sh` block runs. Each command must succeed, unless its line ends in `# exits with N`.
- A `text` block right after one of those is what it must print. Spacing may differ, lines may be
  left out, and `…` stands for any text within a line.
- A block is written to a file if the paragraph before it says "Save this as `NAME`".
- Any other block is only shown. Commands that need cargo, pip, the viewer, a GPU or more than a few
  seconds go in a `console` block.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The pages whose examples do not run. A new page's examples run unless it is listed here.
LINKS_ONLY = {"architecture", "performance"}

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
pytestmark = pytest.mark.filterwarnings("ignore:.*other programs")


class Block(NamedTuple):
    language: str
    code: str
    paragraph: str
    """The paragraph before it, which is empty right after another block."""
    line: int


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    text, end = read(page), 0
    for fence in FENCE.finditer(text):
        paragraph = text[end : fence.start()].strip().split("\n\n")[-1]
        yield Block(fence[1], fence[2], paragraph, text.count("\n", 0, fence.start()) + 2)
        end = fence.end()


def run_shell(code):
    checked = re.sub(
        r"^(.*?) +# exits with (\d+)$",
        r'status=0; \1 || status=$?; test "$status" = \2',
        code,
        flags=re.MULTILINE,
    )
    return subprocess.run(["bash", "-euo", "pipefail", "-c", checked], check=False).returncode


def is_printed(expected, output):
    pattern = ".*".join(re.escape(part) for part in " ".join(expected.split()).split("…"))
    lines = (" ".join(line.split()) for line in output.splitlines())
    return any(re.fullmatch(pattern, line) for line in lines)


@pytest.fixture
def folder(tmp_path_factory, monkeypatch):
    """An empty working folder, in which `collision-lab` is this Python's package."""
    command = tmp_path_factory.mktemp("bin") / "collision-lab"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m collision_lab "$@"\n')
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path_factory.mktemp("page"))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem not in LINKS_ONLY], ids=lambda page: page.stem
)
def test_the_examples_run_and_print_what_the_page_says(page, folder, capfd):
    names, output = {"__name__": "__main__"}, ""
    for block in blocks(page):
        place, expected = f"{page.name}:{block.line}", []
        if file := re.search(r"[Ss]ave\s+this\s+as\s+`(.+?)`", block.paragraph):
            Path(file[1]).write_text(block.code, encoding="utf-8")
        elif block.language == "python":
            exec(compile("\n" * (block.line - 1) + block.code, page, "exec"), names)  # noqa: S102
            output = "".join(capfd.readouterr())
            expected = re.findall(r"print\(.*\)  # (.*)", block.code)
        elif block.language == "sh":
            status = run_shell(block.code)
            output = "".join(capfd.readouterr())
            assert status == 0, f"{place}: a command gave the wrong exit status:\n{output}"
        elif block.language == "text" and not block.paragraph:
            expected = block.code.splitlines()
        for line in expected:
            assert is_printed(line, output), f"{place}: {line!r} is not in:\n{output}"


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    ids = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{it}-{n}" if (n := ids[:i].count(it)) else it for i, it in enumerate(ids)}


def links(page):
    """The file and the anchor of each relative link and picture."""
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", read(page)))
    for target in re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose):
        path, _, anchor = target.partition("#")
        if ":" not in path:
            yield (page.parent / path).resolve() if path else page.resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_and_picture_exists(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = {file for file, _ in links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page.resolve() not in listed] == []
