"""Every command and Python show the same verdict, whatever state the study is in."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import xai_prune as xp
from tests.analysis.networks import IDS, NULLS, hourly, planted, spoiled, study_of, wandering
from xai_prune.cli import app

ANALYZE = "analyze readings.csv --model linear --methods learned,random --keep 1,3 --no-report"
QUESTIONS = {
    "need": "need study",
    "why": "why study",
    "risks": "risks study",
    "export": "export study --out set.csv",
    "predict": "predict study readings.csv --out next.csv",
    "fill": "fill study readings.csv --out filled.csv",
}


def run(line):
    """What the command prints or, if it refuses, its error."""
    done = CliRunner().invoke(app, line.split())
    if isinstance(done.exception, xp.InputError):
        return f"Error: {done.exception}"
    assert done.exit_code == 0, done.exception
    return done.output


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    planted().to_csv(folder / "readings.csv")
    study_of(folder / "readings.csv", folder / "study", methods="learned,random", keep=[1, 3])
    return folder


@pytest.fixture
def study(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return xp.Study.open("study")


def test_every_command_shows_the_verdict_of_python():
    spoiled("a few codes").to_csv("readings.csv")
    printed = {"analyze": run(ANALYZE)} | {name: run(line) for name, line in QUESTIONS.items()}
    study = xp.Study.open("study")
    verdict = study.needed()
    assert (verdict.kept, "error codes" in verdict.cautions[0]) == (3, True)
    for name, text in printed.items():
        for sentence in [*verdict.answer, *verdict.cautions]:
            assert sentence in text, name
    assert "up to 1 hour ahead?" in verdict.question
    assert all(verdict.question in printed[name] for name in ("analyze", "need"))
    assert json.loads(run("need study --json")) == verdict.to_dict()
    assert f"Keep: {', '.join(verdict.sensors)}\n" in printed["need"]
    assert study.recommended() == verdict.sensors == pd.read_csv("set.csv")["sensor"].tolist()
    assert set(pd.read_csv("next.csv").query("kept == 1")["sensor"]) == set(verdict.sensors)
    assert {each for each in IDS if f"{each}: kept" in printed["why"]} == set(verdict.sensors)


def test_another_size_is_marked_as_not_the_recommended_one(study):
    for name in QUESTIONS.keys() - {"need"}:
        text = run(f"{QUESTIONS[name]} --keep 1")
        assert "Keep 3 of the 12" in text
        assert "a set of 1, which is not the recommended one" in text


def test_an_unsupported_study_recommends_nothing_in_any_command(tmp_path):
    hourly(NULLS["noise"](np.random.default_rng(0), (720, 12))).to_csv("readings.csv")
    for line in [ANALYZE, *QUESTIONS.values()]:
        text = run(line)
        assert "cannot tell which sensors matter" in text
        assert "Keep" not in text
        assert "of the value" not in text
    answer = json.loads(run("need study --json"))
    assert [answer[name] for name in ("supported", "kept", "sensors")] == [False, None, []]
    assert not (tmp_path / "set.csv").exists()
    with pytest.raises(xp.InputError, match="--keep"):
        xp.Study.open("study").recommended()
    assert "cannot tell which" in run(f"{QUESTIONS['export']} --keep 3")
    assert len(pd.read_csv("set.csv")) == 3


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


def flatter(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"val_mae": 0.001}))


@pytest.mark.parametrize(
    ("harm", "name"),
    [
        (cut, "{best}/scores.safetensors"),
        (cut, "{best}/history.json"),
        (flatter, "linear-random-k3-s1/history.json"),
        (cut, "linear-shared-k12-s0/weights.safetensors"),
        (cut, "linear-calendar-k0-s0/scores.safetensors"),
        (cut, "linear-all-k12-s0/scores.safetensors"),
        (cut, "curve.safetensors"),
        (cut, "inputs.safetensors"),
    ],
)
def test_a_damaged_study_says_so_in_every_command_until_it_is_mended(study, harm, name):
    expected = study.needed()
    harm(study.path / "runs" / name.format(best=study.result().run.name))
    for line in QUESTIONS.values():
        assert "damaged" in run(line), line
        assert line.startswith("need") or "damaged" in run(f"{line} --keep 3"), line
    assert json.loads(run("need study --json"))["sensors"] == []
    assert run(QUESTIONS["export"]).startswith("Error")
    run(f"{ANALYZE} --seeds 2")
    assert xp.Study.open("study").needed().sentences == expected.sentences


@pytest.mark.parametrize(
    "name", ["{best}", "{best}/history.json", "linear-all-k12-s0", "linear-shared-k12-s0", "curve*"]
)
def test_a_partial_study_says_so_in_every_command_until_it_is_finished(study, name):
    expected = study.needed()
    [path] = (study.path / "runs").glob(name.format(best=study.result().run.name))
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    for line in [*QUESTIONS.values(), "need study --json"]:
        text = run(line)
        assert "partial" in text or "damaged" in text, line
    run(f"{ANALYZE} --seeds 2")
    assert xp.Study.open("study").needed().sentences == expected.sentences


def test_everyone_who_relies_on_a_sensor_is_named_or_counted():
    rng, followers = np.random.default_rng(0), [f"f{number:02}" for number in range(14)]
    source = 6 * wandering(rng, (1441, 1))
    values = np.c_[source[1:], source[:-1] + rng.normal(0, 0.5, (1440, 14))]
    study = study_of(hourly(values, ["source", *followers]), "study", keep=1)
    assert sorted(study.why().loc["source", "relied_on_by"]) == followers
    assert "and 6 more" in run("why study")
    assert all(each in run("why study source").split("relied on by")[1] for each in followers)


def test_control_characters_in_ids_never_reach_the_terminal():
    readings = spoiled("a few codes").add_suffix("\x1b[2J\x07\x9b")
    readings.to_csv("readings.csv")
    for line in [ANALYZE, *QUESTIONS.values(), "need study --json", "inspect readings.csv"]:
        text = CliRunner().invoke(app, line.split(), color=True, catch_exceptions=False).output
        assert not any(each in text for each in ("\x1b[2J", "\x07", "\x9b")), line
    assert "a0" in run(QUESTIONS["need"])
