"""The real tables that come with the app."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.locations import app_directory


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    outcome: str
    event: str
    test: str | None = None


_FOLDER = app_directory() / "sample_data"
_CATALOGUE = tomllib.loads((_FOLDER / "catalogue.toml").read_text("utf-8"))
SAMPLES = {key: Sample(**entry) for key, entry in _CATALOGUE.items()}
DEFAULT_SAMPLE = "flchain"


@cache
def load_sample(key: str) -> Dataset:
    """The sample as the catalogue describes it. It is shared, so never change it in place."""
    sample = SAMPLES[key]

    def load(file: str) -> Dataset:
        frame = pd.read_csv(_FOLDER / file)
        return dataset_from_frame(frame, sample.outcome, sample.event, name=sample.title)

    return replace(load(f"{key}.csv"), test=load(sample.test) if sample.test else None)
