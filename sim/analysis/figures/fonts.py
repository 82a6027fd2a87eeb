"""Fonts for names in scripts that Matplotlib's own font lacks, such as Japanese."""

import warnings
from contextlib import suppress
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text


def add_missing_fonts(figure: Figure) -> None:
    """Have its text fall back on installed fonts, wherever the usual one has no glyph."""
    texts = figure.findobj(Text)
    characters = {each for text in texts for each in text.get_text() if not each.isspace()}
    families = _families_for(_lacking(findfont(FontProperties()), frozenset(characters)))
    for text in texts if families else ():
        text.set_fontfamily([*text.get_fontfamily(), *families])


def _lacking(file: str, characters: frozenset[str]) -> frozenset[str]:
    with suppress(RuntimeError, OSError):  # FreeType cannot open every font.
        font = get_font(file)
        return frozenset(each for each in characters if font.scalable * font.get_char_index(ord(each)) == 0)
    return characters


@cache
def _families_for(characters: frozenset[str]) -> list[str]:
    if not characters:
        return []
    # The system is asked, since Matplotlib's own list misses a font that was installed after its first use.
    files = sorted({*findSystemFonts(), *(font.fname for font in fontManager.ttflist)}, key=_preference)
    lacks = {file: _lacking(file, characters) for file in files if "lastresort" not in file.lower()}
    families = []
    while characters:
        best = min(lacks, key=lambda file: len(lacks[file] & characters))
        if characters <= lacks[best]:
            sample = "".join(sorted(characters)[:10])
            message = (
                f"No installed font has {sample}, which PNG and PDF show as boxes. Noto Sans has most scripts"
            )
            warnings.warn(message, stacklevel=1)
            break
        fontManager.addfont(best)
        families.append(get_font(best).family_name)
        characters &= lacks[best]
    return families


def _preference(file: str) -> tuple[bool, bool, bool, str]:
    """Sans-serif, like the rest of a figure, and TrueType, which a PDF embeds best."""
    name = file.lower()
    return (
        not any(word in name for word in ("sans", "gothic")),
        not name.endswith(".ttf"),
        "bold" in name,
        file,
    )
