from playwright.sync_api import expect


def test_rotterdam_at_ten_years_goes_from_the_data_page_to_a_report(app, tmp_path):
    app.open("?data=rotterdam").choose("Unit", "years").enter("Horizon", "10")
    expect(app.main).to_contain_text("a risk of 45.0%. The plain Kaplan–Meier risk is 44.8%.")
    app.choose("Method", "Logistic regression").go("What-if").section("How accurate")
    expect(app.main).to_contain_text("Of 1,000 patients, 450 have the event")
    before = app.main.get_by_text("By the horizon, the event comes to").inner_text()
    app.main.get_by_role("radio", name="Our workload").click()
    expect(app.wait().main.get_by_text("By the horizon, the event")).not_to_have_text(before)
    report = app.section("keep it").save("Report as HTML", tmp_path).read_text("utf-8")
    assert "Lost early" in report and "The cumulative risk of flagged" in report
