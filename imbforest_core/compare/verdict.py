"""A comparison's two answers, the same on the page and at the command line, as plain text."""

from collections.abc import Hashable

from imbforest_core.compare.comparison import Comparison
from imbforest_core.compare.standing import Standing, beats_guessing
from imbforest_core.formatting import number, with_interval
from imbforest_core.metrics.bootstrap import TOO_FEW, Estimate
from imbforest_core.metrics.measures import is_as_good
from imbforest_core.models.methods import BASELINE_METHOD, METHODS
from imbforest_core.text import joined

RISK_QUESTION = "Which ranks and estimates risk best?"
FINDING_QUESTION = "Which finds events best?"
CLASS_QUESTION = "Which finds every class best?"


def headline(comparison: Comparison) -> str:
    """Both verdicts, in a sentence each."""
    finding = Standing.of(comparison)
    if reason := _no_verdict(comparison):
        return reason
    if len(finding.ranking) == 1 or not beats_guessing(comparison):
        if comparison.dataset.all_classes or beats_guessing(comparison):
            return verdict(comparison)
        return risk_verdict(comparison)
    leader = finding.ranking[0]
    best = comparison.estimate(leader).value
    name, figure = comparison.label(leader), f"G-mean {number(best)}"
    sought = "the classes" if comparison.dataset.all_classes else "events"
    found = f"no method clearly finds {sought} best (highest {figure})"
    if best == 0:
        found = "every method misses a whole class"
    elif finding.clear_leader:
        found = f"{name} clearly finds {sought} best ({figure})"
    elif behind := [comparison.label(key) for key in reversed(finding.behind)]:
        found += f", but {joined(behind, 3)} {'is' if len(behind) == 1 else 'are'} behind"
    if not comparison.is_fair and _threshold_caveat(comparison, finding):
        found += "; some do better at fair thresholds"
    first = f"At {comparison.rule}, {found}."
    if comparison.dataset.all_classes:
        return first
    ranks = Standing.of(comparison, "auc")
    key = advised(comparison) or ranks.ranking[0]
    name, figure = comparison.label(key), f"AUC {number(comparison.estimate(key, 'auc').value)}"
    if len(ranks.ranking) == 1:
        return f"{first} {risk_verdict(comparison)}"
    if ranks.clear_leader:
        return f"{first} {name} clearly ranks the rows best ({figure})."
    if advised(comparison):
        return f"{first} {name} ranks as well as any ({figure}) and is a plain model, so prefer it."
    return f"{first} {name} ranks the rows best ({figure}), though its lead may be chance."


def advised(comparison: Comparison) -> str | None:
    """The method that `risk_verdict` speaks for, if there is one."""
    if comparison.dataset.all_classes or _no_verdict(comparison) or not beats_guessing(comparison):
        return None
    standing = Standing.of(comparison, "auc")
    if standing.clear_leader or len(standing.ranking) == 1:
        return standing.clear_leader
    return None if _clearly_closest(comparison) else _plain_enough(comparison, standing)


def risk_verdict(comparison: Comparison) -> str:
    """Going by the AUC, and by Brier skill where that is clear. No threshold plays a part."""
    standing = Standing.of(comparison, "auc")
    if reason := _no_verdict(comparison):
        return reason
    leader = standing.ranking[0]
    name, best = comparison.label(leader), comparison.estimate(leader, "auc")
    is_alone = len(standing.ranking) == 1
    if comparison.has_enough_events and not beats_guessing(comparison):
        subject = f"{name} is not" if is_alone else "No method is"
        figure = "its AUC" if is_alone else f"the highest AUC, that of {name},"
        luck = ", which luck alone could give" if best.high >= 0.5 else ""
        return f"{subject} shown to beat guessing: {figure} is {with_interval(best)}{luck}."
    if is_alone:
        return f"{name} has an AUC of {with_interval(best)}."
    lead = _lead(comparison, standing, "auc", "AUC", "ranks the rows best")
    if (closest := _clearly_closest(comparison)) is None:
        if (plain := _plain_enough(comparison, standing)) is None:
            return lead
        name = comparison.label(plain)
        return f"{lead} {name} does as well as any and is a plain model, so prefer it."
    if closest == standing.clear_leader:
        return f"{lead} Its risks are also clearly the most accurate."
    return f"{lead} The risks of {comparison.label(closest)} are clearly the most accurate."


