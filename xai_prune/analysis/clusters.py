"""The places where kept sensors stand close together: the paper's Figure 6."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fclusterdata

REACH = 0.1
"""The widest gathering, as a share of the network's diagonal."""


def kept_clusters(metres: pd.DataFrame, selected: pd.Series) -> list[list[str]]:
    """Groups of kept sensors that are all within reach of each other, the largest first.

    Of two equally large groups, the tighter comes first. This describes a mask and tests nothing:
    random masks gather too, where sensors are dense.
    """
    kept = metres[selected.reindex(metres.index) == 1]
    if len(kept) < 2:
        return []
    labels = fclusterdata(kept, REACH * _diagonal(metres), "distance", method="complete")
    groups = [group for _, group in kept.groupby(labels) if len(group) > 1]
    groups.sort(key=lambda group: (-len(group), _diagonal(group)))
    return [group.index.tolist() for group in groups]


def _diagonal(metres: pd.DataFrame) -> float:
    return float(np.hypot(*np.ptp(metres.to_numpy(), axis=0)))
