"""Results as text: for a terminal, for the manual, and for the test runner."""

import math
import os
from collections.abc import Sequence

from .rows import Result
from .sizes import Pattern, patterns_of
from .units import size_name

HEADINGS = ["Measure", "Dapple", "Against", "Theirs", "Ratio", "Spread", "Target", "Verdict"]


def number(value: float) -> str:
    """Three significant digits, and no exponent."""
    if value == round(value) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}"


def cells(result: Result) -> list[str]:
    def amount(value: float) -> str:
        return f"{number(value)} {result.unit}".strip()

    figures = ["", result.peer_name, "", ""]
    if not result.problem:
        figures[0] = amount(result.ours)
        if result.peer_name:
            figures[2:] = amount(result.peer), number(result.ratio)
    return [result.title, *figures, "–".join(map(number, result.quartiles)), result.target, result.verdict]


def as_columns(results: Sequence[Result]) -> str:
    lines = [["Row", *HEADINGS], *([result.name, *cells(result)] for result in results)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    text = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in lines]
    # One cause often takes several rows with it.
    problems = {result.problem: result.name for result in reversed(results) if result.problem}
    return "\n".join([*text, *(f"{name}: {problem}" for problem, name in problems.items())])


def markdown(lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_markdown(results: Sequence[Result]) -> str:
    return markdown([HEADINGS, ["---", "--:", "---", "--:", "--:", "---", "---", "---"], *map(cells, results)])


def summary_of(pattern: Pattern) -> list[str]:
    def at(size: int) -> str:
        return f"{number(pattern.results[size].ratio)} at {size_name(size)}"

    sample = pattern.sample
    met = sum(result.verdict == "met" for result in pattern.results.values())
    tally = f"{met} of {len(pattern.results)} sizes" if sample.target else ""
    return [sample.title.partition(":")[0], sample.peer_name, *map(at, pattern.best_and_worst()), sample.target, tally]


def as_summary(results: Sequence[Result]) -> str:
    """One line for each pattern of the table of sizes."""
    headings = ["Pattern", "Against", "Best ratio", "Worst ratio", "Target", "Met at"]
    return markdown([headings, ["---"] * len(headings), *map(summary_of, patterns_of(results))])


def as_case(result: Result) -> str:
    """Says only whether the figures could be taken. What is missing is a skip, except in CI."""
    if not result.problem:
        return f"PASS {result.name}"
    skipped = result.verdict == "skipped" and not os.environ.get("CI")
    return f"{'SKIP' if skipped else 'FAIL'} {result.name}: {result.problem}"
