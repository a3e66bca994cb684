"""docs/extending.md, followed to the letter."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import xai_prune as xp
from tests.helpers import tiny_flags

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")


def test_its_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.S)), names)
    assert names["study"].settings.model == "Mixer"
    assert np.isfinite(names["forecast"]).all()


def test_a_file_and_a_line_each_add_a_selector_and_a_forecaster(tmp_path):
    shutil.copytree(ROOT / "xai_prune", tmp_path / "xai_prune")
    steps = r"Write `(\S+)`:\n\n```py\n(.*?)```\n\nAdd `(\S+)` to .*? in `(\S+)`"
    for path, source, line, listing in re.findall(steps, PAGE, re.S):
        (tmp_path / path).write_text(source)
        listed = (tmp_path / listing).read_text()
        (tmp_path / listing).write_text(listed.replace('",\n)', f'",\n    {line}\n)', 1))
    line = [sys.executable, "-m", "xai_prune", "analyze", *tiny_flags(model="pooled", epochs=1)]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    errors = xp.Study.open(tmp_path / "study").metrics.set_index(["model", "method"])["mae"]
    assert np.isfinite(errors.sort_index()["pooled", "spread"]).all()
    assert "spread" in (tmp_path / "study/report.html").read_text()
