"""The Threshold page's board: the curves, scores, counts and ROC point that follow q."""

from imbforest_core.formatting import fixed
from imbforest_core.report.boards.control import Mark, control_data
from imbforest_core.threshold.q_scale import Landmarks, q_grid, score_bins
from imbforest_core.validation.held_out import HeldOutScores
from pages.shell.q_control import Board

_BOARD = Board("threshold", "curves")


def show_board(held_out: HeldOutScores, marks: Landmarks, q: float, draft: str) -> None:
    """`draft` is written across the curves, unless they are final."""
    dataset = held_out.dataset
    others = [label for label in dataset.labels.cat.categories if label != dataset.event]
    data = control_data(
        held_out.ranked.curve_at(q_grid(held_out, marks.peak.q, q)),
        held_out,
        q,
        [
            Mark("π̂", marks.prevalence.q, "The share of training rows that are events: RFQ's q"),
            Mark("Peak", marks.peak.q, "The q with the highest G-mean on these rows"),
            Mark("0.5", marks.usual.q, "The usual q, and most methods' published one"),
        ],
        {
            "event": dataset.schema.event_words,
            "draft": draft,
            "auc": fixed(held_out.ranked.auc),
            "other": others[0] if len(others) == 1 else "the rest",
            "bins": score_bins(held_out).to_dict("list"),
        },
    )
    _BOARD.show(data)
