"""The sites that were left out in turn, taken together."""

from collections.abc import Mapping
from dataclasses import dataclass

from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.metrics import pooling
from imbforest_core.metrics.pooling import Pooled

FEWEST_EVENTS = 5
"""A site with fewer, or with as few other rows, has no AUC or slope worth pooling or drawing."""


def is_large_enough(site: FrozenValidation) -> bool:
    return min(site.events, site.rows - site.events) >= FEWEST_EVENTS


@dataclass(frozen=True)
class PooledSites:
    measures: dict[str, Pooled]
    """Those of auc, observed_expected and calibration_slope that two or more sites have."""
    odd: list[str]
    """The sites whose risks are off by more than chance would give among so many."""

    @classmethod
    def of(cls, sites: Mapping[str, FrozenValidation]) -> "PooledSites":
        large = [site.estimates for site in sites.values() if is_large_enough(site)]
        ratios = [site.observed_over_expected for site in sites.values()]
        pooled = {
            "auc": pooling.pool_aucs([each["auc"] for each in large]),
            "observed_expected": pooling.pool_ratios(ratios),
            "calibration_slope": pooling.pool_slopes([x["calibration_slope"] for x in large]),
        }
        odd = [list(sites)[at] for at in pooling.odd_ratios(ratios, learnt_from_the_others=True)]
        return cls({name: found for name, found in pooled.items() if found}, odd)

    @property
    def varying(self) -> list[str]:
        """The measures in which the sites differ by more than chance."""
        level = pooling.CHANCE / max(len(self.measures), 1)
        return [name for name, found in self.measures.items() if found.p_alike < level]
