"""An SVG chart of each query's speedup, on a logarithmic scale."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT = 1000, 400
LEFT, RIGHT, TOP, BOTTOM = 55, 985, 65, 355
FASTER, AT_LEAST, SLOWER = "#336791", "#9dbfdc", "#c0504d"


class Bar(NamedTuple):
    label: str
    speedup: float
    is_lower_bound: bool


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(content)}</text>'


def level(y: float, attributes: str) -> str:
    return f'<path d="M{LEFT} {y:.1f}H{RIGHT}" {attributes}/>'


def speedup_chart(title: str, bars: Sequence[Bar], mean: float) -> str:
    speedups = [bar.speedup for bar in bars]
    low, high = min(0.5, min(speedups) / 1.1), max(2, max(speedups) * 1.1)

    def height_of(speedup: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * math.log(speedup / low) / math.log(high / low)

    legend = f"Time off ÷ time on, by query. Dashed: the geometric mean, {mean:.2f}×."
    if any(bar.is_lower_bound for bar in bars):
        legend += " Pale: stock reached the time cap, so the gain is at least this."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(LEFT, 26, title, 'font-size="16" font-weight="bold"'),
        text(LEFT, 46, legend),
    ]
    for tick in (digit * 10.0**power for power in range(-3, 6) for digit in (1, 2, 5)):
        if low <= tick <= high:
            parts.append(level(height_of(tick), f'stroke="{"#222" if tick == 1 else "#e4e4e4"}"'))
            parts.append(text(LEFT - 6, height_of(tick) + 4, f"{tick:g}×", 'text-anchor="end"'))
    step = (RIGHT - LEFT) / len(bars)
    for position, bar in enumerate(sorted(bars, key=lambda bar: -bar.speedup)):
        x, y = LEFT + (position + 0.5) * step, BOTTOM + 6
        colour = AT_LEAST if bar.is_lower_bound else FASTER if bar.speedup >= 1 else SLOWER
        parts.append(
            f'<path d="M{x:.1f} {height_of(1):.1f}V{height_of(bar.speedup):.1f}" '
            f'stroke="{colour}" stroke-width="{step * 0.8:.1f}">'
            f"<title>{escape(bar.label)}: {bar.speedup:.2f}×</title></path>"
        )
        upright = f'font-size="9" text-anchor="end" transform="rotate(-90 {x + 3:.1f} {y})"'
        parts.append(text(x + 3, y, bar.label, upright))
    parts.append(
        level(height_of(mean), 'stroke="#d97706" stroke-width="1.5" stroke-dasharray="6 4"')
    )
    return "\n".join([*parts, "</svg>\n"])
