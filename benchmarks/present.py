"""Estimating the dropped sensors' present, beside two peers: python -m benchmarks.present DATA

The peers are PySensors, with its modes and solver tuned on validation rows, and ridge regression
on PySensors' set. Every error is the test MAE at the dropped sensors.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pysensors
from sklearn.linear_model import RidgeCV

import xai_prune as xp
from benchmarks.networks import real
from xai_prune.preprocessing.split import split_edges

SIZES = {
    "pemsd8": [8, 42, 85],
    "pems-bay-92": [9, 23, 46],
    "pemsd7m": [11, 57, 114],
    "aqi36": [4, 9, 18],
    "madrid-no2": [4, 8, 16],
    "beijing-pm25": [2, 4, 8],
}
OURS = {"horizon": 0, "out": False, "quiet": True}
EPISODES = {"network": "madrid-no2", "kept": 16, "threshold": 80, "folds": 6}


class Peers:
    def __init__(self, data, train):
        """A gap is bridged for three steps, and then is the training mean."""
        self.truth, self.train = data.values.astype(float), train
        self.mean = np.nan_to_num(np.nanmean(self.truth[train], axis=0))
        self.filled = pd.DataFrame(self.truth - self.mean).ffill(limit=3).fillna(0).to_numpy()

    def error(self, estimates, kept, rows):
        return np.nanmean(np.delete(np.abs(estimates - self.truth[rows]), kept, axis=1))

    def ridge(self, kept, rows):
        known = self.filled[self.train]
        fitted = RidgeCV(np.logspace(0, 6, 7)).fit(known[:, kept], known)
        return fitted.predict(self.filled[rows][:, kept]) + self.mean

    def pysensors(self, count, validation, test):
        """Its test error, and its set."""
        tried, most = [], self.truth.shape[1] - 1
        for modes in {max(count // 4, 1), max(count // 2, 1), count, min(2 * count, most)}:
            basis = pysensors.basis.SVD(n_basis_modes=modes, random_state=0)
            model = pysensors.SSPOR(basis=basis, n_sensors=count)
            kept = model.fit(self.filled[self.train], seed=0, quiet=True).get_selected_sensors()
            for method in (None, "unregularized"):
                errors = [
                    self.error(
                        model.predict(self.filled[rows][:, kept], method=method) + self.mean,
                        kept,
                        rows,
                    )
                    for rows in (validation, test)
                ]
                tried.append((*errors, kept))
        return min(tried, key=lambda each: each[0])[1:]


def errors(name, data):
    study = xp.analyze(data, keep=SIZES[name], **OURS)
    _, first, second, _ = split_edges(data, study.settings.split)
    # The same test rows for all: ours begin with the first whole window.
    validation, test = slice(first, second), slice(second + study.settings.window - 1, None)
    peers, curve = Peers(data, slice(first)), study.curve().set_index("kept")
    for count in SIZES[name]:
        theirs, kept = peers.pysensors(count, validation, test)
        ours = curve.loc[count, "mae_dropped"]
        yield {
            "network": name,
            "kept": count,
            "model": study.settings.model,
            "pysensors": theirs,
            "ridge": peers.error(peers.ridge(kept, test), kept, test),
            "ours": ours,
            "percent_below": 100 * (1 - ours / theirs),
            **coverage(study, data, count, test),
        }


def coverage(study, data, count, rows):
    filled = study.fill(data, count).assign(truth=data.values.ravel())
    tested = filled[rows.start * len(data.ids) :].query("kept == 0").dropna()
    held = tested["truth"].between(tested["low"], tested["high"])
    highest = tested["estimate"] >= tested["estimate"].quantile(0.9)
    return {"held": 100 * held.mean(), "held_in_highest_tenth": 100 * held[highest].mean()}


def episodes(data, kept, threshold, folds, **_):
    """Ridge has each fold's own set and all other rows, and alarms as often in vain as we do."""
    study = xp.analyze(data, keep=kept, threshold=threshold, folds=folds, **OURS)
    table, rows, estimates, truth = study.folds(), np.arange(len(data.values)), [], []
    for number, sensors in enumerate(table["sensors"]):
        block = rows[len(rows) * number // folds : len(rows) * (number + 1) // folds]
        peers, chosen = Peers(data, np.setdiff1d(rows, block)), np.isin(data.ids, sensors.split())
        block = block[study.settings.window - 1 :]
        estimates.append(peers.ridge(np.flatnonzero(chosen), block)[:, ~chosen].ravel())
        truth.append(peers.truth[block][:, ~chosen].ravel())
    estimates, truth = np.concatenate(estimates), np.concatenate(truth)
    in_vain, real_ones = np.sort(estimates[truth <= threshold])[::-1], estimates[truth > threshold]
    print(f"\nKeeping {table['kept'].iloc[0]}, {len(real_ones)} readings are above {threshold}:")
    for prefix in ("", "upper_"):
        hits, false_alarms = table[[f"{prefix}hits", f"{prefix}false_alarms"]].sum()
        theirs = (real_ones > in_vain[false_alarms]).sum()
        print(f"{prefix}hits: {hits}, ridge {theirs}, at {false_alarms} false alarms")
    print("90% intervals by fold:", (100 * table["coverage"]).round(1).tolist())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--networks", nargs="*", default=list(SIZES))
    asked = parser.parse_args()
    rows = [row for name in asked.networks for row in errors(name, real(asked.data, name))]
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format))
    if EPISODES["network"] in asked.networks:
        episodes(real(asked.data, EPISODES["network"]), **EPISODES)


if __name__ == "__main__":
    main()
