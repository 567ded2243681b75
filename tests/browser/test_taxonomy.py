from playwright.sync_api import expect

from imbforest_core import minority_taxonomy
from imbforest_core.examples.samples import load_sample


def test_an_event_is_chosen_on_the_map_or_in_the_table(new_app):
    dataset = load_sample("newthyroid")
    types = minority_taxonomy(dataset.X, dataset.y)["type"]
    types.index += 2  # As in the file, which counts from 1 and has a header.
    app = new_app(viewport={"width": 1280, "height": 1600}).open("taxonomy?data=newthyroid")
    heading = app.section("Which events").main.locator("h3").first

    rare = app.page.locator(".st-key-taxonomy_map .scatterlayer .trace").nth(1).locator(".point")
    rare.first.hover(force=True)
    expect(app.page.locator(".hovertext")).to_be_visible()
    rare.first.click(force=True)
    expect(heading).to_have_text(f"Row {types.index[types == 'rare'][0]} is rare")

    events = app.wait().page.get_by_test_id("stDataFrame").last
    events.click(position={"x": 16, "y": 33 * 3.5})
    expect(heading).to_have_text(f"Row {types.index[2]} is {types.iloc[2]}")
