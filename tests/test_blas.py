import numpy as np
from threadpoolctl import threadpool_limits

from imbforest_core.blas import _libraries, one_blas_thread
from imbforest_core.models.base import EventClassifier


def threads(kind):
    """Of the pools that a fit uses. Other tests' libraries may bring their own."""
    return {pool["num_threads"] for pool in _libraries().select(user_api=kind).info()}


def test_a_fit_has_one_thread_of_each_pool_and_gives_the_users_own_back():
    class Watching(EventClassifier):
        pos_label = None

        def _fit_event(self, training):
            self.seen_ = threads("blas") | threads("openmp")

    with threadpool_limits(2):
        assert Watching().fit(np.eye(2), [0, 1]).seen_ == {1}
        assert threads("blas") == {2}


def test_the_limit_lasts_until_the_last_of_two_overlapping_fits_ends():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads("blas") == {1}
        assert threads("blas") == {2}
