import shutil
import subprocess
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from xai_prune.plotting import paper_tables

NAME = r"{{ x }} <b> a\u $x_{1 =1+1 [50%] & #^~| --é"


def test_the_best_at_each_level_is_bold_and_levels_line_up():
    rows = [
        ("A", "all", 0, 100, 10.0, 0.1),
        ("A", "learned", 75, 25, 12.004, 0.25),
        ("A", "random", 75, 25, 12.001, np.nan),
        ("A", "learned", 95, 5, 15.0, 1.0),
        ("A", "random", 95, 5, 14.0, 1.0),
        ("A", "calendar", 100, 0, 20.0, np.nan),
        ("B", "learned", 95, 16, 0.01234, 0.001),
    ]
    table = pd.DataFrame(rows, columns=["study", "method", "pruned_percent", "kept", "mean", "std"])
    lines = paper_tables.errors(table.assign(model="lite", seeds=2, metric="mae")).splitlines()
    for expected in [
        r"Metric & Mask & 0\% & 75\% & 95\% & No sensors \\",
        r"MAE & learned & 10.00 $\pm$ 0.10 & \textbf{12.00 $\pm$ 0.25}"
        r" & 15.00 $\pm$ 1.00 & 20.00 \\",
        r" & random & 10.00 $\pm$ 0.10 & \textbf{12.00} & \textbf{14.00 $\pm$ 1.00} & 20.00 \\",
        r"Kept &  & -- & -- & 16 & 0 \\",
        r"MAE & learned & -- & -- & 0.01234 $\pm$ 0.00100 & -- \\",
    ]:
        assert expected in lines


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex with booktabs, and pdftotext",
)
@mock.patch("xai_prune.api.figures.render", lambda *_: {})
def test_the_tables_compile_and_a_name_stays_text(study, tmp_path):
    files = xp.write_figures(study, tmp_path, names=[NAME]).files
    tables = [rf"\input{{{path.name}}}\newpage" for path in files if path.suffix == ".tex"]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[landscape]{geometry}\usepackage{booktabs}"
        rf"\begin{{document}}{''.join(tables)}\end{{document}}"
    )
    line = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    text = subprocess.check_output(["pdftotext", "-raw", "paper.pdf", "-"], cwd=tmp_path, text=True)
    squeezed = "".join(text.split())
    assert squeezed.count("{{x}}<b>a\\u") == squeezed.count("{1=1+1[50%]") == 4
