"""The saved model's file: what it holds, that it lasts, and that no damage gets through."""

import copy
import io
import json
import math
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from imbforest_core import limits, load_model
from imbforest_core.deploy import archive, patient
from imbforest_core.deploy.archive import model_bytes, read_model, read_model_path
from imbforest_core.deploy.migrating import FIRST_ARRAYS
from imbforest_core.errors import FileError, ImbForestError, LimitError
from imbforest_core.writing.files import write_atomically

# Fitted on a simulated ward. Never make it again: files like it are in users' hands.
VERSION_1 = Path(__file__).parent / "version_1"
CONTENT = (VERSION_1 / "model.imbforest").read_bytes()
PINNED = pd.read_csv(VERSION_1 / "scores.csv")
with zipfile.ZipFile(io.BytesIO(CONTENT)) as opened:
    MEMBERS = {name: opened.read(name) for name in opened.namelist()}
DOCUMENT = json.loads(MEMBERS["model.json"])


def packed(changes, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as out:
        for name, content in (MEMBERS | changes).items():
            if content is not None:
                out.writestr(name, content)
    return file.getvalue()


def edited(path, value):
    document = part = copy.deepcopy(DOCUMENT)
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    return packed({"model.json": json.dumps(document)})


def test_a_version_1_file_still_gives_its_scores_for_complete_rows():
    complete = PINNED.dropna()
    with pytest.warns(UserWarning):
        results = load_model(VERSION_1 / "model.imbforest")(PINNED.iloc[:, :3])
    wanted = complete[["score", "risk", "flagged"]].reindex(PINNED.index)
    pd.testing.assert_frame_equal(results.iloc[:, :3].astype(float), wanted, rtol=1e-12)


def test_the_documented_format_is_enough_to_score_by_hand():
    arrays = {
        name: np.frombuffer(MEMBERS[f"forest/{name}.bin"], t) for name, t in FIRST_ARRAYS.items()
    }
    levels, curve = DOCUMENT["forest"]["levels"], DOCUMENT["calibration"]

    def leaf(tree, row):
        root = node = arrays["node_starts"][tree]
        while arrays["kind"][node] != 0:
            column, value = arrays["column"][node], arrays["value"][node]
            if pd.isna(row[column]):
                right = arrays["missing_right"][node]
            elif arrays["kind"][node] == 1:
                right = row[column] > value
            else:
                word, bit = divmod(levels[column].index(row[column]), 64)
                right = (
                    int(arrays["sets"][arrays["set_starts"][tree] + int(value) + word]) >> bit & 1
                )
            node = root + arrays["left"][node] + right
        return arrays["value"][node]

    for row in PINNED.itertuples(index=False):
        score, margin = np.mean([leaf(tree, row) for tree in range(20)]), curve["margin"]
        stretched = math.log((score + margin) / (1 - score + margin))
        risk = 1 / (1 + math.exp(-curve["intercept"] - curve["slope"] * stretched))
        assert (score, risk) == pytest.approx((row.score, row.risk))


def test_a_version_1_file_is_saved_again_as_version_3_with_nothing_lost():
    again = model_bytes(read_model(CONTENT))
    with zipfile.ZipFile(io.BytesIO(again)) as file:
        members = {name: file.read(name) for name in file.namelist()}
    document = json.loads(members.pop("model.json"))
    assert members == {name: x for name, x in MEMBERS.items() if name != "model.json"}
    assert document["version"] == 3 and document["scorer"]["description"] == DOCUMENT["forest"]
    for part in ("method", "settings", "calibration", "training", "made_with"):
        assert document[part] == DOCUMENT[part]
    assert model_bytes(read_model(again)) == again


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not an ImbForest model"),
        (b"age,died\n1,no\n", "not an ImbForest model"),
        (b"\x80\x04N.", "not an ImbForest model"),
        (packed({"model.json": None}), "not an ImbForest model"),
        (packed({"model.json": "[]"}), "not an ImbForest model"),
        (CONTENT[:-40], "damaged"),
        (packed({"model.json": "{"}), "damaged"),
        (packed({"model.json": "[" * 100_000}), "damaged"),
        (packed({"forest/left.bin": None}), "parts of it are missing"),
        (packed({"extra.pkl": b"."}), "it holds others"),
        (packed({"forest/left.bin": MEMBERS["forest/left.bin"][:-1]}), "damaged"),
        (
            packed({"forest/left.bin": b"\x7f" * len(MEMBERS["forest/left.bin"])}),
            "outside its tree",
        ),
        (packed({}, zipfile.ZIP_BZIP2), "compressed in a way"),
        (edited(["version"], 4), "version 4.*Upgrade"),
        (edited(["threshold", "q"], 1.5), "“q” in “threshold”"),
        (edited(["threshold", "note"], "\ud800"), "damaged"),
        (edited(["threshold", "rule"], {"kind": "capacity", "value": 5}), "rule is impossible"),
        (edited(["calibration", "slope"], -1.0), "“slope”"),
        (edited(["calibration", "intercept"], math.nan), "“intercept”"),
        (edited(["inputs"], []), "number of columns"),
        (edited(["inputs", 2, "typical"], "dental"), "typical value"),
        (edited(["forest", "levels", 2], ["a", "b", "c"]), "disagree"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_a_bad_file_gets_a_clear_error(content, words):
    with pytest.raises(FileError, match=words):
        read_model(content)


def paths(part, path=()):
    if isinstance(part, dict | list):
        for step in part if isinstance(part, dict) else range(len(part)):
            yield (*path, step)
            yield from paths(part[step], (*path, step))


def test_any_field_of_any_wrong_kind_is_refused_or_harmless():
    refused = 0
    for path in paths(DOCUMENT):
        for value in (None, True, -1, 10**400, math.inf, "x", [], {}):
            try:
                model = read_model(edited(path, value))
            except ImbForestError:
                refused += 1
                continue
            result = patient.score_patient(model, patient.typical_patient(model))
            assert 0 <= result.risk <= 1, (path, value)
    assert refused > 0.9 * 8 * len(list(paths(DOCUMENT)))


def test_a_flipped_bit_is_refused_or_changes_nothing():
    rng, refused = np.random.default_rng(0), 0
    for place in rng.choice(len(CONTENT), 200):
        content = bytearray(CONTENT)
        content[place] ^= 1 << rng.integers(8)
        try:
            model = read_model(bytes(content))
        except ImbForestError:
            refused += 1
        else:
            assert model.apply(PINNED.iloc[:, :3]).score.equals(PINNED.score)
    assert refused > 150


@pytest.mark.parametrize(
    ("home", "limit"),
    [
        (limits, "MAX_FILE_BYTES"),
        (archive, "MAX_UNPACKED_BYTES"),
        (archive, "MAX_DESCRIPTION_BYTES"),
    ],
)
def test_a_model_past_a_limit_is_neither_read_nor_saved(monkeypatch, home, limit):
    model = read_model(CONTENT)
    monkeypatch.setattr(home, limit, 1000)
    for attempt in (lambda: read_model(CONTENT), lambda: model_bytes(model)):
        with pytest.raises(LimitError, match="past the limit"):
            attempt()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"“gone.imbforest” cannot be opened"):
        read_model_path(tmp_path / "gone.imbforest")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.imbforest"
    write_atomically(path, b"old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(FileError, match="No space left"):
        write_atomically(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


SECOND = Path(__file__).parents[1] / "releases" / "second"


def repacked(members):
    return packed(dict.fromkeys(MEMBERS) | members)


@pytest.fixture(params=["forest", "logistic", "blend"])
def second(request):
    with zipfile.ZipFile(SECOND / f"{request.param}.imbforest") as file:
        return {name: file.read(name) for name in file.namelist()}


def test_in_version_2_no_field_may_be_missing_added_or_of_the_wrong_kind(second):
    stored = json.loads(second["model.json"])
    for path in paths(stored):
        for change in ("remove", "add", "retype"):
            document = part = copy.deepcopy(stored)
            for step in path[:-1]:
                part = part[step]
            if change == "retype":
                part[path[-1]] = {"a": [1]}
            elif isinstance(part, list) or (change == "add" and path[-1] != next(iter(part))):
                continue
            elif change == "add":
                part["more"] = 1
            else:
                del part[path[-1]]
            with pytest.raises(FileError):
                read_model(repacked(second | {"model.json": json.dumps(document)}))


def test_in_version_2_a_short_or_garbled_array_is_refused_or_harmless(second):
    rng = np.random.default_rng(0)
    for name, content in second.items():
        if name == "model.json" or not content:
            continue
        for wrong in (None, content[:-8], content + content[:8]):
            with pytest.raises(FileError):
                read_model(repacked(second | {name: wrong}))
        for noise in (rng.bytes(len(content)), b"\xff" * len(content), bytes(len(content))):
            with suppress(FileError):
                model = read_model(repacked(second | {name: noise}))
                for values in (patient.typical_patient(model), {}):
                    assert 0 <= patient.score_patient(model, values).risk <= 1, name


def test_the_first_releases_word_for_rfqs_own_threshold_is_translated():
    old = edited(["threshold", "rule"], {"kind": "prevalence", "value": 0})
    assert DOCUMENT["method"] == "rfq" and read_model(old).threshold.rule.kind == "published"
