import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from imbforest_core.taxonomy import neighbors
from imbforest_core.taxonomy.neighbors import Space, nearest


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_counting_identical_rows_gives_what_searching_them_all_does(seed, grouped, monkeypatch):
    rng = np.random.default_rng(seed)
    rare = rng.integers(4, size=(600, 3)) * (rng.random((600, 1)) < 0.2)
    frame = pd.DataFrame(rare).assign(ward=rng.choice(["a", "b"], 600, p=[0.95, 0.05]))
    classes = (rng.random(600) < rng.uniform(0.1, 0.6)).astype(int)
    groups = rng.permutation(600) // 6 if grouped else None
    arguments = Space.of(frame), np.flatnonzero(classes), classes, 5, groups
    assert np.bincount(neighbors._identical_rows(arguments[0], classes)).max() > 100
    quick = nearest(*arguments)
    monkeypatch.setattr(neighbors, "_identical_rows", lambda *_: np.arange(600))
    for found, expected in zip(quick, nearest(*arguments), strict=True):
        assert np.array_equal(found, expected)


@pytest.mark.parametrize("sample_per_root", [0, 2, 100])
def test_a_bound_from_a_sample_loses_no_neighbour(sample_per_root, monkeypatch):
    monkeypatch.setattr(neighbors, "_SAMPLE_PER_ROOT", sample_per_root)
    monkeypatch.setattr(neighbors, "_TILE_CELLS", 9000)
    rng, groups = np.random.default_rng(0), np.arange(600) // 30
    # A group's rows lie together, so the nearest of the sample are often ones that may not count.
    space = Space.of(pd.DataFrame(rng.normal(size=(20, 3))[groups] + rng.normal(size=(600, 3)) / 9))
    rows = np.arange(0, 600, 7)
    distances = cdist(space.numbers[rows], space.numbers)
    distances[groups[rows, None] == groups] = np.inf
    found, _ = nearest(space, rows, np.zeros(600, int), 5, groups)
    assert np.array_equal(found, np.argsort(distances)[:, :5])
