"""What the commands print must get through whatever takes it."""

import errno
import io
import os
import sys

import numpy as np
import pandas as pd
import pytest

from imbforest_core.cli import main

TABLE = ["ward.csv", "--outcome", "wynik", "--event", "zgon Ł"]


@pytest.fixture(autouse=True)
def ward(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dose = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame(
        {"剂量": dose, "âge": dose**2, "wynik": np.where(dose > 1, "zgon Ł", "nie")}
    )
    frame[:200].to_csv("ward.csv", index=False)
    frame[200:].to_csv("new.csv", index=False)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_code_page_gets_plain_symbols_and_no_traceback(encoding, monkeypatch):
    def printed(*words):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
        assert main(words) == 0
        sys.stdout.flush()
        return sys.stdout.buffer.getvalue().decode(encoding)

    described = printed("describe", *TABLE)
    assert r"zgon \u0141" in described and ("âge" in described) == (encoding != "ascii")
    quick = "--trees", "10", "--folds", "2"
    assert "pi-hat" in printed("compare", *TABLE, *quick, "--thresholds", "published")
    assert "RFQ >= 0." in printed("fit", *TABLE, "--trees", "20", "-o", "model")
    assert "LR- " in printed("score", "model", "new.csv", "-o", "out.csv")


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL], ids=["posix", "windows"])
def test_a_reader_that_leaves_early_costs_no_file(number, monkeypatch, tmp_path):
    class Closed(io.FileIO):
        def write(self, content):
            if os.path.samestat(os.fstat(self.fileno()), (tmp_path / "pipe").stat()):
                raise OSError(number, os.strerror(number))
            return super().write(content)

    with io.TextIOWrapper(io.BufferedWriter(Closed("pipe", "w"))) as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        monkeypatch.setattr(sys, "stderr", pipe)
        assert main(["fit", *TABLE, "--method", "logistic", "-o", "model"]) == 0
    assert (tmp_path / "model").exists()
