import itertools

import numpy as np
import pandas as pd
import pytest

import xai_prune as xp
from tests.helpers import analyze, network
from tests.selection.test_selectors import mixed, order, sample_of
from xai_prune.schema.study import Rules
from xai_prune.selection import SELECTORS
from xai_prune.selection.constraints import Constraints
from xai_prune.selection.selector import affordable_scores

IDS = network().ids
COSTS = {sensor: 9.0 if "entry" in sensor else 1.0 + place % 3 for place, sensor in enumerate(IDS)}
GROUPS = {"road1-entry": "mast", "side2": "mast", "road2-1": "box", "road2-2": "box"}
CASES = {
    "must keep": ({"must_keep": "side1,road2-3"}, lambda kept: {"side1", "road2-3"} <= kept),
    "never keep": (
        {"never_keep": ["road1-entry", "road2-entry", "side1"]},
        lambda kept: not kept & {"road1-entry", "road2-entry", "side1"},
    ),
    "groups": (
        {"groups": GROUPS},
        lambda kept: (
            len(kept & {"road1-entry", "side2"}) != 1 and len(kept & {"road2-1", "road2-2"}) != 1
        ),
    ),
    "budget": ({"costs": COSTS, "budget": 6}, lambda kept: sum(map(COSTS.get, kept)) <= 6),
}


def sets_of(study):
    """By run, those of the levels and of the curve."""
    results = [*study.findings.results, *study.findings.record.curve]
    pruned = [each for each in results if 0 < each.run.kept < len(IDS)]
    return {each.run: set(study.findings.kept_ids(each)) for each in pruned}


@pytest.mark.parametrize(
    "recipe",
    [{"model": "lite"}, {"model": "linear"}, {"model": "lite", "shared": False}, {"mask": "clamp"}],
    ids=str,
)
@pytest.mark.parametrize("case", CASES)
def test_each_constraint_holds_for_each_method(case, recipe):
    options, holds = CASES[case]
    sets = sets_of(analyze(False, keep=[3, 4], seeds=2, epochs=1, **options, **recipe))
    assert len(sets) >= 5 * 2 * 2
    for run, kept in sets.items():
        assert len(kept) == run.kept
        assert holds(kept)


def test_without_constraints_each_is_broken():
    sets = sets_of(analyze(False, keep=[3, 4], seeds=2, epochs=1, model="lite", shared=False))
    assert not any(all(map(holds, sets.values())) for _, holds in CASES.values())


@pytest.mark.parametrize("readings", [0, 2])
def test_a_sparse_sensor_goes_with_its_group(readings):
    values = network().values.copy()
    values[readings:, IDS.index("side2")] = np.nan
    sets = sets_of(analyze(False, network(values=values), model="linear", groups=GROUPS, seeds=2))
    assert all(map(CASES["groups"][1], sets.values()))
    assert any("side2" in kept for run, kept in sets.items() if run.kept <= 5)


@pytest.mark.parametrize("seed", range(25))
def test_the_best_allowed_set_equals_trying_them_all(seed):
    rng, ids = np.random.default_rng(seed), list("abcdefghi")
    costs = dict(zip(ids, rng.integers(1, 9, 9) / 10, strict=True))
    groups = {sensor: str(rng.integers(4)) for sensor in ids[2:7]}
    rules = Rules(["a"], ["b"], groups, costs, budget=rng.integers(10, 35) / 10)
    constraints, scores = Constraints.from_rules(rules, ids, np.ones(9, bool)), rng.normal(size=9)

    def allowed(kept):
        whole = not {groups.get(each) for each in kept & set(groups)} & {
            groups[each] for each in set(groups) - kept
        }
        affordable = round(sum(costs[each] for each in kept), 6) <= rules.budget
        return "a" in kept and "b" not in kept and whole and affordable

    for count in range(1, 9):
        sets = [each for each in itertools.combinations(ids, count) if allowed(set(each))]
        assert (count in constraints.counts) == bool(sets)
        if sets:
            best = max(sets, key=lambda kept: scores[np.isin(ids, kept)].sum())
            assert tuple(np.compress(constraints.best(scores, count), ids)) == best


