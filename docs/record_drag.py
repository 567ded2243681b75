"""Record the README's moving picture. Run `python -m docs.record_drag` from the checkout."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from tests.browser.driver import App, fresh_app

PICTURE = Path(__file__).with_name("images") / "drag.gif"
STEP_MS, PAUSE_MS = 70, 1400


def record(app: App) -> tuple[list[Image.Image], list[int]]:
    """The frames, and how long each shows: from 0.5, down past π̂, and back to it."""
    page, knob = app.page, app.page.locator(".knob")

    def place_of(mark: str) -> tuple[float, float]:
        app.main.get_by_role("button", name=mark, exact=True).click()
        box = app.wait() and knob.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    (prevalence, _), (usual, y) = place_of("π̂"), place_of("0.5")
    board, beyond = page.locator(".board").bounding_box(), prevalence - 0.7 * (usual - prevalence)
    frames, durations = [], []
    page.mouse.move(usual, y)
    page.mouse.down()
    for start, end, steps in ((usual, usual, 1), (usual, beyond, 30), (beyond, prevalence, 12)):
        for eased in (1 - np.cos(np.linspace(0, np.pi, steps))) / 2:
            page.mouse.move(start + eased * (end - start), y)
            frames.append(Image.open(io.BytesIO(page.screenshot(clip=board))).convert("RGB"))
            durations.append(STEP_MS)
        durations[-1] = PAUSE_MS if end != beyond else 4 * STEP_MS
    return frames, durations


def main() -> None:
    with fresh_app(1280, 760) as app:
        frames, durations = record(app.open("threshold"))
    # One palette for all, so that each frame stores only what moved.
    palette = frames[-1].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(PICTURE, save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
