"""The manual's plot of held-out forecasts against measurements, as SVG."""

import math

from .scores import Outcomes

SIDE, MARGIN = 330, 55
GPU_BOUND, AT_RISK = "#2563a8", "#d9822b"


def panel(outcomes: Outcomes, left: int, title: str, ticks: list[float]) -> list[str]:
    def along(value: float) -> float:
        return SIDE * min(1.0, max(0.0, math.log(value / ticks[0]) / math.log(ticks[-1] / ticks[0])))

    parts = [
        f'<g transform="translate({left},{SIDE + 30})">',
        f'<text x="{SIDE / 2}" y="{-SIDE - 12}" font-weight="bold">{title}</text>',
    ]
    for tick in ticks:
        at = round(along(tick))
        parts.append(f'<path d="M{at} 0v-{SIDE}M0 -{at}h{SIDE}" stroke="#e3e3e3"/>')
        parts.append(f'<text x="{at}" y="16">{tick:g}</text>')
        parts.append(f'<text x="-5" y="{4 - at}" text-anchor="end">{tick:g}</text>')
    parts.append(f'<path d="M0 0l{SIDE} -{SIDE}" stroke="#555"/><text x="{SIDE / 2}" y="34">measured</text>')
    parts.append(f'<text transform="rotate(-90)" x="{SIDE / 2}" y="-40">forecast</text>')
    for colour, rows in ((AT_RISK, outcomes.at_risk), (GPU_BOUND, ~outcomes.at_risk)):
        points = zip(outcomes.measured[rows], outcomes.forecast[rows], strict=True)
        dots = "".join(sorted({f"M{along(x):.0f} -{along(y):.0f}h0" for x, y in points}))
        parts.append(
            f'<path d="{dots}" stroke="{colour}" stroke-width="3.5" stroke-linecap="round" opacity="0.6"/>'
        )
    return [*parts, "</g>"]


def plot(steps: Outcomes, speedups: Outcomes) -> str:
    width, height = 2 * (SIDE + MARGIN) + 40, SIDE + 95
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12" text-anchor="middle">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        *panel(steps, MARGIN, "A step, in ms", [1, 10, 100, 1000, 10000]),
        *panel(speedups, 2 * MARGIN + SIDE + 20, "The 16-bit speed-up", [0.5, 1, 2, 4, 8, 16]),
        f'<text x="{width / 2}" y="{height - 10}"><tspan fill="{GPU_BOUND}">GPU-bound</tspan>; '
        f'<tspan fill="{AT_RISK}">at risk of being CPU-bound</tspan></text>',
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
