"""Printing, in which users' text cannot steer the terminal."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import typer

from xai_prune.wording import figure, printable

if TYPE_CHECKING:
    import pandas as pd


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        typer.echo(printable(line), err=err)


def say_cautions(cautions: Iterable[str]) -> None:
    say(*(f"Caution: {each}" for each in cautions))


def say_table(title: str, table: "pd.DataFrame") -> None:
    text = table.reset_index().to_string(
        index=False, na_rep="", float_format=lambda each: figure(each, 4)
    )
    say(f"{title}:", *text.split("\n"), "")


def say_json(content: dict[str, Any]) -> None:
    from xai_prune.analysis.plain import plain

    typer.echo(json.dumps(plain(content)))
