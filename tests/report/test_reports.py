import html as markup
import io
import re

import docx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from imbforest_core import load_model
from imbforest_core.cautions import Caution, Concern
from imbforest_core.cli import main
from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.data.choices import FollowUp
from imbforest_core.figures import static
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.read import read_bytes
from imbforest_core.report.document.blocks import Board, Document, Figure, Paragraph, Table
from imbforest_core.report.document.forms import HTML, WORD, document_bytes
from imbforest_core.report.sections.summary import add_further_cautions
from imbforest_core.report.study_report import study_document
from imbforest_core.study.analysis import Analysis, ExistingScore
from imbforest_core.study.study import Study
from imbforest_core.threshold.rules import Rule

MARKUP = "</script><img src=x>$a$"


@pytest.fixture(scope="module")
def review():
    rng = np.random.default_rng(0)
    lab = rng.normal(size=300).round(2)
    frame = pd.DataFrame(
        {
            "record": [f"MRN-{row // 2}" for row in range(300)],
            MARKUP: lab,
            "ward": rng.choice([f"a{MARKUP}", "b"], 300),
            "outcome": np.where(lab + rng.normal(size=300) > 2, f"ill{MARKUP}", "well"),
        }
    )
    table = read_bytes(frame.to_csv(index=False).encode(), "<img src=x>.csv")
    dataset = build_dataset(table, Choices("outcome", group="record"))
    analysis = Analysis.of(
        dataset,
        method="brf",
        settings=ModelSettings(40, seed=11),
        rule=Rule("sensitivity", 0.7),
        prevalence=0.02,
        existing_score=ExistingScore(MARKUP, False),
        subgroups=("ward",),
        notes=MARKUP,
    )
    return Study(dataset, analysis)


@pytest.fixture(scope="module")
def document(review):
    return study_document(review)


@pytest.fixture(scope="module")
def html(document):
    return document_bytes(document, HTML).decode()


def words_of(document):
    return " ".join(
        block.text if isinstance(block, Paragraph) else f"{block.caption} {block.rows}"
        for block in document.blocks
        if isinstance(block, Paragraph | Table)
    )


def test_it_says_what_was_done_in_the_order_of_a_paper(html, review):
    assert re.findall(r"<h2[^>]*>(\w+)", html) == [
        *(
            "Summary",
            "Methods",
            "Results",
            "Appendix",
            "Software",
            "TRIPOD",
            "References",
        )
    ]
    held_out = review.scenarios[0].calibrated.held_out
    for words in (
        f"AUC was {roc_auc_score(held_out.y, held_out.scores):.2f} (",
        "BRF (Chen, Liaw and Breiman",
        "40 trees",
        "a sensitivity of at least 70%, with 95% confidence, at an assumed prevalence of 2%",
        "whole groups of “record”",
        "This is internal validation",
        "To be 95% sure of 70%",
        "not a medical device",
        "Seed</th><td>11<",
        review.dataset.file_digest,
    ):
        assert words in html


def test_users_text_stays_text_and_nothing_is_fetched(html):
    assert "&lt;img src=x&gt;" in html and "<img src=x" not in html and len(html) < 900_000
    assert html.count("<script") == html.count("</script") == 2
    assert set(re.findall(r'<[^>"]*(?:src|href)=(.{0,11})', html)) == {'"data:image'}


def test_the_what_if_holds_counts_at_round_thresholds_and_no_patients_score(document, review):
    (stops,) = (block.data["stops"] for block in document.blocks if isinstance(block, Board))
    own = {review.scenario.q, review.held_out.prevalence}
    assert {q for q in stops["q"] if float(f"{q:.3g}") != q} <= own
    assert {len(column) for column in stops.values()} == {len(stops["q"])} and len(stops["q"]) < 900


