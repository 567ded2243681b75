import pytest
from numba.core import config

from imbforest_core.trees.compiling import kernel


def test_with_nowhere_to_cache_a_kernel_still_runs_and_names_the_remedy(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "file" / "folder"))
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        double = kernel(lambda number: 2 * number)
    assert double(21) == 42
