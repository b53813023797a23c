"""Probes give nanoseconds or bytes. A unit turns those into what a row shows."""

from .rows import Unit

KIB = 1 << 10
MIB = 1 << 20

NANOSECONDS = Unit("ns")
MICROSECONDS = Unit("µs", lambda ns: ns / 1e3)
A_SECOND = Unit("/s", lambda ns: 1e9 / ns)
MILLIONS_A_SECOND = Unit("M/s", lambda ns: 1e3 / ns)
KIBIBYTES = Unit("KiB", lambda size: size / KIB)
COUNT = Unit("")
BYTES = Unit("B")


def bandwidth(size: int) -> Unit:
    return Unit("GB/s", lambda ns: size / ns)


def size_name(size: int) -> str:
    return f"{size / MIB:g} MiB" if size >= MIB else f"{size / KIB:g} KiB" if size >= KIB else f"{size} B"
