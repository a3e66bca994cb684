"""From a summary to one HTML file that works offline."""

from collections.abc import Callable
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from xai_prune.analysis.findings import Findings
from xai_prune.plotting.maps import assets
from xai_prune.plotting.maps.map_data import map_data
from xai_prune.report.charts import charts
from xai_prune.wording import counted, figure, listed

UNKNOWN = "n/a"


def render(summary: dict[str, Any], findings: Findings) -> str:
    """The words and tables are the summary's. The maps and plots are drawn from `findings`."""
    environment = Environment(
        loader=PackageLoader("xai_prune.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    data, explorable = summary["data"], map_data(findings, summary["kept"])
    names = dict(zip(data["ids"], data["names"], strict=False))
    formats: dict[str, Callable[..., str]] = {
        "figure": figure,
        "number": format,
        "difference": lambda value: f"{value:+z.{explorable['decimals']}f}",
    }
    environment.filters |= {name: partial(_if_known, each) for name, each in formats.items()}
    environment.filters |= {
        "called": lambda sensor: names.get(sensor) or sensor,
        "counted": counted,
        "listed": listed,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= summary | {"charts": charts(findings), "has_map": findings.has_geography}
    return environment.get_template("report.html").render(
        assets=assets.head(findings.has_geography), map_data=assets.inert_json(explorable)
    )


def _if_known(spell: Callable[..., str], value: float | None, *form: Any) -> str:
    return UNKNOWN if value is None else spell(value, *form)
