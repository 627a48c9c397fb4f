"""Time datasim beside its peers, worst first: python benchmarks/speed.py [AREA[,AREA] [PATTERN]]

An area is a module under benchmarks/races; the pattern picks among its cases by text and input.
"""

import importlib
import pkgutil
import re
import sys
import warnings
from collections.abc import Iterator

import races
from cases import Case

HEADER = """\
| work | input | peer or baseline | its ms | datasim ms | ratio | target | datasim peak MB |
|---|---|---|--:|--:|--:|--:|--:|"""


def chosen(areas: str = "", pattern: str = "") -> Iterator[Case]:
    every = [module.name for module in pkgutil.iter_modules(races.__path__)]
    for area in areas.split(",") if areas else every:
        for case in importlib.import_module(f"races.{area}").cases():
            if re.search(pattern, f"{case.text} {case.size}"):
                yield case


def raced(case: Case) -> tuple[float, str]:
    """The share of its target that the case reaches, and its row."""
    ours, theirs = case.timer(case.ours, case.theirs)
    numbers = (1e3 * theirs, 1e3 * ours, theirs / ours, case.target)
    cells = [case.text.replace("|", "\\|"), case.size, case.peer, *map(rounded, numbers)]
    row = f"| {' | '.join(cells)} | {case.peak(case.ours):,.1f} |"
    print(row, file=sys.stderr)
    return theirs / ours / case.target, row


def rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = sorted(map(raced, chosen(*sys.argv[1:])))
    print(HEADER, *(row for _, row in rows), sep="\n")
    print(f"\n{sum(reached >= 1 for reached, _ in rows)} of {len(rows)} reach their target.")
