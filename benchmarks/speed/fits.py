"""The rows that time fits. Each takes the earlier version and the working tree."""

from collections.abc import Iterator
from functools import partial

from imblearn.ensemble import BalancedRandomForestClassifier

from benchmarks import peers
from benchmarks.measuring import THREADS, timed, verdict
from benchmarks.speed.rows import Row, in_turns
from benchmarks.speed.versions import Version
from benchmarks.tables import TABLES, Table, friedman


def _fit_seconds(versions: tuple[Version, ...], estimator: str, table: Table) -> list[float]:
    return in_turns(*(partial(version.fit, estimator, table) for version in versions))


def fastest_peer(*versions: Version) -> Iterator[Row]:
    """Of ranger and YDF: the other two peers of `benchmarks.fit` take minutes, and never lead."""
    for make in TABLES:
        table = make()
        ranger = peers.r_fit("ranger", table)
        found = {"ranger": ranger[0] if ranger else None, "YDF": peers.ydf_seconds(table)}
        times = {name: seconds for name, seconds in found.items() if seconds}
        if len(times) < len(found):
            missing = " and ".join(sorted(found.keys() - times.keys()))
            yield Row("RFQ's fit against the fastest peer", "", "", "8×", f"needs {missing}")
            return
        peer = min(times, key=times.__getitem__)
        ours = _fit_seconds(versions, "RFQClassifier", table)
        before, now = (f"{s:.3g} s, {times[peer] / s:.1f}×" for s in ours)
        work = f"RFQ's lead on {peer} ({times[peer]:.3g} s): {table.title}"
        yield Row(work, before, now, "8×", verdict(times[peer] / ours[1] >= 8))


def _growth(
    versions: tuple[Version, ...], work: str, estimator: str, tables: list[Table], most: float
) -> Row:
    small, large = (_fit_seconds(versions, estimator, table) for table in tables)
    before, now = (
        f"{first:.3g} s to {last:.3g} s, {last / first:.1f}×"
        for first, last in zip(small, large, strict=True)
    )
    return Row(work, before, now, f"{most:g}× the time", verdict(large[1] / small[1] <= most))


def rfq_growth(*versions: Version) -> Iterator[Row]:
    work = "Ten times the rows, 50,000 to 500,000 × 30: RFQ with 100 trees"
    tables = [friedman(rows, 30, 100) for rows in (50_000, 500_000)]
    yield _growth(versions, work, "RFQClassifier", tables, 15)


def brf(*versions: Version) -> Iterator[Row]:
    """Only our time includes out-of-bag scores."""
    table = friedman(50_000, 100, 1000)
    theirs = BalancedRandomForestClassifier(
        table.trees, max_features=table.mtry, n_jobs=THREADS, random_state=0
    )
    peer, _ = timed(partial(theirs.fit, table.X, table.y))
    ours = _fit_seconds(versions, "BRFClassifier", table)
    before, now = (f"{seconds:.3g} s, {peer / seconds:.1f}×" for seconds in ours)
    work = f"BRF's lead on imbalanced-learn ({peer:.3g} s): 50,000 × 100, 1,000 trees"
    yield Row(work, before, now, "20×", verdict(peer / ours[1] >= 20))


def ete_growth(*versions: Version) -> Iterator[Row]:
    work = "Four times the rows, 50,000 to 200,000 × 20: ETE with five trees"
    tables = [friedman(rows, 20, 5) for rows in (50_000, 200_000)]
    yield _growth(versions, work, "ETEClassifier", tables, 6)
