from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from pages.parts.lessons.address import LESSONS


def takeaway(app):
    return app.main.locator(".st-key-lesson_takeaway h5")


def picture(app):
    return app.main.locator(".js-plotly-plot")


def drawn(app):
    return picture(app).evaluate("plot => JSON.stringify([plot.data, plot.layout.shapes])")


def parameters(app):
    return dict(parse_qsl(urlsplit(app.page.url).query))


def press(app, label):
    app.main.get_by_text(label, exact=True).click()
    app.wait()


def test_a_control_changes_every_lesson_and_all_of_it_fits_the_screen(app):
    app.open("lessons")
    for number, lesson in enumerate(LESSONS.values(), 1):
        press(app, f"{number} {lesson.tab}")
        expect(app.main.locator("h1")).to_have_text(lesson.title)
        words, marks, place = takeaway(app).inner_text(), drawn(app), picture(app).bounding_box()
        slider = app.main.get_by_role("slider").first
        slider.press("ArrowRight" if lesson.key in ("costs", "luck") else "ArrowLeft")
        expect(takeaway(app)).not_to_have_text(words)
        app.wait()
        assert drawn(app) != marks
        assert picture(app).bounding_box() == place
        expect(picture(app)).to_be_in_viewport(ratio=1)
        expect(app.main.locator("h1")).to_be_in_viewport(ratio=1)


def test_a_link_gives_another_visitor_the_same_picture_and_reset_undoes_it(new_app):
    lecturer = new_app().open("lessons?lesson=rebalance&view=sampling&data=yeast&q=0.1")
    default = takeaway(lecturer).inner_text()
    lecturer.main.get_by_role("slider").first.press("ArrowLeft")
    expect(takeaway(lecturer)).to_contain_text("draw 5 non-events")
    lecturer.wait()
    lesson = {"lesson": "rebalance", "view": "sampling"}
    assert parameters(lecturer) == lesson | {"ratio": "5", "data": "yeast", "q": "0.1"}

    press(lecturer, "Link to this picture")
    link = lecturer.main.get_by_test_id("stCode").inner_text().strip()
    assert link == f"{lecturer.url}/lessons?lesson=rebalance&view=sampling&ratio=5"
    student = new_app().open(link.removeprefix(f"{lecturer.url}/"))
    expect(takeaway(student)).to_have_text(takeaway(lecturer).inner_text())
    assert drawn(student) == drawn(lecturer)

    press(student, "Reset")
    expect(takeaway(student)).to_have_text(default)
    assert "ratio" not in parameters(student)
    student.page.go_back()
    expect(takeaway(student)).to_contain_text("draw 5 non-events")


def test_a_damaged_link_opens_on_the_defaults_and_the_rest_of_the_page_works(app):
    app.open("lessons?lesson=luck&view=none&events=-3&study=nan")
    expect(picture(app)).to_contain_text("As study 1 sees it")
    press(app, "Redraw")
    press(app, "Redraw")
    press(app, "Events by chance")
    expect(picture(app)).to_contain_text("As study 3 sees it")
    expect(takeaway(app)).to_contain_text("while π̂ runs from")
    press(app, "The mathematics")
    expect(app.main.locator(".katex-display").first).to_be_visible()
    expect(app.main.locator(".katex-error")).to_have_count(0)
    app.page.set_viewport_size({"width": 1024, "height": 768})
    picture(app.wait()).hover()
    app.main.get_by_role("button", name="Fullscreen").click()
    app.page.wait_for_function("document.querySelector('.main-svg')?.clientHeight > 600")
    expect(picture(app)).to_be_in_viewport(ratio=0.95)
