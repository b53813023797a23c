"""Counts what is executed between the consumer and the verbs driver."""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from .commands import Command, Failure, installed, run
from .probes import measure_words
from .rows import Figures, Probe
from .setup import Setup, Stack

# Callgrind fails to name some builds of our libdat2, so code of no known object counts too.
DAT_LIBRARY = re.compile(r"libdat2?\.|libdapl|\?\?\?")
DRIVER = re.compile(r"libibverbs\.|librdmacm\.|lib\w+-rdmav\d+\.|lib(mlx[45]|efa|mana|hns)\.")
POLLED = ("message", "empty-dequeue", "write")


@dataclass
class Profile:
    """Costs by function: of the DAT libraries' own code, and of all that they call except the driver."""

    name: str = ""
    instructions: Counter[str] = field(default_factory=Counter)
    system_calls: Counter[str] = field(default_factory=Counter)


def read_profile(text: str) -> Profile:
    """Reads callgrind's format, written with no compression."""
    profile = Profile()
    columns: list[str] = []
    place: dict[str, str] = {}
    for line in text.splitlines():
        key, _, value = line.partition("=")
        if line.startswith("desc: Trigger: Client Request: "):
            profile.name = line.split()[-1]
        elif line.startswith(("positions:", "events:")):
            columns += line.split()[1:]
        elif key in ("ob", "cob"):
            place[key] = Path(value).name
        elif key in ("fn", "cfn", "calls"):
            place[key] = value
        elif line[:1].isdigit():
            # After "calls" comes the whole cost of a call; any other line is the function's own.
            is_call = place.pop("calls", None) is not None
            library = place.pop("cob", place["ob"]) if is_call else place["ob"]
            if not DAT_LIBRARY.match(place["ob"]) or (
                is_call and (DAT_LIBRARY.match(library) or DRIVER.match(library))
            ):
                continue
            function = f"{library.partition('.')[0]}: {place['cfn' if is_call else 'fn']}"
            costs = dict(zip(columns, line.split()))
            executed = int(costs.get("Ir", 0))
            # Callgrind notes the system calls even of threads that it is not measuring, such as the adapter's.
            if executed != 0:
                profile.instructions[function] += executed
                profile.system_calls[function] += int(costs.get("sysCount", 0))
    return profile


def print_breakdown(profile: Profile, count: int, path: Path) -> None:
    print(f"\n{path}\n{profile.instructions.total() / count:9.1f}  instructions in all")
    for function, cost in (+profile.instructions).most_common():
        calls = profile.system_calls[function]
        print(f"{cost / count:9.1f}  {function}" + (f"  ({calls / count:g} system calls)" if calls else ""))


def instructions(setup: Setup, stack: Stack, endpoints: int) -> Probe:
    """Gives OPERATION/ENDPOINTS for 1, a tenth of `endpoints` and all of them, and "system-calls" when polling."""
    count = setup.count(128)

    def take() -> Figures:
        libraries = "incumbent" if stack.incumbent else "dapple-v1" if stack.v1 else "dapple"
        folder = setup.output / f"{stack.adapter}-{libraries}-{endpoints}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        options = (
            "--tool=callgrind --quiet --vgdb=no --instr-atstart=no --collect-atstart=no --collect-systime=yes"
            " --dump-instr=yes --compress-strings=no --compress-pos=no"
        )
        valgrind = [installed("valgrind", "valgrind"), *options.split(), f"--callgrind-out-file={folder}/part"]
        words = measure_words(setup, stack, "instructions", count=count, endpoints=endpoints)
        run(Command([*valgrind, *words], setup.environment(stack) | {"LD_BIND_NOW": "1"}))

        profiles: dict[str, Profile] = {}
        for part in sorted(folder.glob("part.*")):
            profile = read_profile(part.read_text())
            path = part.rename(folder / f"{profile.name.replace('/', '-')}.callgrind")
            if not any(function.startswith(("libdat" if stack.v1 else "libdat2", "???")) for function in profile.instructions):
                raise Failure(f"{path} shows nothing of the registry")
            if setup.breakdown and endpoints == 1 and not profile.name.startswith("blocking"):
                print_breakdown(profile, count, path)
            profiles[profile.name] = profile
        if profiles["blocking-wait/1"].system_calls.total() == 0:
            raise Failure("callgrind saw no system call even in a wait that blocks")
        polled = sum(profiles[f"{operation}/1"].system_calls.total() for operation in POLLED)
        return {"system-calls": polled} | {name: each.instructions.total() / count for name, each in profiles.items()}

    return Probe((stack, "instructions", endpoints), take, once=True)
