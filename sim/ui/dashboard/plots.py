"""Pictures made of characters: curves, bars, heat maps and the cone in the plane."""

from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.wording import number
from sim.engine.record import Columns
from sim.study.glimpses import Plane
from sim.ui.dashboard.canvas import FAINT, Canvas, fitted

Series = tuple[Vector, Vector, str]  # x, y and a style.

TRUTH = "#585858", "#3A3A3A"  # Neighbouring bars touch, so their shades alternate.
_BRAILLE = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])  # The bit of each dot in a character.
_VIRIDIS = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]])
_SHADES = [
    "#" + bytes(int(np.interp(at, range(5), channel)) for channel in _VIRIDIS.T).hex()
    for at in np.linspace(0, 4, 24)
]


def dots(canvas: Canvas, series: Sequence[Series]) -> None:
    """Points whose x and y run from 0 to 1. A character takes the colour of the last series in it."""
    bits = np.zeros((canvas.height, canvas.width), np.int64)
    owners = np.zeros_like(bits)
    for index, (x, y, _) in enumerate(series if bits.size else ()):
        inside = (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)
        across = np.rint(x[inside] * (2 * canvas.width - 1)).astype(int)
        down = np.rint((1 - y[inside]) * (4 * canvas.height - 1)).astype(int)
        np.bitwise_or.at(bits, (down // 4, across // 2), _BRAILLE[down % 4, across % 2])
        owners[down // 4, across // 2] = index
    for row, column in np.argwhere(bits).tolist():
        canvas.put(column, row, chr(0x2800 + bits[row, column]), series[owners[row, column]][2])


def chart(
    canvas: Canvas,
    series: Sequence[Series],
    joined: bool = True,
    log: bool = False,
    heights: tuple[float, float] | None = None,
) -> None:
    """Curves from the origin or, unless `joined`, scattered points, with the ends of both axes marked."""
    kept = [(x, y, np.isfinite(x + y) & ((y > 0) | (not log)), style) for x, y, style in series]
    series = [(x[ok], np.log10(y[ok]) if log else y[ok], style) for x, y, ok, style in kept if ok.any()]
    if not series or canvas.height < 3:
        return
    xs, ys = (np.concatenate([each[axis] for each in series]) for axis in (0, 1))
    (left, right), (low, high) = _span(xs, joined), heights or _span(ys, joined and not log)
    labels = [number(10**end if log else end) for end in (high, low)]
    margin = max(map(len, labels)) + 1
    area = canvas.part(margin, 0, canvas.width, canvas.height - 1)
    canvas.write(0, 0, (labels[0].rjust(margin - 1), FAINT))
    canvas.write(0, area.height - 1, (labels[1].rjust(margin - 1), FAINT))
    canvas.write(margin, area.height, (number(left), FAINT))
    canvas.write(max(canvas.width - len(number(right)), 0), area.height, (number(right), FAINT))
    scaled = [((x - left) / (right - left), (y - low) / (high - low), style) for x, y, style in series]
    dots(area, [_joined(area, *each) for each in scaled] if joined else scaled)


def _joined(area: Canvas, x: Vector, y: Vector, style: str) -> Series:
    """Points along a curve, about a dot apart."""
    steps = np.hypot(2 * area.width * np.diff(x), 4 * area.height * np.diff(y))
    along = np.append(0, steps.cumsum())
    at = np.linspace(0, along[-1], int(along[-1]) + 2)
    return np.interp(at, along, x), np.interp(at, along, y), style


def _span(values: Vector, with_zero: bool) -> tuple[float, float]:
    low, high = values.min().item(), values.max().item()
    if with_zero:
        low, high = min(low, 0), max(high, 0)
    return low, high if high > low else low + 1


def bars(canvas: Canvas, estimates: Columns, colour: str) -> None:
    """A row for each coordinate: the truth as a bar, the estimate as a dot, and its interval as a line."""
    numbers = np.array([estimates[key] for key in ("truth", "estimate", "lower", "upper")])
    if not np.isfinite(numbers).any() or not canvas.height:
        return
    margin = min(max(map(cell_len, estimates["coordinate"])), canvas.width // 3) + 1
    track = canvas.part(margin, 0, max(canvas.width - margin - 7, 1), canvas.height)
    low, high = _span(numbers[np.isfinite(numbers)], with_zero=True)
    zero = round(-low / (high - low) * (track.width - 1))
    places = np.nan_to_num(np.rint((numbers - low) / (high - low) * (track.width - 1)), nan=-1).astype(int)
    for y, (truth, estimate, lower, upper) in enumerate(places.T.tolist()):
        canvas.write(0, y, fitted(estimates["coordinate"][y], margin - 1))
        track.put(zero, y, "▏", FAINT)
        bar = range(min(zero, truth), max(zero, truth) + 1) if truth >= 0 and numbers[0, y] else range(0)
        for x in bar:
            track.put(x, y, "█", TRUTH[y % 2])
        for x, mark in (dict.fromkeys(range(lower, upper + 1), "─") | {estimate: "●"}).items():
            track.put(x, y, mark, f"{colour} on {TRUTH[y % 2]}" if x in bar else colour)
        value = numbers[1, y]
        text = f"{value:z.2f}" if abs(value) < 100 else number(value, 1)
        canvas.write(
            margin + track.width, y, (f"{text:>6}", colour), "" if estimates["identifiable"][y] else "?"
        )


def heat_maps(canvas: Canvas, maps: dict[str, Matrix]) -> None:
    """Side by side, on the colour scale of the first. A character is two square pixels."""
    first = next(iter(maps.values()))
    room = canvas.width // len(maps)
    zoom = min((room - 1) / first.shape[1], 2 * (canvas.height - 2) / first.shape[0])
    zoom = int(zoom) if zoom >= 2 else zoom
    if zoom <= 0:
        return
    down, across = ((np.arange(max(int(size * zoom), 1)) / zoom).astype(int) for size in first.shape)
    low, high = _span(first[np.isfinite(first)], with_zero=False)
    for index, (name, values) in enumerate(maps.items()):
        area = canvas.part(index * room, 0, room - 1, canvas.height)
        area.write(0, 0, name)
        levels = np.nan_to_num((values[np.ix_(down, across)] - low) / (high - low)).clip(0, 1)
        shades = np.rint(levels * (len(_SHADES) - 1)).astype(int).tolist()
        for y in range(0, len(shades), 2):
            for x, upper in enumerate(shades[y]):
                below = f" on {_SHADES[shades[y + 1][x]]}" if y + 1 < len(shades) else ""
                area.put(x, 1 + y // 2, "▀", _SHADES[upper] + below)
    scale = [("▆", shade) for shade in _SHADES[::2]]
    canvas.write(0, 1 + (len(down) + 1) // 2, (f"{number(low)} ", FAINT), *scale, (f" {number(high)}", FAINT))


def road_map(canvas: Canvas, ends: Matrix, layers: Sequence[tuple[Indices, str]]) -> None:
    """Layers of links, each in its style, stretched to fill the canvas."""
    points = ends.reshape(-1, 2, 2)
    low, high = np.nanmin(points, axis=(0, 1)), np.nanmax(points, axis=(0, 1))
    points, series = (points - low) / np.where(high > low, high - low, 1), []
    for links, style in layers:
        start, span = points[links, 0], points[links, 1] - points[links, 0]
        counts = np.nan_to_num(np.abs(span) @ (2 * canvas.width, 4 * canvas.height)).astype(int) + 2
        link = np.arange(len(links)).repeat(counts)
        along = (np.arange(len(link)) - (counts.cumsum() - counts)[link]) / (counts[link] - 1)
        x, y = (start[link] + along[:, None] * span[link]).clip(0, 1).T
        series.append((x, y, style))
    dots(canvas, series)


def compass(canvas: Canvas, plane: Plane, colours: dict[str, str]) -> None:
    """The directions that still explain every choice as a sector, with a ray for c* and each estimate."""
    size = min(canvas.width // 2, canvas.height)
    dial = canvas.part((canvas.width - 2 * size) // 2, (canvas.height - size) // 2, 2 * size, size)

    def polar(angles: Vector, inner: float, outer: float, style: str) -> Series:
        radii = np.linspace(inner, outer, int(3 * size * (outer - inner)) + 1)[:, None] / 2
        return (0.5 + radii * np.cos(angles)).ravel(), (0.5 + radii * np.sin(angles)).ravel(), style

    series = [polar(np.linspace(0, 2 * np.pi, 6 * size), 0.9, 0.9, FAINT)]
    series += [polar(np.array([angle]), 0, 0.78, colours[name]) for name, angle in plane.estimates.items()]
    if plane.arc:
        start, end = plane.arc
        end += 2 * np.pi * (end < start)
        series.append(polar(np.linspace(start, end, 16 * size), 0.84, 1, "#F0C020"))
    dots(dial, series)
    if plane.truth is not None and size:
        x, y = (0.5 + 0.34 * np.cos(plane.truth)) * 2 * size, (0.5 - 0.34 * np.sin(plane.truth)) * size
        dial.put(int(x), int(y), "★", "bold")
