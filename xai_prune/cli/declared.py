"""Command-line options made from the dataclasses that declare them."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from xai_prune.errors import InputError
from xai_prune.options import flag, required_type

Command = Callable[..., None]


def with_options(panels: dict[str, Any]) -> Callable[[Command], Command]:
    """Replace a command's `**options` by the fields of dataclasses, each under its help title.

    Values arrive as text, or None when not given; `options.build` parses them. An option that is
    repeated adds to its list or, if it takes one value, is refused.
    """
    declared = [
        (field, title) for title, each in panels.items() for field in dataclasses.fields(each)
    ]
    fields = {field.name: field for field, _ in declared}

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        parameters = own + [_parameter(field, title) for field, title in declared]
        counted = {each.name for each in parameters if _takes_one_value(each)}

        @functools.wraps(command)
        def merging(**given: Any) -> None:
            merged = {name: _merge(name, given[name], fields.get(name)) for name in counted}
            command(**given | merged)

        parameters = [_repeatable(each) if each.name in counted else each for each in parameters]
        merging.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        merging.__annotations__ = {each.name: each.annotation for each in parameters}
        return merging

    return decorate


def _takes_one_value(parameter: inspect.Parameter) -> bool:
    kind, *details = get_args(parameter.annotation) or (None,)
    is_option = any(isinstance(each, typer.models.OptionInfo) for each in details)
    return is_option and parameter.default is None and get_origin(required_type(kind)) is not list


def _repeatable(parameter: inspect.Parameter) -> inspect.Parameter:
    """The parser would otherwise keep only the last value."""
    kind, details = get_args(parameter.annotation)
    many: Any = list[required_type(kind)]  # type: ignore[misc]
    return parameter.replace(annotation=Annotated[many | None, details])


def _merge(name: str, values: list[Any] | None, field: dataclasses.Field[Any] | None) -> Any:
    if not values:
        return None
    if field is not None and get_origin(required_type(field.type)) is tuple:
        return values if field.metadata["pairs"] else ",".join(values)
    if len(set(values)) > 1:
        raise InputError(f"{flag(name)} is given {len(values)} times. Give it once.")
    return values[0]


def _parameter(field: dataclasses.Field[Any], panel: str) -> inspect.Parameter:
    kind = required_type(field.type)
    name = flag(field.name)
    details = typer.Option(
        f"{name}/--no-{name[2:]}" if kind is bool else name,
        help=field.metadata["help"],
        metavar=field.metadata["shown_as"] or _placeholder(kind),
        rich_help_panel=panel,
        show_default=False,
    )
    annotation = Annotated[bool | None, details] if kind is bool else Annotated[str | None, details]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _placeholder(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "|".join(get_args(kind))
    if get_origin(kind) is tuple:
        return "LIST"
    return {bool: " ", int: "N", float: "X"}.get(kind, "TEXT")
