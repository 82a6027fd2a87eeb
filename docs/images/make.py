"""Remakes the pictures from real runs: python docs/images/make.py [NAME ...]"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont
from rich.style import Style

import sim
from sim.study.run import conduct, executor_for
from sim.study.study import Study, document_of
from sim.ui.dashboard.board import Board

HERE = Path(__file__).parent
CELL = 12, 24  # Pixels.
PAPER, INK = "#14161A", "#DDDDDD"
BRAILLE = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]  # Each bit's column and row.


class Camera(Board):
    """Keeps the last frame from before the end."""

    def glimpse(self, run, glimpse):
        super().glimpse(run, glimpse)
        if self.share < 0.99:
            self.kept = self.picture(126, 45, with_keys=True)


def painted(canvas):
    """A frame as a terminal would show it."""
    fonts = [ImageFont.truetype(findfont(f"DejaVu Sans Mono:weight={weight}"), 20) for weight in (400, 700)]
    image = Image.new("RGB", ((canvas.width + 2) * CELL[0], (canvas.height + 1) * CELL[1]), PAPER)
    pen = ImageDraw.Draw(image)
    for row, cells in enumerate(canvas.cells):
        for column, (character, name) in enumerate(cells):
            x, y, style = (column + 1) * CELL[0], (row + 0.5) * CELL[1], Style.parse(name or "none")
            colour = style.color.get_truecolor().hex if style.color else INK
            if style.bgcolor:
                pen.rectangle((x, y, x + CELL[0] - 1, y + CELL[1] - 1), style.bgcolor.get_truecolor().hex)
            if "\u2800" <= character <= "\u28ff":  # The font has no braille.
                for bit, (across, down) in enumerate(BRAILLE):
                    if ord(character) >> bit & 1:
                        pen.circle((x + 6 * across + 3, y + 6 * down + 3), 1.5 if style.dim else 2, colour)
            else:
                pen.text((x, y), character, colour, fonts[bool(style.bold)])
    return image


def dashboard():
    for _ in range(2):  # The first time may include compiling.
        with Camera(None) as camera:
            conduct(Study(document_of("shop")), executor_for(1), None, camera)
    painted(camera.kept).save(HERE / "dashboard.png", optimize=True)


def stress():
    oilo = [sys.executable, HERE.parents[1] / "run_sim.py"]
    with TemporaryDirectory() as out:
        subprocess.run([*oilo, "stress", "shop", "--jobs", "2", "--out", out], check=True)
        subprocess.run([*oilo, "report", out], check=True)
        shutil.copyfile(Path(out, "figures/stress.png"), HERE / "stress.png")


def worth(name, *operators):
    results = sim.run(name, overrides={"monitor.cone": "none", "sweep": {"operator": [None, *operators]}})
    (HERE / f"{name}.png").write_bytes(results.plot("operators").rendered("png", dpi=130))


PICTURES = {
    "dashboard": dashboard,
    "stress": stress,
    "probing": lambda: worth("probing", "probing"),
    "pricing": lambda: worth("pricing", "pricing", {"kind": "pricing", "uses": "truth"}),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]()
