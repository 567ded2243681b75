"""Whether risks can be believed, in words: the one wording for every cohort and every door."""

from collections.abc import Iterator
from enum import Enum, auto

from imbforest_core.cautions import Caution, Concern
from imbforest_core.formatting import fixed, interval, share
from imbforest_core.metrics.bootstrap import FEWEST_FOR_A_VERDICT, Estimate
from imbforest_core.metrics.calibration import Calibration
from imbforest_core.report.wording import name_of
from imbforest_core.text import counted
from imbforest_core.threshold.assessment import RiskAssessment

NEAR_ENOUGH = 0.8, 1.25
"""A slope or an observed / expected between these would change few decisions."""
BY_CONSTRUCTION = (
    "In development the risks were calibrated on the same population, so observed / expected and "
    "the slope are near 1, and the intercept near 0, by construction; only other patients test "
    "them."
)
FIGURE_KEY = (
    "The curve is a smooth estimate with its 95% band, drawn if there are 20 events. Each point is "
    "a group of patients with similar scores. The bars beneath show where the risks of the events "
    "(up) and of the others (down) lie. The axes are stretched at low risks."
)
TABLE_KEY = (
    "A slope under 1 means that risks are too extreme. An intercept under 0, or observed / "
    "expected under 1, means that they are too high. The Brier score is the mean squared error of "
    "the risks, so lower is better. The AUC is how often an event outscores a non-event."
)


class Agreement(Enum):
    """Of the risks around the threshold with what happened."""

    AGREES = auto()
    TOO_FEW_TO_TELL = auto()
    WRONG_THERE = auto()
    DOUBTFUL_ELSEWHERE = auto()


def agreement(calibration: Calibration, q: float) -> Agreement:
    near = calibration.bin_near(q)
    if not calibration.holds_near(q):
        return Agreement.WRONG_THERE
    if min(near.events, near.rows - near.events) < FEWEST_FOR_A_VERDICT:
        return Agreement.TOO_FEW_TO_TELL
    return Agreement.DOUBTFUL_ELSEWHERE if any(_overall(calibration, "")) else Agreement.AGREES


def verdict(assessment: RiskAssessment, q: float) -> str:
    overall = _overall(assessment.calibration, "Over all patients")
    return " ".join([_near(assessment, q), *map(str, overall)])


def cautions(assessment: RiskAssessment, q: float, where: str) -> Iterator[Caution]:
    """`where` opens a sentence, as "In the test set" does."""
    overall = list(_overall(assessment.calibration, where))
    # With a handful of events nearly every figure may be off, which says nothing new.
    yield from (each for each in overall if each.is_grave or assessment.has_enough_events)
    is_said = any(caution.is_grave for caution in overall)
    if not is_said and agreement(assessment.calibration, q) is Agreement.WRONG_THERE:
        yield Caution(Concern.RISK_AT_THRESHOLD, f"{where}, {_near(assessment, q)}")


def _near(assessment: RiskAssessment, q: float) -> str:
    near, calibration = assessment.calibration.bin_near(q), assessment.calibration
    fewest = min((int(near.events), "event"), (int(near.rows - near.events), "non-event"))
    ending = {
        Agreement.AGREES: ", which agrees",
        Agreement.TOO_FEW_TO_TELL: f"; with {counted(*fewest)} among them, that is too few to tell",
        Agreement.WRONG_THERE: ", so the risks there are too "
        + ("high" if near.predicted > near.high else "low"),
        Agreement.DOUBTFUL_ELSEWHERE: "",
    }[agreement(calibration, q)]
    weighted = " when weighted to the prevalence" if calibration.is_weighted else ""
    return (
        f"{name_of(assessment)} gave the {counted(int(near.rows), 'patient')} around its threshold "
        f"an average risk of {share(near.predicted)}, and {share(near.observed)} "
        f"({share(near.low)} to {share(near.high)}) had the event{weighted}{ending}."
    )


def _overall(calibration: Calibration, where: str) -> Iterator[Caution]:
    yield from slope_caution(calibration.slope, where)
    yield from level_caution(calibration.observed_over_expected, where)


def _how_sure(ratio: Estimate) -> tuple[str, bool] | None:
    """The verb for a figure that should be 1, and whether it is grave. None if all is well."""
    is_far = ratio.value < NEAR_ENOUGH[0] or ratio.value > NEAR_ENOUGH[1]
    if ratio.excludes(1):
        return ("are", True) if is_far else ("are a little", False)
    return ("may be", False) if is_far else None


def slope_caution(slope: Estimate, where: str) -> Iterator[Caution]:
    if found := _how_sure(slope):
        verb, is_grave = found
        fault, how = ("extreme", "less") if slope.value < 1 else ("alike", "more")
        meaning = f", so patients differ {how} in risk than the model says" * is_grave
        text = (
            f"{where}, the risks {verb} too {fault}: the calibration slope is "
            f"{interval(slope, fixed)} where 1 is right{meaning}."
        )
        yield Caution(Concern.SLOPE, text, is_grave)


def level_caution(
    ratio: Estimate, where: str, concern: Concern = Concern.LEVEL
) -> Iterator[Caution]:
    if found := _how_sure(ratio):
        text = (
            f"{where}, the risks {found[0]} too {'high' if ratio.value < 1 else 'low'}: there were "
            f"{interval(ratio, fixed)} times as many events as they predict."
        )
        yield Caution(concern, text, found[1])
