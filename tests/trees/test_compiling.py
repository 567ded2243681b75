import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from numba import njit
from numba.core import config
from numba.core.registry import CPUTarget

from imbforest_core import RFQClassifier
from imbforest_core.trees import linking
from imbforest_core.trees.cache import private_folder
from imbforest_core.trees.compiling import helper, kernel, known_options, unsigned
from imbforest_core.trees.growing import grow_batch
from imbforest_core.trees.routing import add_forest_scores
from imbforest_core.trees.warmup import warm_up


def test_this_numba_has_the_private_options_and_one_without_them_is_not_given_them(monkeypatch):
    private = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    assert known_options(**private) == private
    monkeypatch.setattr(CPUTarget, "options", type("Newer", (), {"no_cfunc_wrapper": None}))
    assert known_options(**private) == {"no_cfunc_wrapper": True}


@pytest.mark.parametrize("is_tried", [True, False])
def test_a_helper_has_machine_code_of_its_own_only_in_an_untried_numba(is_tried, monkeypatch):
    """When the pinned Numba changes, run the engine's tests with it in `linking.TRIED`."""
    monkeypatch.setattr(linking, "TRIED", linking.TRIED * is_tried)
    double = helper(lambda number: 2 * number)
    assert njit(pipeline_class=linking.AS_KERNEL)(lambda number: double(number) + 2)(20) == 42
    (compiled,) = double.overloads.values()
    assert compiled.library._compiled != is_tried


@pytest.mark.skipif(bool(config.BOUNDSCHECK), reason="This is the run that it starts.")
def test_the_engines_tests_pass_with_every_index_checked(tmp_path):
    """Kernels trust their indices. Unoptimised code compiles sooner, and must not be cached."""
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "tests/trees"]
    root = Path(__file__).parents[2]
    run = subprocess.run(
        command, cwd=root, env=os.environ | checked, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout[-3000:]


@pytest.mark.skipif(not config.BOUNDSCHECK, reason="Only where indices are checked.")
def test_the_check_catches_a_stray_index():
    with pytest.raises(IndexError):
        kernel(lambda values: values[unsigned(3)])(np.zeros(3))


@pytest.mark.skipif(os.name == "nt", reason="There each user has a temporary folder of their own.")
def test_a_read_only_installation_keeps_its_kernels_only_in_a_private_folder(monkeypatch, tmp_path):
    def compiled():
        monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "file" / "folder"))
        double = kernel(lambda number: 2 * number)
        assert double(21) == 42
        return not double.stats.cache_hits

    (tmp_path / "file").touch()
    monkeypatch.setattr(config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert compiled() and not compiled()
    Path(private_folder()).chmod(0o777)
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        assert compiled()


def test_what_is_compiled_ahead_is_what_a_fit_needs():
    X = np.random.default_rng(0).normal(size=(40, 3))
    RFQClassifier(5).fit(X, X[:, 0] > 1).predict(X)
    needed = [list(each.signatures) for each in (grow_batch, add_forest_scores)]
    warm_up()
    assert [each.signatures for each in (grow_batch, add_forest_scores)] == needed
