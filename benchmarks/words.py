"""Count the words on each page's first screen: `python -m benchmarks.words [FOLDER]`.

A word is a run of characters with two letters together, drawn within the main area of a window
of 1366 x 768. Charts' labels count, and the cells of a scrolling table, which is a canvas, do not.
With a folder, each screen is saved there too.
"""

import sys
from pathlib import Path

from tests.browser.driver import fresh_app

# Data is last, since on a first launch it opens with a note about the compiler.
PAGES = "Taxonomy Threshold Compare Variables What-if Predict Lessons Experiments Data"
COUNT = r"""main => {
    const count = node => {
        if (node.nodeType !== Node.TEXT_NODE)
            return [...(node.shadowRoot ?? node).childNodes].reduce((n, x) => n + count(x), 0);
        const parent = node.parentElement, range = new Range();
        if (!parent?.checkVisibility({visibilityProperty: true, opacityProperty: true})
            || getComputedStyle(parent).fontFamily.includes("Material Symbols")) return 0;
        return [...node.data.matchAll(/\S*\p{L}{2}\S*/gu)].filter(word => {
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            const box = range.getBoundingClientRect();
            return box.width > 0 && box.top >= 0 && box.bottom <= innerHeight;
        }).length;
    };
    return count(main);
}"""


def main() -> None:
    with fresh_app(1366, 768) as app:
        app.open()
        for title in PAGES.split():
            print(f"{title:12}{app.go(title).main.evaluate(COUNT):4}", flush=True)
            for pictures in sys.argv[1:]:
                app.page.screenshot(path=Path(pictures, f"{title}.png"))


if __name__ == "__main__":
    main()
