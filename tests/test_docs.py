"""The Python examples of the manual run as written."""

import json
import re
from importlib.resources import files
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if "```python" in page.read_text("utf-8")
]


def run(cells):
    names = {"__name__": "example"}
    for cell in cells:
        exec(cell, names)
    return names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "datasim" in run(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))


def test_example_notebook():
    notebook = json.loads(files("datasim.cli").joinpath("example.ipynb").read_text("utf-8"))
    names = run(
        "".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"
    )
    assert [entry.verdict for entry in names["builder"].report.datasets] == ["matches", "differs"]
