import numpy as np
import pandas as pd
from playwright.sync_api import expect


def registry(rows=400):
    random = np.random.default_rng(0)
    age = random.integers(10, 90, rows)
    death, leaving = random.exponential(60_000 / age), random.exponential(2000, rows)
    admitted = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1000, rows), "D")
    return pd.DataFrame(
        {
            "admitted": admitted,
            "hospital": random.choice(["North", "South", "East"], rows),
            "age": age,
            "lactate": random.lognormal(size=rows).round(2),
            "follow-up days": np.minimum(death, leaving).round(),
            "status": np.where(death < leaving, "died", "alive"),
        }
    )


def test_from_a_raw_table_to_a_cohort_with_a_held_out_period(app):
    frame = registry()
    file = {"name": "r.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    app.open().main.locator("input[type=file]").first.set_input_files(file)
    app.main.get_by_role("button", name="Set a horizon").click()
    horizon = app.wait().main.get_by_role("textbox", name="Horizon")
    horizon.fill("180,5")
    horizon.press("Enter")
    app.wait().main.get_by_role("tab", name="Cohort").click()
    app.give_condition("where", "age", "180", "Add")
    expect(app.main.get_by_text("No row meets")).to_be_visible()
    app.give_condition("where", None, "18", "Add")
    app.main.get_by_role("tab", name="Groups").click()
    app.give_condition("hold_out", "admitted", "2022", "Hold out")

    early = frame[(frame.age >= 18) & (frame.admitted < "2022")]
    died = (early.status == "died") & (early["follow-up days"] <= 180.5)
    expect(app.main).to_contain_text(f"{died.sum()} of {len(early)} rows")
    expect(app.main).to_contain_text("Kaplan–Meier risk")
    expect(app.main).to_contain_text("Held out for testing")
