"""The notebooks run from top to bottom, with a smaller study in the place of their parameters."""

import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

from tests.helpers import TINY

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SMALL = {name: value for name, value in TINY.items() if name not in ("keep", "model")}
SMALLER = f"""
DAYS, STEPS, DATA = 3, 4, xp.simulate(days=3)
OPTIONS |= {SMALL | {"seeds": 2, "epochs": 1}}
"""


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, as most of their time goes into importing torch."""
    manager = KernelManager(kernel_name="python3")
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel()
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_without_a_warning_and_shows_its_results(path, kernel, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    code[0].source = f"%reset -f\n%cd -q {tmp_path}\n{code[0].source}"
    (parameters,) = (cell for cell in code if "parameters" in cell.metadata.get("tags", []))
    parameters.source += SMALLER

    client = NotebookClient(notebook, km=kernel, timeout=300)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()

    for cell in code:
        assert [each.text for each in cell.outputs if each.get("name") == "stderr"] == []
        shown = [each.data for each in cell.outputs if "data" in each]
        if ".plot" in cell.source:
            assert sum("image/png" in data for data in shown) == 1
        elif ".map(" in cell.source:
            assert "drawMapPage" in shown[0]["text/html"]
        if "xp.analyze" in cell.source:
            (bar,) = (data["text/plain"] for data in shown if "elapsed" in data["text/plain"])
            assert "100%" in bar
            assert "Test MAE, by method" in shown[-1]["text/html"]