def verdict(comparison: Comparison) -> str:
    """Going by the G-mean, at the thresholds that `comparison` is judged by."""
    standing = Standing.of(comparison)
    if reason := _no_verdict(comparison):
        return reason
    leader = standing.ranking[0]
    name, best = comparison.label(leader), comparison.estimate(leader)
    rule = comparison.rule
    if len(standing.ranking) == 1:
        words = f"At {rule}, {name} reaches a G-mean of {with_interval(best)}."
    elif best.value == 0:
        words = f"No clear winner: at {rule} every method misses a whole class, for a G-mean of 0."
    elif comparison.has_enough_events and not beats_guessing(comparison):
        return (
            f"No winner: {name} has the highest G-mean at {rule}, {number(best.value)}, but no "
            "method is shown to beat guessing."
        )
    else:
        sought = "the classes" if comparison.dataset.all_classes else "events"
        claim = f"finds {sought} best at {rule}" if comparison.is_fair else f"leads at {rule}"
        words = _lead(comparison, standing, "g_mean", "G-mean", claim, f" at {rule}")
    return " ".join(filter(None, [words, _threshold_caveat(comparison, standing)]))


def _no_verdict(comparison: Comparison) -> str:
    if not comparison.is_finished:
        done = len(comparison.results) + len(comparison.failures)
        return f"No verdict yet: {done} of the {len(comparison.asked)} methods finished."
    if not comparison.results:
        return "No method could be run on this table."
    return ""


def _lead(
    comparison: Comparison,
    standing: Standing,
    measure: Hashable,
    noun: str,
    claim: str,
    where: str = "",
) -> str:
    leader = standing.ranking[0]
    name, best = comparison.label(leader), comparison.estimate(leader, measure).value
    close, behind = (
        _listed(comparison, keys, measure) for keys in (standing.close, standing.behind)
    )
    unfair = _plain_model_caveat(comparison, standing)
    if standing.clear_leader:
        return f"{name} {claim}: its {noun} of {number(best)} is clearly ahead of {behind}.{unfair}"
    tied = [
        comparison.label(key)
        for key in standing.close
        if number(comparison.estimate(key, measure).value) == number(best)
    ]
    ahead = f" It is clearly ahead of {behind}.{unfair}" if behind else ""
    if tied:
        opening = f"{joined([name, *tied], 3)} share the highest {noun}, {number(best)}."
        return f"No clear winner{where}: {opening}{ahead.replace('It is', f'{name} is', 1)}"
    doubt = f"its lead over {close}" if comparison.has_enough_events else f"with {TOO_FEW} that"
    return (
        f"No clear winner{where}: {name} has the highest {noun}, {number(best)}, but {doubt} may "
        f"be chance.{ahead}"
    )


def _clearly_closest(comparison: Comparison) -> str | None:
    """The method whose risks are clearly the most accurate, and better than the prevalence."""
    key = Standing.of(comparison, "brier_skill").clear_leader
    return None if key is None or comparison.estimate(key, "brier_skill").low <= 0 else key


def _plain_enough(comparison: Comparison, standing: Standing) -> str | None:
    """Where the lead is in doubt, the best plain model is the one to take if it does as well."""
    leader = standing.ranking[0]
    plain = next((key for key in standing.ranking if METHODS[key].is_plain), None)
    if plain is None or all(METHODS[key].is_plain for key in (leader, *standing.close)):
        return None
    if plain != leader and not is_as_good(comparison.difference(plain, leader, "auc")):
        return None
    return plain


def _plain_model_caveat(comparison: Comparison, standing: Standing) -> str:
    """Beating straight lines is not beating a plain model."""
    is_plain = [METHODS[key].has_odds_ratios for key in (standing.ranking[0], *standing.behind)]
    if is_plain[0] or not any(is_plain) or BASELINE_METHOD in standing.behind:
        return ""
    plain = comparison.label(BASELINE_METHOD).lower()
    why = "is not clearly behind" if BASELINE_METHOD in standing.ranking else "was not compared"
    return f" That does not show it to be better than a plain model, since {plain} {why}."


def _threshold_caveat(comparison: Comparison, standing: Standing) -> str:
    """Names each method that looks worse here than it is, because of where it flags."""
    other = comparison.at(fair=not comparison.is_fair)
    leader, *others = standing.ranking

    def is_held_back(key: str) -> bool:
        gain = Estimate.of_difference(
            *(each.performance(key).measures["g_mean"] for each in (other, comparison))
        )
        if comparison.is_clear(gain) and gain.value > 0:
            return True
        if comparison.is_fair or key not in standing.behind or not gain.value > 0:
            return False
        gap = other.difference(leader, key)
        return not (other.is_clear(gap) and gap.value > 0)

    held_back = [key for key in standing.ranking if is_held_back(key)]
    if comparison.is_fair:
        held_back = [key for key in held_back if key in others]
    if not held_back or not beats_guessing(comparison):
        return ""
    figures = [
        f"{other.label(key)} reaches {number(other.estimate(key).value)}" for key in held_back
    ]
    return f"The threshold is part of the reason: at {other.rule}, {joined(figures, len(figures))}."


def _listed(comparison: Comparison, keys: list[str], measure: Hashable) -> str:
    values = (number(comparison.estimate(key, measure).value) for key in keys)
    names = [f"{comparison.label(key)} ({value})" for key, value in zip(keys, values, strict=True)]
    return joined(names, most=5 if len(names) <= 5 else 3)
