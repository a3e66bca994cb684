"""The researchers' part of the summary: the paper's analyses, and how the study was made."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from xai_prune.analysis import accuracy, comparisons, statements
from xai_prune.analysis.findings import Findings
from xai_prune.options import spelled
from xai_prune.schema import runs
from xai_prune.selection import SELECTORS

PROTOCOL = {
    runs.LEARNED: "The sensors that the model itself ranks highest.",
    runs.REFIT: "A fresh training on the learned set, as a control.",
    runs.UNPRUNED: "Every sensor is kept.",
    runs.CALENDAR: "No sensor: what each one usually reads at that time, on that kind of day.",
    runs.PERSISTENCE: "Every sensor's last reading, repeated.",
    runs.LINEAR_REFERENCE: "A linear model, as a reference.",
}
"""The runs that no selector or model describes."""


def summarise(findings: Findings) -> dict[str, Any]:
    manifest, settings = findings.manifest, findings.settings
    steps = np.diff(manifest.preparation.edges)
    contest = comparisons.contenders(findings)
    return {
        "model": settings.model,
        "preset": settings.preset,
        "window": statements.length(manifest, settings.window),
        "ahead": statements.length(manifest, settings.horizon),
        "split": dict(zip(("training", "validation", "test"), steps / steps.sum(), strict=True)),
        "descriptions": _descriptions(findings),
        "contenders": contest[["mean", "chosen"]] if len(contest) > 1 else [],
        "accuracy": findings.summary,
        "differences": findings.differences,
        "stability": findings.stability,
        "geography": _geography(findings) if findings.has_geography and findings.levels else None,
        "cost": manifest.costs,
        "commands": manifest.commands,
        "settings": [spelled(*each) for each in dataclasses.asdict(settings).items()],
        "trained_on": sorted({result.trained_on for result in findings.results} - {""}),
        "versions": manifest.versions,
    }


def _descriptions(findings: Findings) -> dict[str, str]:
    """Of the study's models and methods. Format 1 stored none."""
    manifest = findings.manifest
    known = PROTOCOL | {name: each.description for name, each in SELECTORS.items()}
    known |= dict.fromkeys(manifest.own_sets, "A set of your own.") | manifest.descriptions
    names = [findings.settings.model, *manifest.contenders, *findings.metrics["method"]]
    return {name: known[name] for name in names if known.get(name)}


def _geography(findings: Findings) -> dict[str, Any]:
    spatial, described = findings.spatial, findings.sets[findings.focus]
    best = [accuracy.rows_of(findings.moran, findings.sets[kept].run) for kept in findings.levels]
    distance = spatial.skill_against_distance(findings.sensors_of(described))
    return {
        "moran": pd.concat(best),
        "distance": described.run._asdict() | distance._asdict(),
        "neighbours": spatial.knn.counts.max(initial=0),
        "band": spatial.distance.band,
        "islands": spatial.distance.islands,
    }
