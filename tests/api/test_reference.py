"""The public docstrings, and the page that is made from them."""

import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

docs = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "docs/write_api.py"))
RETURNED = ("xp.Dataset", "xp.Study", "xp.Verdict", "xp.InputError", "Part")
"""Classes that users get from a function, and do not call."""


def documented():
    """The plots share their parameters with the tables, and are shown in the notebooks."""
    for name, thing in docs.public().items():
        if name not in docs.PLOTS:
            yield pytest.param(thing, name not in RETURNED, id=name)
            for attribute, member in docs.members(thing).items():
                if callable(member):
                    yield pytest.param(member, True, id=f"{name}.{attribute}")


def test_the_page_is_current():
    assert docs.PAGE.read_text(encoding="utf-8") == docs.page(), "Run: python docs/write_api.py"


@pytest.mark.parametrize(("thing", "is_called"), list(documented()))
def test_a_docstring_lists_its_parameters_and_has_an_example(thing, is_called):
    text = inspect.cleandoc(thing.__doc__ or "")
    assert ">>>" in text
    if is_called:
        arguments = text.partition("Args:\n")[2].partition("\n\n")[0]
        listed = ", ".join(re.findall(r"^ {4}(\S.*?):", arguments, re.M)).split(", ")
        assert {*listed} - {""} == {each.name for each in docs.parameters(thing)}
