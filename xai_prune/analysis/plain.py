"""Tables and NumPy's values as JSON can hold them."""

import math
from typing import Any

import numpy as np
import pandas as pd


def plain(value: Any) -> Any:
    """A table becomes its rows, with a named index as columns, and what is unknown None.

    >>> plain({"a": (np.int64(1), math.nan), "b": pd.DataFrame({"x": [0.5]})})
    {'a': [1, None], 'b': [{'x': 0.5}]}
    """
    if isinstance(value, pd.DataFrame):
        value = value.reset_index(drop=value.index.names == [None]).to_dict("records")
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    is_unknown = value is pd.NA or (isinstance(value, float) and not math.isfinite(value))
    return None if is_unknown else value
