"""axe-core's serious findings on a page of the app. `.ci/fetch-axe` fetches it."""

import os
from pathlib import Path

import pytest

AXE = Path(__file__).parents[2] / "build" / "axe" / "axe.min.js"
BACKGROUNDS = {"light": "rgb(255, 255, 255)", "dark": "rgb(15, 20, 28)"}
STREAMLITS = {
    # Its navigation puts a div for each section between the list and its items.
    "list": '[data-testid="stSidebarNavItems"]',
    "listitem": '[data-testid="stSidebarNavItems"] li',
}
"""Rules that Streamlit's own markup breaks, and where."""
FINDINGS = """async ([options, theirs]) => {
    const found = await axe.run({ ...options, resultTypes: ["violations"], elementRef: true });
    return found.violations.flatMap(({ id, nodes }) => nodes
        .filter((node) => ["serious", "critical"].includes(node.impact))
        .filter((node) => !(id in theirs && node.element.matches(theirs[id])))
        .map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`));
}"""


def findings_in_both_themes(app):
    if not AXE.exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Run .ci/fetch-axe for the checks of accessibility.")
    page, found = app.page, []
    page.evaluate(AXE.read_text("utf-8"))
    for theme, background in BACKGROUNDS.items():
        page.emulate_media(color_scheme=theme)
        page.wait_for_function(
            "(x) => getComputedStyle(document.querySelector('.stApp')).backgroundColor === x",
            arg=background,
        )
        # A theme changes only the colours.
        options = {} if theme == "light" else {"runOnly": ["color-contrast", "link-in-text-block"]}
        found += [
            f"{theme}, {x}" for x in app.wait().page.evaluate(FINDINGS, [options, STREAMLITS])
        ]
    return found
