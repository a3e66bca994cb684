"""Which module may import which, and what each kind of work can do without."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import command, tiny_flags
from xai_prune.nn import FORECASTERS
from xai_prune.selection import SELECTORS

ROOT = Path(__file__).resolve().parents[2]
FOUNDATIONS = {"display", "errors", "options", "settings", "wording"}
LAYERS = [
    *("data", "schema", "preprocessing", "selection", "nn", "training", "evaluation", "study"),
    *("analysis", "experiment", "plotting", "report", "api", "cli", "__main__"),
]
FOR_MAPS = ["esda", "folium", "geopandas", "libpysal", "matplotlib", "pyproj", "seaborn", "shapely"]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for path in (ROOT / "xai_prune").rglob("*.py")
    if path.name != "conftest.py"
}


def imported(node, for_types):
    """The package's modules that it imports, within functions too."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING" and not for_types:
        return set()
    if isinstance(node, ast.Import):
        return {alias.name for alias in node.names} & MODULES.keys()
    if isinstance(node, ast.ImportFrom):
        assert not node.level
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        return {name if name in MODULES else node.module for name in names} & MODULES.keys()
    return {name for child in ast.iter_child_nodes(node) for name in imported(child, for_types)}


def package(module):
    return module.split(".")[1] if "." in module else "api"


def rank(module):
    return -1 if package(module) in FOUNDATIONS else LAYERS.index(package(module))


def test_imports_point_only_to_earlier_layers():
    edges = [(name, other) for name, tree in MODULES.items() for other in imported(tree, True)]
    assert ("xai_prune.api.analyze", "xai_prune.experiment.config") in edges
    assert [(name, other) for name, other in edges if rank(other) > rank(name)] == []


def test_the_schema_imports_no_other_layer():
    used = {
        package(other)
        for name, tree in MODULES.items()
        if package(name) == "schema"
        for other in imported(tree, True)
    }
    assert used - FOUNDATIONS == {"schema"}


def test_no_modules_import_each_other_in_a_circle():
    """An import for annotations alone never runs."""
    graph = {name: imported(tree, for_types=False) for name, tree in MODULES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_no_module_compares_a_model_or_a_method_with_a_built_in_name():
    comparisons = [
        f"{name}: {ast.unparse(node)}"
        for name, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        and any(word in ast.unparse(node) for word in ("model", "method", "name"))
        and any(f"'{each}'" in ast.unparse(node) for each in (*FORECASTERS, *SELECTORS))
    ]
    assert comparisons == []


def test_training_needs_no_maps_and_reading_no_torch(tmp_path):
    flags = tiny_flags(model="lite", methods="learned", epochs=1)
    blocked = [*FOR_MAPS, "sklearn"]
    trained = command("analyze", "--out", tmp_path, "--no-report", *flags, blocked=blocked)
    assert trained.returncode == 0, trained.stderr
    assert (
        heavy_imports(
            f"s = xp.Study.open({str(tmp_path)!r}); s.needed(), s.curve(), s.summary(), s.why(3), "
            "s.importance(3), s.differences(), s.losers(3), s._repr_html_()"
        )
        == set()
    )


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "s = xp.analyze(xp.simulate(days=3), False, model='linear', keep=3, seeds=1); "
            "s.score('side1'), s.predict(xp.simulate(days=1), 3)",
            set(),
        ),
        ("xp.SensorSelector(2).fit(xp.simulate(days=1).values)", {"sklearn"}),
    ],
    ids=["linear", "selector"],
)
def test_what_is_solved_in_closed_form_imports_no_torch(code, expected):
    assert heavy_imports(code) == expected


def heavy_imports(code):
    script = f"import sys, xai_prune as xp; {code}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split()) & {"torch", "sklearn", *FOR_MAPS}
