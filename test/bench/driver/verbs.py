"""The table of a verbs adapter: what is compared with what, and the targets."""

from . import callgrind, peers
from .probes import measure, microbenchmark
from .rows import NONE, Figure, Probe, Row, at_least, at_most
from .setup import Setup, Stack
from .units import A_SECOND, BYTES, COUNT, MICROSECONDS

GROWTH = (100, 1000)
OPERATIONS = {
    "message": "Instructions per message",
    "empty-dequeue": "Instructions per empty dequeue",
    "write": "Instructions per RDMA write",
    "ready-wait": "Instructions per wait with an event ready",
}


def idle_cpu_row(setup: Setup, label: str, stack: Stack) -> Row:
    cpu = Figure(measure(setup, stack, "idle-cpu", endpoints=10))
    return Row(f"{label}/idle-cpu", "CPU time in an idle second", MICROSECONDS, cpu, target=NONE)


def counts(setup: Setup, label: str, ours: Stack, incumbent: Stack) -> list[Row]:
    mine, theirs = (callgrind.instructions(setup, stack, 1) for stack in (ours, incumbent))
    rows: list[Row] = []
    for name, title in OPERATIONS.items():
        figure, peer = Figure(mine, f"{name}/1"), Figure(theirs, f"{name}/1")
        rows.append(Row(f"{label}/count-{name}", title, COUNT, figure, "incumbent", peer, at_most(0.25)))
    calls = Figure(mine, "system-calls")
    return [*rows, Row(f"{label}/count-system-calls", "System calls on the polled path", COUNT, calls, target=NONE)]


def translation(setup: Setup, label: str, ours: Stack) -> Row:
    old, new = (callgrind.instructions(setup, stack, 1) for stack in (Stack(ours.adapter, v1=True), ours))
    added = Probe((ours, "translation"), lambda: {"added": old.run()["message/1"] - new.run()["message/1"]}, once=True)
    title = "Instructions that DAT 1.2 adds to a message"
    return Row(f"{label}/count-v1", title, COUNT, Figure(added, "added"), target=at_most(60, "60"))


def growth(setup: Setup, label: str, ours: Stack) -> list[Row]:
    steps = (2, 20) if setup.smoke else GROWTH
    probe = callgrind.instructions(setup, ours, steps[-1])
    rows: list[Row] = []
    for name in ("message", "empty-dequeue"):
        for many in steps:
            figure, one = Figure(probe, f"{name}/{many}"), Figure(probe, f"{name}/1")
            title = f"{OPERATIONS[name]}, {many:,} endpoints"
            rows.append(Row(f"{label}/growth-{name}-{many}", title, COUNT, figure, "1 endpoint", one, at_most(2)))
    return rows


def latencies(setup: Setup, label: str, adapter: str) -> list[Row]:
    ours, incumbent = Stack(adapter), Stack(adapter, incumbent=True)
    count = setup.count(200 if setup.emulated else 100_000)
    rows: list[Row] = []
    for name, title in (("send", "8 B send latency"), ("write", "8 B RDMA write latency")):
        mine, theirs = (Figure(measure(setup, stack, f"{name}-latency", count=count)) for stack in (ours, incumbent))
        program = f"ib_{name}_lat"
        raw = peers.perftest(setup, ours, program, count)
        rows.append(Row(f"{label}/{name}-latency-raw", title, MICROSECONDS, mine, program, raw))
        rows.append(Row(f"{label}/{name}-latency", title, MICROSECONDS, mine, "incumbent", theirs))
    return rows


def verbs(setup: Setup, label: str, adapter: str) -> list[Row]:
    ours, incumbent = stacks = Stack(adapter), Stack(adapter, incumbent=True)
    rate, their_rate = (peers.dtestcm(setup, stack, setup.count(500)) for stack in stacks)
    heap, their_heap = (Figure(measure(setup, stack, "heap", count=setup.count(1024)), "bytes") for stack in stacks)
    hit, miss = (microbenchmark(setup, ours, "memory", name) for name in ("cache_hit_1mib", "lmr_create_and_free_1mib"))
    return [
        *counts(setup, label, ours, incumbent),
        translation(setup, label, ours),
        *growth(setup, label, ours),
        Row(f"{label}/connections", "Connections (dtestcm)", A_SECOND, rate, "incumbent", their_rate, at_least(1)),
        Row(f"{label}/heap", "Heap per default endpoint", BYTES, heap, "incumbent", their_heap, at_most(1)),
        idle_cpu_row(setup, label, ours),
        Row(
            f"{label}/cache", "Cache hit on 1 MiB", MICROSECONDS, hit, "create and free", miss, at_most(1 / 50, "1/50")
        ),
    ]
