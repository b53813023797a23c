"""A row compares a figure of ours with a peer's. Sampling takes both in every round, and judges the median ratio."""

import statistics
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from .commands import Failure, Unavailable

Figures = Mapping[str, float]


@dataclass(frozen=True)
class Probe:
    """One run of a program. Rows whose probes have the same key share the run."""

    key: Hashable
    run: Callable[[], Figures] = field(compare=False)
    once: bool = False  # the figures are counts, which another run would only repeat


@dataclass(frozen=True)
class Figure:
    probe: Probe
    name: str = "ns"
    rival: Probe | None = None  # in each round the smaller of the two counts

    def or_better(self, other: "Figure") -> "Figure":
        return Figure(self.probe, self.name, other.probe)

    @property
    def probes(self) -> list[Probe]:
        return [self.probe, self.rival] if self.rival else [self.probe]


@dataclass(frozen=True)
class Unit:
    label: str
    convert: Callable[[float], float] = float


@dataclass(frozen=True)
class Target:
    """Bounds the ratio to the peer, or the figure itself in a row that has no peer."""

    text: str
    holds: Callable[[float], bool]


def at_most(bound: float, text: str = "") -> Target:
    return Target(f"≤ {text or f'{bound:g}×'}", lambda value: value <= bound)


def at_least(bound: float) -> Target:
    return Target(f"≥ {bound:g}×", lambda value: value >= bound)


NONE = Target("none", lambda value: value == 0)


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    unit: Unit
    ours: Figure
    peer_name: str = ""
    peer: Figure | None = None
    target: Target | None = None


@dataclass
class Result:
    name: str
    title: str
    unit: str
    peer_name: str
    target: str
    verdict: str = ""  # met, MISSED, reported, skipped or FAILED
    problem: str = ""
    ours: float = 0
    peer: float = 0
    ratio: float = 0
    quartiles: list[float] = field(default_factory=list)  # of the ratio, or of the figure if there is no peer


def take_samples(probes: Sequence[Probe], rounds: int) -> dict[Probe, list[Figures] | Failure]:
    """Every other round runs backwards, so that no probe always comes after the same one."""
    samples: dict[Probe, list[Figures] | Failure] = {probe: [] for probe in probes}
    for number in range(rounds):
        if sys.stderr.isatty():
            print(f"round {number + 1} of {rounds}", end="\r", file=sys.stderr, flush=True)
        for probe in list(samples)[:: -1 if number % 2 else 1]:
            taken = samples[probe]
            if isinstance(taken, Failure) or (probe.once and taken):
                continue
            try:
                taken.append(probe.run())
            except Failure as failure:
                samples[probe] = failure
    return samples


def judge(row: Row, samples: Mapping[Probe, list[Figures] | Failure]) -> Result:
    def rounds_of(probe: Probe) -> list[Figures]:
        taken = samples[probe]
        if isinstance(taken, Failure):
            raise taken
        return taken

    def values(figure: Figure) -> list[float]:
        rounds = zip(*map(rounds_of, figure.probes), strict=True)
        return [row.unit.convert(min(figures[figure.name] for figures in runs)) for runs in rounds]

    result = Result(row.name, row.title, row.unit.label, row.peer_name, row.target.text if row.target else "")
    try:
        ours = values(row.ours)
        peer = values(row.peer) if row.peer else []
        if 0 in peer:
            raise Failure(f"{row.peer_name} gave a figure of zero")
    except Failure as failure:
        result.verdict = "skipped" if isinstance(failure, Unavailable) else "FAILED"
        result.problem = str(failure)
        return result

    judged = [mine / theirs for mine, theirs in zip(ours, peer, strict=True)] if peer else ours
    median = statistics.median(judged)
    result.ours = statistics.median(ours)
    if peer:
        result.peer, result.ratio = statistics.median(peer), median
    if len(judged) > 1:
        result.quartiles = statistics.quantiles(judged, method="inclusive")[::2]
    result.verdict = "reported" if row.target is None else "met" if row.target.holds(median) else "MISSED"
    return result


def measure(rows: Sequence[Row], rounds: int) -> list[Result]:
    probes = [probe for row in rows for figure in (row.ours, row.peer) if figure for probe in figure.probes]
    samples = take_samples(probes, rounds)
    return [judge(row, samples) for row in rows]
