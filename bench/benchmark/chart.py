"""A bar chart of speeds, as SVG."""

from collections.abc import Mapping

from .page import ratio

COLOURS = {"As written": "#b8bec6", "Fluid": "#e69f00", "Halide": "#009e73", "Fused": "#0b5cad"}
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 720, 90, 60, 66, 13, 12


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{words}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR - 2}" fill="{colour}"/>'


def draw(title: str, speeds: Mapping[str, Mapping[str, float]]) -> str:
    """`speeds` has, for each workload, the speed of some of the contestants in `COLOURS`."""
    unit = (WIDTH - LEFT - RIGHT) / max(max(group.values()) for group in speeds.values())
    shapes = [text(LEFT, 24, title, 'font-size="15" font-weight="bold"')]
    for i, (who, colour) in enumerate(COLOURS.items()):
        shapes += [bar(LEFT + 90 * i, 38, 14, colour), text(LEFT + 90 * i + 19, 48, who)]
    y = TOP
    for name, group in speeds.items():
        middle = y + BAR * len(group) / 2 + 3
        shapes.append(text(LEFT - 10, middle, name, 'text-anchor="end" font-size="13"'))
        for who, speed in group.items():
            shapes.append(bar(LEFT, y, speed * unit, COLOURS[who]))
            shapes.append(text(LEFT + speed * unit + 4, y + BAR - 3, ratio(speed)))
            y += BAR
        y += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}"',
            f'  viewBox="0 0 {WIDTH} {y}" font-family="sans-serif" font-size="11" fill="#222">',
            f"<title>{title}</title>",
            f'<rect width="{WIDTH}" height="{y}" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