@pytest.mark.parametrize("method", ["greedy", "qr"])
def test_selectors_complement_a_required_sensor_and_take_a_cheap_twin(method):
    values = mixed(0)
    first = order(method, sample_of(values), 3)[0]
    twins = np.column_stack([values, 0.9 * values[:, first] + 0.05 * mixed(1)[:, 0]])
    assert first not in order(method, sample_of(twins, must_keep=["9"]), 3)
    costs = {str(sensor): 50.0 if sensor == first else 1.0 for sensor in range(10)}
    sample = sample_of(twins, costs=costs, budget=5)
    assert sample.constraints.best(affordable_scores(SELECTORS[method].score, sample, 3), 3)[9]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"must_keep": IDS[:4]}, r"--must-keep holds 4\. Try --keep 4,5"),
        ({"never_keep": IDS[:8]}, "--never-keep leaves 2"),
        ({"must_keep": "side1", "never_keep": "side1"}, "both kept and dropped"),
        ({"must_keep": "road2-1", "never_keep": "road2-2", "groups": GROUPS}, "both kept and"),
        ({"groups": {each: n // 2 for n, each in enumerate(IDS)}}, r"add up.*--keep 2,4"),
        ({"costs": COSTS, "budget": 2}, "the cheapest costs 3"),
        ({"costs": COSTS, "budget": 0.5, "keep": None}, "Loosen them"),
        ({"budget": 2}, "--costs"),
        ({"costs": {"side1": 1}}, "has no cost for"),
        ({"costs": COSTS | {"side1": -1}}, "zero or more"),
        ({"costs": "absent.csv"}, "does not exist"),
        ({"groups": {"nowhere": "a"}}, "none of the sensors"),
        ({"must_keep": "side9"}, "side9"),
        ({"own": IDS}, "every sensor"),
        ({"own": "side1,side2", "never_keep": "side1"}, "--own breaks"),
    ],
)
def test_the_impossible_is_refused_before_training(tmp_path, options, message):
    with pytest.raises(xp.InputError, match=message):
        analyze(tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()


def test_unnamed_levels_follow_the_constraints_and_a_study_keeps_its_own(tmp_path):
    pairs = {each: place // 2 for place, each in enumerate(IDS)}
    assert analyze(tmp_path / "a", keep=None, methods="qr", groups=pairs).levels == [2]
    with pytest.raises(xp.InputError, match="--groups differs"):
        analyze(tmp_path / "a", keep=2)
    study = analyze(False, keep=None, model="linear", costs=COSTS, budget=12)
    assert study.levels[0] == (np.cumsum(sorted(COSTS.values())) <= 12).sum()
    affordable = study.curve().query("0 < kept < 10")
    assert len(study.recommended()) == affordable.nsmallest(1, "val_mae")["kept"].item()
    assert sum(map(COSTS.get, study.recommended())) <= 12


def test_files_as_spreadsheets_save_them_say_the_same(tmp_path):
    table = pd.DataFrame({"Cost": COSTS, "Group ": GROUPS}).rename_axis("Sensor ID")
    table["Cost"] += 0.5
    table.to_csv(tmp_path / "facts.csv", sep=";", decimal=",", encoding="utf-8-sig")
    (tmp_path / "list.txt").write_bytes(b"SIDE1\r\nroad2-3\r\n\r\n")
    files = {"costs": tmp_path / "facts.csv", "groups": tmp_path / "facts.csv"}
    common = {"out": tmp_path / "study", "methods": "qr"}
    analyze(must_keep=tmp_path / "list.txt", **files, **common)
    assert str(tmp_path) not in (tmp_path / "study/study.json").read_text()
    # Other rules would be refused.
    study = analyze(must_keep="road2-3, side1", costs=table["Cost"], groups=GROUPS, **common)
    assert {"side1", "road2-3"} < set(study.recommended(3))
