from playwright.sync_api import expect

WARD = "Ward export\n\nid;CRP;complication\n" + "".join(
    f"{n};{'pending' if n == 7 else f'{n * 37 % 100},5'};{'Bleed' if n % 20 == 0 else 'None'}\n"
    for n in range(100)
)


def upload(app, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    app.main.locator("input[type=file]").first.set_input_files(file)


def test_an_upload_is_private_and_outlives_a_bad_one(new_app):
    app = new_app().open()
    upload(app, "ward.csv", WARD)
    expect(app.main).to_contain_text("5 of 100 rows (5.0%) have the event “Bleed”")
    expect(app.main.locator(".st-key-account")).to_contain_text("“pending”")

    other = new_app().open("?data=upload")
    expect(other.main).to_contain_text("267 of 7,816 rows")
    expect(other.page.locator("body")).not_to_contain_text("ward.csv")

    upload(app.wait(), "broken.xlsx", "not a workbook")
    expect(app.main).to_contain_text("broken.xlsx was not loaded")
    app.wait().go("Taxonomy").go("Data")
    expect(app.main).to_contain_text("5 of 100 rows")
    app.main.get_by_role("tab", name="How it was read").click()
    expect(app.main.get_by_text("decimal comma, names in row 3")).to_be_visible()


def test_hostile_names_stay_text(app):
    # The picture's address is on the app's own server, and every request is watched.
    picture, event = "![x](/app/static/spy.png)", "<b>%{y}</b>$a$"
    rows = (f"{'*odd*' if n == 0 else n / 7},{event if n % 9 == 0 else 'no'}\n" for n in range(90))
    requests = []
    app.page.on("request", lambda request: requests.append(request.url))
    upload(app.open(), "`a` **b**.csv", f"{picture},=1+1\n{''.join(rows)}")
    expect(app.main).to_contain_text("10 of 90 rows")
    shown = app.wait().main.inner_text().replace("\u2060", "")
    for text in (picture, event, "*odd*", "`a` **b**.csv"):
        assert text in shown
    assert event in app.main.locator(".st-key-classes").inner_text().replace("\u2060", "")
    assert app.main.locator("img:not([src^=data])").count() == 0
    assert [url for url in requests if "spy" in url] == []
