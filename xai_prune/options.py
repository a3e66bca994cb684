"""Options declared once, as dataclass fields, for the command line, TOML files and Python."""

import dataclasses
import difflib
import math
import shlex
import types
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from xai_prune.errors import InputError

Declared = TypeVar("Declared")


def option(
    default: Any,
    help: str,
    *,
    least: float | None = None,
    below: float | None = None,
    shown_as: str | None = None,
    pairs: bool = False,
) -> Any:
    """Declare an option. Its annotation says how text is parsed; the bounds apply to numbers.

    A list of `pairs` holds items such as NAME=A,B, so commas do not separate its items.
    """
    details = {"help": help, "least": least, "below": below, "shown_as": shown_as, "pairs": pairs}
    return dataclasses.field(default=default, metadata=details)


def flag(name: str) -> str:
    """The command line's spelling of an option.

    >>> flag("learning_rate")
    '--learning-rate'
    """
    return "--" + name.replace("_", "-")


def spelled(name: str, value: object) -> str:
    """An option with its value, as one would type it in a shell.

    >>> spelled("keep", [8, 16]), spelled("calendar", False), spelled("own", "a b")
    ('--keep 8,16', '--no-calendar', "--own 'a b'")
    """
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    return f"{flag(name)} {shlex.quote(_joined(value))}"


def _joined(value: object) -> str:
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return ",".join(map(str, items))


def typed(**options: object) -> str:
    """Several options, as a message advises them.

    >>> typed(skip_rows=[1, 3], comment="#")
    "--skip-rows 1,3 --comment '#'"
    """
    return " ".join(spelled(name, value) for name, value in options.items())


def names(*declarations: Any) -> list[str]:
    """The options of some dataclasses, in order."""
    return [field.name for declared in declarations for field in dataclasses.fields(declared)]


def refuse_unknown(given: Iterable[str], *declarations: Any) -> None:
    known = names(*declarations)
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            remedy = f"Did you mean '{close[0]}'?" if close else f"Known: {', '.join(known)}."
            raise InputError(f"Unknown option '{name}'. {remedy}")


def build(declared: type[Declared], given: Mapping[str, Any]) -> Declared:
    """Fill a dataclass from those of `given` that it declares. None means not given."""
    return declared(
        **{
            field.name: _parse(given[field.name], field.type, field)
            for field in dataclasses.fields(declared)  # type: ignore[arg-type]
            if given.get(field.name) is not None
        }
    )


def required_type(annotation: Any) -> Any:
    """`X` for `X | None`."""
    is_optional = get_origin(annotation) in (Union, types.UnionType)
    return get_args(annotation)[0] if is_optional else annotation


def _parse(value: Any, annotation: Any, field: dataclasses.Field[Any]) -> Any:
    kind = required_type(annotation)
    if kind is Any:
        return value
    if get_origin(kind) is tuple:
        if field.metadata["pairs"] and isinstance(value, Mapping):
            value = [f"{name}={_joined(each)}" for name, each in value.items()]
        elif field.metadata["pairs"] and isinstance(value, str):
            value = [value]
        elif isinstance(value, str):
            value = [part.strip() for part in value.split(",") if part.strip()]
        items = value if isinstance(value, Iterable) else [value]
        return tuple(dict.fromkeys(_parse(item, get_args(kind)[0], field) for item in items))
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise _refusal(field, value, "one of " + ", ".join(get_args(kind)))
        return value
    if kind is bool:
        if not isinstance(value, bool):
            raise _refusal(field, value, "true or false")
        return value
    return _parse_number(value, kind, field) if kind in (int, float) else kind(value)


def _parse_number(value: Any, kind: type, field: dataclasses.Field[Any]) -> float:
    least, below = field.metadata["least"], field.metadata["below"]
    bounds = [f"at least {least}"] * (least is not None) + [f"below {below}"] * (below is not None)
    wanted = ", ".join(["a whole number" if kind is int else "a number", *bounds])
    try:
        number = kind(str(value))  # through text, so that 2.5 and True are not whole numbers
    except ValueError:
        raise _refusal(field, value, wanted) from None
    too_low = least is not None and number < least
    too_high = below is not None and number >= below
    if too_low or too_high or not math.isfinite(number):
        raise _refusal(field, value, wanted)
    return number


def _refusal(field: dataclasses.Field[Any], value: Any, wanted: str) -> InputError:
    return InputError(f"{flag(field.name)} cannot be '{value}'. Give {wanted}.")
