"""What a set of DAT headers or a library declares, as the compiler and readelf see it."""

import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

CC = shlex.split(os.environ.get("CC", "cc"))
CXX = shlex.split(os.environ.get("CXX", "c++"))


class ToolFailed(Exception):
    pass


def run(command: list[str], text: str = "") -> str:
    environment = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(command, input=text, capture_output=True, encoding="latin-1", env=environment)
    if done.returncode != 0:
        raise ToolFailed(f"{shlex.join(command)}\n{done.stderr[:4000]}")
    return done.stdout


@dataclass
class DebugEntry:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["DebugEntry"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "").rsplit(": ", 1)[-1]


class DebugInfo:
    """The types in an object file."""

    TAGS = {"structure_type": "struct", "union_type": "union", "enumeration_type": "enum"}

    def __init__(self, path: Path) -> None:
        self.entries: dict[int, DebugEntry] = {}
        parents: list[DebugEntry] = []
        for line in run(["readelf", "--debug-dump=info", str(path)]).splitlines():
            if start := re.match(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)", line):
                entry = self.entries[int(start[2], 16)] = DebugEntry(start[3])
                del parents[int(start[1]) :]
                if parents:
                    parents[-1].children.append(entry)
                parents.append(entry)
            elif attribute := re.match(r" +<\w+> +DW_AT_(\w+) *: (.*)", line):
                parents[-1].attributes[attribute[1]] = attribute[2].strip()

    def type_of(self, entry: DebugEntry) -> str:
        """With typedefs resolved, and without what does not bind a caller: a parameter's own const."""
        if "type" not in entry.attributes:
            return "..." if entry.tag == "unspecified_parameters" else "void"
        text = self.spell(self.entries[int(entry.attributes["type"].strip("<>"), 16)])
        return text.removesuffix(" const") if entry.tag == "formal_parameter" else text

    def spell(self, entry: DebugEntry) -> str:
        if entry.tag in self.TAGS:
            return f"{self.TAGS[entry.tag]} {entry.name or self.layout(entry)}"
        if entry.tag == "subroutine_type":
            return f"{self.type_of(entry)}({', '.join(map(self.type_of, entry.children))})"
        if entry.tag == "array_type":
            bounds = [bound.attributes.get("upper_bound") or bound.attributes["count"] for bound in entry.children]
            return f"{self.type_of(entry)}{bounds}"
        if entry.tag == "base_type":
            return entry.name
        return self.type_of(entry) + {"typedef": "", "pointer_type": "*", "const_type": " const"}[entry.tag]

    def layout(self, entry: DebugEntry) -> str:
        members = [
            f"{member.name} at {member.attributes.get('data_member_location', 0)}: {self.type_of(member)}"
            for member in entry.children
            if member.tag == "member"
        ]
        return f"{entry.attributes.get('byte_size')} bytes {members}"


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: tuple[str, ...] | None

    def use(self) -> str:
        if self.parameters is None:
            return self.name
        return f"{self.name}({', '.join(f'argument{i}' for i in range(len(self.parameters)))})"


