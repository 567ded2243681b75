"""What-if's board: the threshold's other faces and 1,000 patients, following the drag."""

from imbforest_core.report.boards.what_if import patients_data
from imbforest_core.threshold.consequences import Scenario
from pages.shell.q_control import Board

_BOARD = Board("what_if", "patients")


def show_board(scenario: Scenario) -> None:
    _BOARD.show(patients_data(scenario))
