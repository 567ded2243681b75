"""`imbforest describe`: how a table is read, and how rare its event is."""

import argparse
import json
from typing import Any

from imbforest_core.analysis.taxonomy import minority_taxonomy
from imbforest_core.cli.table_arguments import add_table_arguments, dataset_of, load_table
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.read import account_of
from imbforest_core.data.wording import counted, printable, quoted

_TYPES = ("safe", "borderline", "rare")
_NEIGHBOURS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    table = load_table(args)
    dataset = dataset_of(table, args)
    facts = _facts(dataset)
    if args.json:
        print(json.dumps(facts, indent=2, allow_nan=False))
    else:
        print(f"{printable(table.name)}: {account_of(table)}\n\n{_as_text(facts)}")


def _taxonomy(dataset: Dataset) -> dict[str, int | None]:
    if dataset.rows <= _NEIGHBOURS:
        return dict.fromkeys(_TYPES)
    types = minority_taxonomy(dataset.X, dataset.y, _NEIGHBOURS, pos_label=True)["type"]
    return {kind: int((types == kind).sum()) for kind in _TYPES}


def _facts(dataset: Dataset) -> dict[str, Any]:
    return {
        "rows": dataset.rows,
        "rows_without_outcome": dataset.rows_without_outcome,
        "outcome": dataset.outcome,
        "event": dataset.event,
        "events": dataset.events,
        "prevalence": dataset.prevalence,
        "imbalance_ratio": dataset.imbalance_ratio,
        "columns": [
            {"name": c.name, "role": c.role, "missing": c.missing, "reason": c.reason or None}
            for c in dataset.columns
        ],
        "taxonomy": _taxonomy(dataset),
        "warnings": list(dataset.warnings),
    }


def _as_text(facts: dict[str, Any]) -> str:
    types = ", ".join(f"{n:,} {kind}" for kind, n in facts["taxonomy"].items() if n is not None)
    lines = [
        f"Outcome     {quoted(facts['outcome'])}, with the event {quoted(facts['event'])}",
        f"Rows        {facts['rows']:,} used, {facts['rows_without_outcome']:,} without an outcome",
        f"Events      {facts['events']:,}",
        f"Prevalence  {100 * facts['prevalence']:.3g}%",
        f"Imbalance   {facts['imbalance_ratio']:,.1f} other rows per event",
        f"Taxonomy    {types or 'undefined with only ' + counted(facts['rows'], 'row')}",
        "",
    ]
    width = min(40, max(len("Column"), *(len(column["name"]) for column in facts["columns"])))
    lines.append(f"{'Column':<{width}}  {'Role':<11}  {'Missing':>9}")
    lines += [
        f"{printable(c['name']):<{width}}  {c['role']:<11}  {c['missing']:>9,}  {c['reason'] or ''}"
        for c in facts["columns"]
    ]
    return "\n".join(line.rstrip() for line in lines)
