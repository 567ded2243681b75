"""From a table and the user's choices to a Dataset."""

import hashlib

import numpy as np
import pandas as pd

from imbforest_core.data.dataset import Dataset


def dataset_from_frame(
    frame: pd.DataFrame, outcome: str, event: object = None, *, name: str
) -> Dataset:
    """A Dataset from a frame made in code. Every other column is a predictor."""
    numeric = [c for c in frame if pd.api.types.is_numeric_dtype(frame[c])]
    table = frame.astype({c: "float64" if c in numeric else "category" for c in frame})
    table = table.reset_index(drop=True)
    labels = frame[outcome].astype(str).astype("category").reset_index(drop=True)
    event = str(labels.value_counts().idxmin() if event is None else event)
    content = pd.util.hash_pandas_object(table).to_numpy().tobytes()
    return Dataset(
        name=name,
        key=hashlib.sha256(content + repr((list(frame), outcome, event)).encode()).hexdigest(),
        X=table.drop(columns=outcome),
        y=(labels == event).to_numpy(),
        labels=labels,
        outcome=outcome,
        event=event,
        table=table,
        row_numbers=np.arange(1, len(table) + 1),
    )
