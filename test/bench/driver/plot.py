"""Draws each pattern's ratio by message size, as one SVG."""

import math
from collections.abc import Callable, Sequence

from .rows import Result
from .sizes import Pattern, patterns_of
from .units import KIB, MIB, size_name

PANELS = {
    "Send latency over UCX's (lower is better)": {"latency": "the better test", "latency-tagged": "tag_lat alone"},
    "Send rate over UCX's (higher is better)": {"stream-32": "32 in flight", "stream-8": "8 in flight"},
    "Write latency (lower is better)": {"polled-write": "EVD polled, over our send", "write": "memory watched, over writev"},
    "Send latency, memory watched (lower is better)": {"watched-send": "over our write"},
}
STYLES = (("#0b62b0", 2, "none"), ("#d9730d", 2, "6 3"))
SIZE_TICKS = (8, 128, 2 * KIB, 32 * KIB, 512 * KIB, 4 * MIB)
PANEL_WIDTH, HEIGHT = 420, 300
LEFT, RIGHT, TOP, BOTTOM = 48, 396, 36, 256


def text(x: float, y: float, words: str, anchor: str = "middle", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def line(points: Sequence[tuple[float, float]], colour: str = "#dddddd", width: int = 1, dashes: str = "none") -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return (
        f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>'
    )


def logarithmic_axis(ticks: Sequence[float], start: int, end: int) -> Callable[[float], float]:
    return lambda value: start + (end - start) * math.log(value / ticks[0]) / math.log(ticks[-1] / ticks[0])


def panel(title: str, curves: dict[str, Pattern]) -> list[str]:
    powers = [-1, 1] + [math.log2(result.ratio) for each in curves.values() for result in each.results.values()]
    ticks = [2.0**power for power in range(math.floor(min(powers)), math.ceil(max(powers)) + 1)]
    x_of, y_of = logarithmic_axis(SIZE_TICKS, LEFT, RIGHT), logarithmic_axis(ticks, BOTTOM, TOP)
    parts = [text(LEFT, TOP - 14, title, "start", "bold"), text((LEFT + RIGHT) / 2, HEIGHT - 8, "Message size")]
    for tick in ticks:
        parts.append(line([(LEFT, y_of(tick)), (RIGHT, y_of(tick))], "#777777" if tick == 1 else "#dddddd"))
        parts.append(text(LEFT - 6, y_of(tick) + 4, f"{tick:g}×", "end"))
    for size in SIZE_TICKS:
        parts += [line([(x_of(size), TOP), (x_of(size), BOTTOM)]), text(x_of(size), BOTTOM + 17, size_name(size))]
    for index, (name, pattern) in enumerate(curves.items()):
        key = BOTTOM - 28 + 16 * index
        parts += [line([(LEFT + 8, key), (LEFT + 34, key)], *STYLES[index]), text(LEFT + 40, key + 4, name, "start")]
        parts.append(line([(x_of(size), y_of(each.ratio)) for size, each in pattern.results.items()], *STYLES[index]))
    return parts


def draw(results: Sequence[Result]) -> str:
    patterns = {pattern.name: pattern for pattern in patterns_of(results)}
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * PANEL_WIDTH}" height="{2 * HEIGHT}"'
        ' font-family="sans-serif" font-size="12" fill="#222222">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for index, (title, labels) in enumerate(PANELS.items()):
        parts.append(f'<g transform="translate({index % 2 * PANEL_WIDTH} {index // 2 * HEIGHT})">')
        parts += [*panel(title, {label: patterns[name] for name, label in labels.items()}), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
