"""The shared model's errors beside a training for each set: python -m benchmarks.per_set DATA"""

import argparse
from pathlib import Path

import pandas as pd

import xai_prune as xp
from benchmarks.studies import networks

ONE_SEED = {"model": "lite", "horizon": 12, "seeds": 1, "out": False, "quiet": True}


def compare(readings):
    """Both have the same sets, of a quarter of the sensors. A budget makes that the only level."""
    kept = readings.shape[1] // 4
    only = {"keep": kept, "costs": dict.fromkeys(readings, 1), "budget": kept}
    errors = {}
    for name, per_set in (("shared", False), ("per_set", True)):
        metrics = xp.analyze(readings, per_set=per_set, **only, **ONE_SEED).metrics
        errors[name] = metrics.query(f"kept == {kept} and method != 'linear'").set_index("method")[
            "mae"
        ]
    table = pd.DataFrame(errors)
    return table.assign(percent_higher=100 * (table["shared"] / table["per_set"] - 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--networks", nargs="*", help="all by default")
    asked = parser.parse_args()
    for name, readings in networks(asked.data).items():
        if name in (asked.networks or [name]):
            print(f"\n{name}\n{compare(readings()).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
