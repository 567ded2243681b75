"""`imbforest describe`: how a table is read, and how rare its event is."""

import argparse
from dataclasses import asdict
from typing import Any

from imbforest_core.cli import console
from imbforest_core.cli.table_arguments import add_table_arguments, load_table, study_of
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.overview import flow_table, site_counts
from imbforest_core.errors import DataError
from imbforest_core.formatting import percent
from imbforest_core.reading.read import account_of
from imbforest_core.report.document.blocks import Document
from imbforest_core.taxonomy.kinds import TYPES, minority_taxonomy
from imbforest_core.text import counted, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    table = load_table(args)
    study, warnings = study_of(args, table)
    facts = _facts(study.dataset) | {"warnings": warnings}
    if args.json:
        console.print_json(facts)
    else:
        console.show(_described(f"{table.name}: {account_of(table)}", facts))


def _taxonomy(dataset: Dataset) -> dict[str, int | None]:
    try:
        found = minority_taxonomy(dataset.X, dataset.y, pos_label=True, groups=dataset.groups)
    except DataError:  # Too few rows to have five neighbours.
        return dict.fromkeys(TYPES)
    return {kind: int((found["type"] == kind).sum()) for kind in TYPES}


def _sites(dataset: Dataset) -> list[dict[str, Any]] | None:
    return None if dataset.sites is None else site_counts(dataset).to_dict("records")


def _facts(dataset: Dataset) -> dict[str, Any]:
    return {
        "rows": dataset.rows,
        "rows_without_outcome": dataset.rows_without_outcome,
        "outcome": dataset.outcome,
        "event": dataset.event,
        "events": dataset.events,
        "prevalence": dataset.prevalence,
        "imbalance_ratio": dataset.imbalance_ratio,
        "weighting": dataset.weighting or None,
        "horizon_risk": asdict(dataset.horizon_risk) if dataset.horizon_risk else None,
        "flow": flow_table(dataset).to_dict("records"),
        "sites": _sites(dataset),
        "held_out": {"rows": test.rows, "events": test.events} if (test := dataset.test) else None,
        "columns": [
            {"name": c.name, "role": c.role, "missing": c.missing, "reason": c.reason or None}
            for c in dataset.columns
        ],
        "taxonomy": _taxonomy(dataset),
        "groups": None if dataset.groups is None else int(dataset.groups.max()) + 1,
        "precautions": [
            {"overrule": taken.undo.value, "overruled": taken.is_overruled, "text": str(taken)}
            for taken in dataset.precautions
        ],
    }


def _described(title: str, facts: dict[str, Any]) -> Document:
    types = ", ".join(f"{n:,} {kind}" for kind, n in facts["taxonomy"].items() if n is not None)
    said = {
        "Outcome": f"{quoted(facts['outcome'])}, with the event {quoted(facts['event'])}",
        "Rows": f"{facts['rows']:,} used, {facts['rows_without_outcome']:,} without an outcome",
        "Events": f"{facts['events']:,}",
        "Prevalence": f"{100 * facts['prevalence']:.3g}%"
        + f", weighted {facts['weighting']}" * bool(facts["weighting"]),
    }
    if risk := facts["horizon_risk"]:
        lost = f"counting the {counted(risk['lost'], 'row')} lost before the horizon"
        said["Risk"] = f"{percent(risk['value'])} by {risk['name']}, {lost}"
    said["Imbalance"] = f"{facts['imbalance_ratio']:,.1f} other rows per event"
    said["Taxonomy"] = types or "undefined: too few rows"
    if held := facts["held_out"]:
        said["Held out"] = f"{counted(held['rows'], 'row')}, {counted(held['events'], 'event')}"
    document = Document(title)
    document.facts(said)
    if len(facts["flow"]) > 2:
        steps = [(s["step"], f"{s['excluded']:,}", f"{s['remaining']:,}") for s in facts["flow"]]
        document.rows(["Cohort", "Left out", "Remaining"], steps)
    if facts["sites"]:
        sites = [(s["site"], f"{s['rows']:,}", f"{s['events']:,}") for s in facts["sites"]]
        document.rows(["Site", "Rows", "Events"], sites)
    rows = [
        (c["name"], c["role"] + (f" ({c['reason']})" if c["reason"] else ""), f"{c['missing']:,}")
        for c in facts["columns"]
    ]
    document.rows(["Column", "Role", "Missing"], rows)
    return document
