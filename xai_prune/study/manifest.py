"""`study.json`: what a study is about, and which runs it should hold."""

import dataclasses
import json
import re
from pathlib import Path
from typing import Any

from xai_prune.errors import InputError
from xai_prune.options import build
from xai_prune.schema.runs import Run
from xai_prune.schema.study import DataFacts, Manifest, Preparation, Rules
from xai_prune.settings import ReportOptions, Settings
from xai_prune.study import migrations

FORMAT = 2


def read_manifest(path: Path) -> Manifest:
    try:
        stored = json.loads(path.read_bytes())
        version = stored.pop("format")
        if version > FORMAT:
            raise InputError(f"{path} is of a newer format. Upgrade xai-prune to open it.")
        manifest = _from_json(migrations.manifest(stored, path.parent) if version == 1 else stored)
        names = [*manifest.contenders, *(run.name for run in [*manifest.runs, manifest.shared_run])]
        if not all(re.fullmatch(r"[\w-]+", name) for name in names):
            raise ValueError("a run's name is no plain folder name")
        return manifest
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or not from xai-prune: {error}.") from error


def manifest_json(manifest: Manifest) -> bytes:
    runs = [run._asdict() for run in manifest.runs]
    content = {"format": FORMAT, **dataclasses.asdict(manifest), "runs": runs}
    return json.dumps(content, indent=1).encode()


def _from_json(stored: dict[str, Any]) -> Manifest:
    parts: dict[str, Any] = {
        "settings": build(Settings, stored["settings"]),
        "data": DataFacts(**stored["data"]),
        "preparation": Preparation(**stored["preparation"]),
        "runs": [Run(**run) for run in stored["runs"]],
        "rules": Rules(**stored["rules"]),
        "labels": build(ReportOptions, stored["labels"]),
        "contenders": {name: build(Settings, each) for name, each in stored["contenders"].items()},
    }
    return Manifest(**(stored | parts))
