"""The embedded provider's patterns that have a target at every message size."""

from collections.abc import Sequence
from dataclasses import dataclass

from .embedded import OnOneHost
from .rows import Figure, Result, Row, Target, Unit, at_least, at_most
from .setup import Setup
from .units import NANOSECONDS, bandwidth, size_name

# Each power of two from 8 B to 4 MiB, and the sizes halfway between.
SIZES = sorted([8 << power for power in range(20)] + [12 << power for power in range(19)])


@dataclass(frozen=True)
class Pattern:
    """One pattern's results, by size."""

    name: str
    results: dict[int, Result]

    @property
    def sample(self) -> Result:
        return next(iter(self.results.values()))

    def best_and_worst(self) -> tuple[int, int]:
        sizes = sorted(self.results, key=lambda size: self.results[size].ratio, reverse="≥" in self.sample.target)
        return sizes[0], sizes[-1]


def patterns_of(results: Sequence[Result]) -> list[Pattern]:
    patterns: dict[str, Pattern] = {}
    for result in results:
        if not result.problem:
            _, name, size = result.name.split("/")
            patterns.setdefault(name, Pattern(name, {})).results[int(size)] = result
    return list(patterns.values())


def rows_of_size(on: OnOneHost, size: int) -> list[Row]:
    def row(name: str, title: str, unit: Unit, ours: Figure, peer_name: str, peer: Figure, *target: Target) -> Row:
        return Row(f"sizes/{name}/{size}", f"{title}: {size_name(size)}", unit, ours, peer_name, peer, *target)

    def stream(window: int) -> Row:
        ucx = on.ucx_stream("tag_bw", size, window).or_better(on.ucx_stream("ucp_am_bw", size, window))
        ours = on.stream("send-stream", size, window)
        return row(f"stream-{window}", f"Send rate, {window} in flight", bandwidth(size), ours, "UCX", ucx, at_least(1))

    send, write = on.latency("send-latency", size), on.latency("write-latency", size)
    polled, watched = on.latency("polled-write-latency", size), on.latency("watched-send-latency", size)
    tagged, bare = on.ucx_latency("tag_lat", size), on.latency("bare-write-latency", size)
    ucx = tagged.or_better(on.ucx_latency("ucp_am_lat", size))
    ns = NANOSECONDS
    return [
        row("latency", "Send latency", ns, send, "UCX", ucx, at_most(1)),
        row("latency-tagged", "Send latency", ns, send, "UCX tag_lat alone", tagged),
        row("polled-write", "Write latency, target polls its EVD", ns, polled, "our send", send, at_most(1.3)),
        row("write", "Write latency, target watches memory", ns, write, "process_vm_writev", bare, at_most(1.2)),
        row("watched-send", "Send latency, receiver watches memory", ns, watched, "our write", write, at_most(2)),
        stream(8),
        stream(32),
    ]


def sizes(setup: Setup) -> list[Row]:
    return [row for size in SIZES for row in rows_of_size(OnOneHost(setup), size)]