def test_word_holds_the_same_tables_words_and_figures_as_html(document, html, monkeypatch):
    monkeypatch.setattr(static, "PRINT_DPI", 30)
    word = docx.Document(io.BytesIO(document_bytes(document, WORD)))
    cells = [cell.text for table in word.tables for row in table.rows for cell in row.cells]
    assert cells == list(map(markup.unescape, re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", html)))
    text = markup.unescape(re.sub(r"<[^>]*>", "", html))
    assert [each.text for each in word.paragraphs if each.text not in text] == []
    assert len(word.inline_shapes) == html.count("<img") == 9


def test_the_checklist_points_to_what_is_there_and_admits_what_is_not(document):
    tables = [block for block in document.blocks if isinstance(block, Table)]
    captions = {b.label: b.caption for b in document.blocks if isinstance(b, Table | Figure)}
    places = {number: place for number, _, place, _ in tables[-1].rows}
    assert places["20b"] == "In part: Table 1" and "by outcome" in captions["Table 1"]
    assert "by “ward”" in captions[places["14"].removeprefix("In part: ")]
    assert places["23a"].startswith("In part") and "In full" not in str(places)
    assert {places[item] for item in ("12d", "12f", "17", "20c", "23b", "24")} == {"Not given"}
    assert set(map(int, re.findall(r"\d+", " ".join(places)))) == set(range(1, 28))


def test_a_caution_is_listed_only_if_the_results_lack_it_and_a_key_is_given_once():
    document, key = Document(), "Lines are 95% intervals."
    document.paragraph("Over all patients, the risks are too high.")
    for caption in ("In development.", "In the test set."):
        document.table(pd.DataFrame({"a": [1]}), caption, document.key(key))
    said = ["In the test set, the risks are too high.", "The validation is small."]
    add_further_cautions(document, [Caution(Concern.DATA, words) for words in said])
    _, first, second, _, further = document.blocks
    assert (first.note, second.note, further.text) == (key, "The key is that of Table 1.", said[1])


def test_no_tables_note_repeats_another(document):
    notes = [block.note for block in document.blocks if isinstance(block, Table)]
    sentences = [each for note in notes for each in note.removesuffix(".").split(". ") if each]
    assert len(set(sentences)) == len(sentences) > 5


def test_the_methods_give_the_user_no_instructions(document):
    starts = [
        place for place, block in enumerate(document.blocks) if getattr(block, "level", 0) == 1
    ]
    methods = " ".join(block.text for block in document.blocks[starts[1] : starts[2]])
    assert "one of the model's predictors" in methods
    assert not re.findall(r"\b(?:[Yy]our?|page|Give|Choose|Check)\b|--\w", methods)


def test_a_forests_report_shows_which_predictors_matter_and_how(document):
    ranking, effects = [b.chart for b in document.blocks if isinstance(b, Figure)][1:3]
    assert ranking.layout.yaxis.ticktext[0].startswith("&lt;/script")
    risks = effects.data[0].y
    assert risks[-1] > 5 * risks[0]


def test_patient_rows_appear_only_when_asked(document, review):
    asked = words_of(study_document(review.but(with_patient_rows=True)))
    assert "MRN-" not in words_of(document)
    assert asked.count("MRN-") == review.scenarios[0].accuracy.counts.fn > 0


def registry(rows=700):
    rng = np.random.default_rng(1)
    age = rng.integers(10, 90, rows)
    death, lost = rng.exponential(9000 * np.exp(-(age - 50) / 15)), rng.uniform(0, 4000, rows)
    columns = {
        "age": age,
        "creatinine": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(80, 9, rows).round(1)),
        "year": rng.integers(2018, 2024, rows),
        "days": np.minimum(death, lost).round() + 1,
        "died": np.where(death < lost, "yes", "no"),
    }
    return pd.DataFrame(columns)


def test_a_registry_study_gives_its_flow_and_its_frozen_result():
    frame = registry()
    choices = Choices(
        "died", ("yes",), follow_up=FollowUp("days", 730), where=("age>=18",), hold_out="year>=2022"
    )
    dataset = build_dataset(read_bytes(frame.to_csv(index=False).encode(), "r.csv"), choices)
    study = Study(dataset, Analysis.of(dataset, method="logistic", tried=("logistic",)))
    document = study_document(study)
    flow = next(block.chart for block in document.blocks if isinstance(block, Figure))
    boxes = [int(n) for note in flow.layout.annotations for n in re.findall(r": (\d+)", note.text)]
    adults = frame[frame.age >= 18]
    later, is_lost = adults.year >= 2022, (adults.died == "no") & (adults.days < 730)
    assert boxes == [
        *(700, 700 - len(adults), later.sum(), (is_lost & ~later).sum(), dataset.rows),
        *(later.sum(), (is_lost & later).sum(), dataset.test.rows),
    ]
    auc, words = (
        roc_auc_score(dataset.test.y, study.fitted.scores(dataset.test.X)),
        words_of(document),
    )
    assert f"events), its AUC was {auc:.2f} (" in words and "Kaplan–Meier" in words
    assert "“died = yes within 730 days”" in words and "column's average" in words
    assert "Odds ratios of the final model" in words and "× age" in words
    assert "No verdict" not in words and "The methods that were tried" in words
    assert "trees" not in words and "internal validation:" not in words


def test_the_ending_picks_the_form_for_a_saved_model_too(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(static, "PRINT_DPI", 30)
    frame = registry()[["age", "died"]].assign(lab=np.arange(700) % 40 / 8)
    frame[:400].to_csv("old.csv", index=False)
    frame[400:].to_csv("new.csv", index=False)
    fit = ["fit", "old.csv", "--outcome", "died", "--method", "logistic", "-o", "model"]
    assert main([*fit, "--report", "r.pdf"]) == 2 and not (tmp_path / "model").exists()
    assert ".docx for Word" in capsys.readouterr().err
    assert main(fit) == main(["validate", "model", "new.csv", "--report", "v.docx"]) == 0
    model = load_model("model")
    auc = roc_auc_score(frame.died[400:] == "yes", model(frame[400:]).score)
    summary = {
        row.cells[0].text: row.cells[1].text for row in docx.Document("v.docx").tables[0].rows
    }
    assert summary["AUC"].startswith(f"{auc:.2f} (")
    model.report("alone.html")
    assert "died = yes" in (tmp_path / "alone.html").read_text("utf-8")
