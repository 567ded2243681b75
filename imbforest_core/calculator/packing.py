"""A scorer as the model file describes it, with its arrays made small enough to send by e-mail."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imbforest_core.models.frozen import FrozenScorer


def packed_scorer(scorer: FrozenScorer) -> dict[str, Any]:
    description, arrays = scorer.to_parts()
    packed = {name: _packed(array) for name, array in arrays.items()}
    return {"kind": scorer.KIND, "description": description, "arrays": packed}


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
