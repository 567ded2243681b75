"""A scorer as the model file describes it, with its arrays made small enough to send by e-mail."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imbforest_core.models.frozen import FrozenScorer
from imbforest_core.models.points.frozen import FrozenPoints


def packed_scorer(scorer: FrozenScorer) -> dict[str, Any]:
    description, arrays = scorer.to_parts()
    if isinstance(scorer, FrozenPoints):
        description |= _of_points(scorer)
    packed = {name: _packed(array) for name, array in arrays.items()}
    return {"kind": scorer.KIND, "description": description, "arrays": packed}


def _of_points(scorer: FrozenPoints) -> dict[str, Any]:
    """A total's score may be the threshold itself, so the browser must not round it afresh."""
    ranges, most = scorer.column_ranges(), sum(item.points for item in scorer.items)
    return {
        "levels": [x if place in ranges else None for place, x in enumerate(scorer.columns.levels)],
        "scores": scorer.score_of(range(most + 1)).tolist(),
        "ranges": [[place, *ends] for place, ends in ranges.items()],
    }


def _packed(array: NDArray) -> dict[str, Any]:
    """Its distinct values, and each item's place among them. No digit is lost.

    A forest's half a million nodes share a few thousand values. The places deflate best with all
    their lowest bytes first, then the next, and so on.
    """
    if array.dtype == np.uint64:  # Sets of bits, which JavaScript takes 32 at a time.
        array = array.astype("<u8").view("<u4")
    values, places = np.unique(array, return_inverse=True)
    width = np.min_scalar_type(len(values)).itemsize
    planes = places.astype(f"<u{width}").view(np.uint8).reshape(-1, width).T
    content = values.astype("<f8").tobytes() + planes.tobytes()
    deflated = b64encode(zlib.compress(content)).decode()
    return {"length": len(array), "distinct": len(values), "deflated": deflated}
