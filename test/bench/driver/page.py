"""Writes results into doc/performance.md, between the lines <!-- NAME --> and <!-- end -->."""

import os
import platform
import re
import subprocess
from collections.abc import Sequence

from . import peers, plot, render
from .commands import Failure
from .rows import Result
from .setup import SOURCE, Setup

PAGE = SOURCE / "doc/performance.md"
PEER_PACKAGES = ("libfabric-bin", "perftest", "libibverbs1", "valgrind")


def with_section(page: str, name: str, content: str) -> str:
    found = re.search(rf"^<!-- {name} -->\n(.*?)^<!-- end -->$", page, re.MULTILINE | re.DOTALL)
    if found is None:
        raise Failure(f"{PAGE} has no section {name}")
    return f"{page[: found.start(1)]}\n{content}\n\n{page[found.end(1) :]}"


def output_of(*words: str) -> str:
    try:
        return subprocess.run(words, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}).stdout.strip()
    except OSError:
        return ""


def build_flags(setup: Setup) -> str:
    return " ".join(re.findall(r"^(?:CXXFLAGS|LTO|SANITIZE) = (.+)$", (setup.build / "Makefile").read_text(), re.M))


def machine(setup: Setup) -> str:
    cpu = dict(re.findall(r"^(.+?): +(.+)$", output_of("lscpu"), re.MULTILINE))
    processor = f"{cpu.get('Model name', platform.machine())}, {os.cpu_count()} CPUs"
    if "Hypervisor vendor" in cpu:
        processor += f", in a {cpu['Hypervisor vendor']} virtual machine"
    compiler = re.findall(r"^CXX = (?:ccache )?(\S+)", (setup.build / "Makefile").read_text(), re.MULTILINE)[0]
    versions = output_of("dpkg-query", "-W", "-f=${Package} ${source:Upstream-Version}\n", *PEER_PACKAGES)
    return "\n".join(
        [
            f"- Processor: {processor}.",
            f"- System: {platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release().split('-')[0]}.",
            f"- Build: {compiler} {output_of(compiler, '-dumpfullversion')}, `{build_flags(setup)}`.",
            f"- Peers and tools: {peers.ucx_name(setup)}, {', '.join(versions.splitlines())}.",
        ]
    )


def write(setup: Setup, table: str, results: Sequence[Result]) -> None:
    page = with_section(PAGE.read_text(), "machine", machine(setup))
    if table == "sizes":
        PAGE.with_suffix(".svg").write_text(plot.draw(results))
    content = render.as_summary(results) if table == "sizes" else render.as_markdown(results)
    PAGE.write_text(with_section(page, table, content))