class Headers:
    def __init__(self, root: Path, folder: str = "dat2") -> None:
        self.root = root
        self.folder = folder
        # The last is only a part of dat.h.
        self.names = sorted({path.name for path in (root / folder).glob("*.h")} - {"dat_layouts.h"})
        # This order is the one in which the incumbent's compile.
        ordered = ["udat.h", "dat_registry.h", *self.names]
        self.prologue = "#include <netinet/in.h>\n" + "".join(f"#include <{folder}/{name}>\n" for name in ordered)

    def compile(self, text: str, *options: str) -> str:
        return run([*CC, "-I", str(self.root), *options, "-xc", "-"], self.prologue + text)

    @cached_property
    def own_lines(self) -> list[str]:
        """The preprocessed headers, with their #defines and without the system's."""
        lines = []
        inside = False
        for line in self.compile("", "-E", "-dD").splitlines():
            if marker := re.match(r'# \d+ "(.*)"', line):
                inside = marker[1].startswith(str(self.root))
            elif inside:
                lines.append(line)
        return lines

    @cached_property
    def own_code(self) -> str:
        return "\n".join(line for line in self.own_lines if not line.startswith("#"))

    @staticmethod
    def parse_macros(lines: list[str]) -> dict[str, Macro]:
        found = filter(None, (re.match(r"#define (\w+)(?:\((.*?)\))?", line) for line in lines))
        return {m[1]: Macro(m[1], None if m[2] is None else tuple(re.findall(r"\w+", m[2]))) for m in found}

    @cached_property
    def own_macros(self) -> dict[str, Macro]:
        return self.parse_macros(self.own_lines)

    @cached_property
    def visible_macros(self) -> dict[str, Macro]:
        return self.parse_macros(self.compile("", "-E", "-dM").splitlines())

    @cached_property
    def functions(self) -> set[str]:
        """Those that a library must define."""
        top_level = re.sub(r"^static\b.*?^}", "", self.own_code, flags=re.S | re.M)
        return set(re.findall(r"\b(dats?_\w+)\s*\((?!\s*\*)", top_level))

    def expand(self, macros: list[Macro]) -> dict[str, str]:
        text = self.compile("".join(f"@ {macro.use()}\n" for macro in macros), "-E", "-P")
        return {macro.name: expansion.strip() for macro, expansion in zip(macros, text.split("@")[-len(macros) :])}

    def evaluate(self, names: list[str]) -> dict[str, str]:
        """The size, signedness and bytes of each expression."""
        program = """
            #define SHOW(name) { __typeof__(name) value = name; size_t i; \\
              printf("%s %d ", #name, _Generic(value, int: 1, long: 1, long long: 1, default: 0)); \\
              for (i = 0; i < sizeof value; ++i) printf("%02x", ((unsigned char*)&value)[i]); puts(""); }
        """
        program += f"int main(void) {{ {' '.join(f'SHOW({name})' for name in names)} }}"
        with tempfile.TemporaryDirectory() as folder:
            self.compile(program, "-o", f"{folder}/show")
            return dict(line.split(" ", 1) for line in run([f"{folder}/show"]).splitlines())

    @cached_property
    def declarations(self) -> dict[str, str]:
        """Each typedef, tag, enumerator and function, and all that the compiler knows of it."""
        words = set(re.findall(r"\w+", self.own_code))
        functions = self.functions | set(re.findall(r"^static\b[^(]*?(\w+)\s*\(", self.own_code, flags=re.M))
        pointers = "".join(f"__typeof__(&{name}) function_{name};\n" for name in functions)
        with tempfile.TemporaryDirectory() as folder:
            self.compile(pointers, "-c", "-gdwarf-4", "-fno-eliminate-unused-debug-types", "-o", f"{folder}/types.o")
            info = DebugInfo(Path(folder, "types.o"))

        facts = {}
        for entry in info.entries.values():
            if entry.tag == "variable" and entry.name.startswith("function_"):
                facts[entry.name.replace("_", " ", 1)] = info.type_of(entry)
            elif entry.name not in words:
                continue
            elif entry.tag == "typedef" and entry.name.startswith("DAT_"):
                facts[f"typedef {entry.name}"] = info.type_of(entry)
            elif entry.tag in info.TAGS and "declaration" not in entry.attributes:
                facts[info.spell(entry)] = info.layout(entry)
                for constant in (child for child in entry.children if child.tag == "enumerator"):
                    value = int(constant.attributes["const_value"], 0)
                    facts[f"enumerator {constant.name}"] = f"{value} in {entry.name}"
        return facts

    @cached_property
    def pinned(self) -> dict[str, str]:
        """The declarations, and the value of each macro that is a number."""
        constants = [m for m in self.own_macros.values() if m.parameters is None and re.match("DAT_(?!.*NULL)", m.name)]
        numbers = [name for name, text in self.expand(constants).items() if re.search(r"\b\d|_FLAG", text)]
        return self.declarations | {f"macro {name}": value for name, value in self.evaluate(numbers).items()}


class Library:
    def __init__(self, path: Path) -> None:
        dynamic = run(["readelf", "-W", "--dynamic", str(path)])
        self.soname = "".join(re.findall(r"soname: \[(.*)\]", dynamic))
        self.needed = set(re.findall(r"Shared library: \[(.*)\]", dynamic))
        rows = [line.split() for line in run(["readelf", "-W", "--dyn-syms", str(path)]).splitlines()]
        symbols = [row for row in rows if len(row) >= 8 and re.fullmatch(r"\d+:", row[0]) and row[4] != "LOCAL"]
        self.imports = {row[7] for row in symbols if row[6] == "UND"}
        # As "name@@VERSION". The version nodes themselves are absolute symbols.
        self.exports = {row[7] for row in symbols if row[6] not in ("UND", "ABS")}
