"""How rare the event is, as squares that can be counted.

It is the app's first picture, and plain SVG spares the browser a second or two of loading Plotly.
"""

import math

from imbforest_core.figures import theme

SQUARES = 1000
_ASPECT = 2.5
_PITCH = 10


def rarity_picture(events: int, rows: int) -> tuple[str, str]:
    """An SVG with a square a row, or 1,000 in the same proportion, and what it shows in words.

    >>> rarity_picture(267, 7816)[1]
    '34 in every 1,000 rows'
    """
    squares = min(rows, SQUARES)
    share = events * squares / rows
    marked = min(max(round(share), 1), squares - 1)
    height = max(1, round(math.sqrt(squares / _ASPECT)))
    fills = theme.EVENT_COLOR, theme.translucent(theme.OTHER_COLOR, 0.25)
    marks = "".join(
        f'<rect x="{place // height * _PITCH}" y="{place % height * _PITCH}" '
        f'width="8" height="8" rx="1" fill="{fills[place >= marked]}"/>'
        for place in range(squares)
    )
    box = f"0 0 {math.ceil(squares / height) * _PITCH} {height * _PITCH}"
    amount = f"{share:.2g}" if share < 10 else f"{marked:,}"
    out_of = f"of {rows:,} rows" if rows == squares else f"in every {squares:,} rows"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}">{marks}</svg>'
    return svg, f"{amount} {out_of}"
