"""The tables that are measured on this machine itself: what is compared with what, and the targets."""

from . import peers
from .probes import measure, microbenchmark
from .rows import Figure, Row, Target, Unit, at_least, at_most
from .setup import Setup, Stack
from .units import KIB, KIBIBYTES, MIB, MILLIONS_A_SECOND, NANOSECONDS, bandwidth
from .verbs import GROWTH, idle_cpu_row

WINDOW = 32
EMBEDDED = Stack("ofa-v2-shm")


class OnOneHost:
    """Figures of a twentieth of a second or so: a short run is more often undisturbed."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def round_trips(self, size: int) -> int:
        return self.setup.count(100 * MIB // (size + 2 * KIB) + 30)

    def transfers(self, size: int) -> int:
        return self.setup.count(200 * MIB // (size + 512) + 100)

    def latency(self, name: str, size: int = 8, **settings: int) -> Figure:
        count = self.round_trips(size)
        return Figure(measure(self.setup, EMBEDDED, name, size=size, count=count, **settings))

    def stream(self, name: str, size: int, window: int = WINDOW) -> Figure:
        return Figure(measure(self.setup, EMBEDDED, name, size=size, count=self.transfers(size), window=window))

    def ucx_latency(self, test: str, size: int = 8) -> Figure:
        return peers.ucx(self.setup, test, size, self.round_trips(size))

    def ucx_stream(self, test: str, size: int, window: int) -> Figure:
        return peers.ucx(self.setup, test, size, self.transfers(size), window)

    def libfabric_latency(self, size: int = 8) -> Figure:
        return peers.libfabric(self.setup, size, self.round_trips(size))


def embedded_transfers(setup: Setup) -> list[Row]:
    on = OnOneHost(setup)
    send, write = on.latency("send-latency"), on.latency("polled-write-latency")
    writev = on.stream("bare-write-stream", MIB)
    read = on.stream("read-stream", MIB)
    rows: list[Row] = []

    def add(name: str, title: str, unit: Unit, ours: Figure, peer_name: str, peer: Figure, *target: Target) -> None:
        rows.append(Row(f"shm/{name}", title, unit, ours, peer_name, peer, *target))

    title = "8 B send latency"
    add("send-latency-libfabric", title, NANOSECONDS, send, "libfabric shm", on.libfabric_latency())
    add("send-latency-floor", title, NANOSECONDS, send, "one cache line", on.latency("cache-line-latency"))
    title = "8 B RDMA write rate, to a target that polls"
    writes, sends = on.stream("polled-write-stream", 8), on.stream("send-stream", 8)
    add("write-rate", title, MILLIONS_A_SECOND, writes, "our sends", sends, at_least(0.8))
    unit, target = bandwidth(MIB), at_least(0.9)
    add("write-1m", "1 MiB RDMA write", unit, on.stream("write-stream", MIB), "process_vm_writev", writev, target)
    add("read-1m", "1 MiB RDMA read", unit, read, "process_vm_writev", writev, target)
    add("read-1m-readv", "1 MiB RDMA read", unit, read, "process_vm_readv", on.stream("bare-read-stream", MIB))
    title = "8 B RDMA write latency, to a target that polls"
    add("write-latency-ucx", title, NANOSECONDS, write, "UCX ucp_put_lat", on.ucx_latency("ucp_put_lat"))
    one, two = on.stream("threads-on-one-adapter", 8), on.stream("threads-on-two-adapters", 8)
    add("threads", "8 B message in each of two threads of one adapter", NANOSECONDS, one, "two adapters", two, at_most(1.2))
    return rows


def embedded_growth(setup: Setup) -> list[Row]:
    on = OnOneHost(setup)
    rows: list[Row] = []

    def empty_poll(endpoints: int) -> Figure:
        return microbenchmark(setup, EMBEDDED, "empty-poll", f"empty_poll/{endpoints}")

    for many in GROWTH[: 1 if setup.smoke else None]:
        one = on.latency("send-latency")
        idle = on.latency("send-latency", endpoints=many)
        busy = on.latency("send-latency", endpoints=many, active=many)
        for name, title, ours, peer, target in (
            ("poll", f"Empty poll, {many:,} endpoints", empty_poll(many), empty_poll(1), at_most(2)),
            ("message", f"8 B send latency, on one of {many:,} endpoints", idle, one, at_most(2)),
            ("turns", f"8 B send latency, on {many:,} endpoints in turn", busy, one, None),
        ):
            rows.append(Row(f"shm/growth-{name}-{many}", title, NANOSECONDS, ours, "1 endpoint", peer, target))
    return rows


def embedded(setup: Setup) -> list[Row]:
    resident = measure(setup, EMBEDDED, "resident", size=64 * KIB, count=setup.count(256), endpoints=setup.count(100))
    idle = [
        Row(f"shm/resident-{name}", title, KIBIBYTES, Figure(resident, name), target=at_most(64, "64 KiB"))
        for name, title in (
            ("fresh", "Resident per idle connection, after one message each way"),
            ("used", "Resident per idle connection, after traffic of all sizes"),
        )
    ]
    return [*embedded_transfers(setup), *embedded_growth(setup), *idle, idle_cpu_row(setup, "shm", EMBEDDED)]


def memory(setup: Setup) -> list[Row]:
    def row(name: str, title: str, ours: str, peer_name: str, peer: str, bound: float) -> Row:
        mine, theirs = (microbenchmark(setup, EMBEDDED, "memory", each) for each in (ours, peer))
        return Row(f"memory/{name}", title, NANOSECONDS, mine, peer_name, theirs, at_most(bound))

    return [
        row("heap", "Allocate and free one block", "heap_private", "glibc", "heap_glibc", 2),
        row("heap-many", "Allocate and free, in batches of 256 mixed blocks", "heap_private_many", "glibc", "heap_glibc_many", 2),
        row("cache", "Cache hit among 100,000 regions", "cache_hit/100000", "among 100", "cache_hit/100", 4),
    ]
