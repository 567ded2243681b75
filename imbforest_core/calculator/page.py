"""The calculator's one file. page.html lays it out, and the scripts beside it run it."""

from dataclasses import asdict
from pathlib import PurePath

from imbforest_core.calculator import about
from imbforest_core.calculator.fields import fields_of
from imbforest_core.calculator.packing import packed_scorer
from imbforest_core.deploy.archive import check_savable
from imbforest_core.deploy.card import KEY, card_of
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.patient import is_near_threshold
from imbforest_core.errors import SettingError
from imbforest_core.formatting import share
from imbforest_core.report.document import web
from imbforest_core.report.wording import NOT_A_DEVICE
from imbforest_core.text import printable, quoted

FIRST_FIELDS = 12


def check_name(path: PurePath) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise SettingError(
            f"The calculator is a web page, which would not open as {quoted(path.name)}. "
            "End its name in .html."
        )


def calculator_bytes(
    model: SavedModel, intended_for: str = "", test: FrozenValidation | None = None
) -> bytes:
    """The caller has seen to `disclosure.disclosures`. `test` is the study's test set, judged."""
    check_savable(model)
    fields, schema, intended_for = fields_of(model), model.schema, printable(intended_for).strip()
    data = {
        "scorer": packed_scorer(model.scorer),
        "calibration": asdict(model.recalibration),
        "q": model.threshold.q,
        "near": [_edge_of_near(model, end) for end in (0.0, 1.0)],
        "hasUnknowns": model.scorer.has_unknowns,
        "fields": [field.for_the_script() for field in fields],
    }
    is_named = schema.outcome.title in schema.event_words
    return web.render(
        __package__,
        title=f"Risk of “{schema.event_words}”",
        outcome="" if is_named else schema.outcome.title,
        intended_for=intended_for,
        only_for=about.only_for(model),
        warning=about.warning(model, test),
        first=fields[:FIRST_FIELDS],
        rest=fields[FIRST_FIELDS:],
        card=card_of(model),
        card_key=KEY,
        threshold=share(model.threshold_risk),
        facts=about.facts(model, intended_for),
        performance=about.performance(model, test),
        performance_key=about.performance_key(model),
        not_a_device=NOT_A_DEVICE,
        data=data,
        style=web.source(__package__, "page.css"),
        script=web.source(__package__, "scoring.js", "reading.js", "points.js", "page.js"),
    )


def _edge_of_near(model: SavedModel, far: float) -> float:
    """The last score on the way from the threshold to `far` that Predict would call near it."""
    near = model.threshold.q
    for _ in range(40):
        middle = (near + far) / 2
        near, far = (middle, far) if is_near_threshold(model, middle) else (near, middle)
    return near
