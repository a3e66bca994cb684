"""The one answer of a study, which every command, the report and Python show."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any

from xai_prune.analysis import cautions, losses, statements
from xai_prune.analysis.comparisons import comparisons
from xai_prune.analysis.findings import Findings
from xai_prune.analysis.plain import plain
from xai_prune.analysis.recommendation import Rule
from xai_prune.display import card


@dataclass(frozen=True)
class Verdict:
    """What a study supports, which set it recommends, and with what cautions: `study.needed()`.

    Errors are on test rows, and NaN where no set is recommended.

    Attributes:
        supported: Whether sensors beat the best forecast without any, beyond noise.
        kept, sensors, dropped: The set's size, or None without a set; its ids; and the others'.
        mae, mae_dropped, value_kept: Over all sensors, over the dropped ones, and as a share.
        validation_rise, test_rise: In percent over the error with all sensors.
        confirmed: Whether the test rows, which had no part in the choice, bear it out.
        answer, comparisons, cautions: Lists of sentences.

    >>> verdict = study.needed()
    >>> verdict.supported, verdict.kept, len(verdict.dropped)
    (True, 2, 8)
    """

    question: str
    supported: bool
    """Whether sensors beat the best forecast without any, beyond noise."""
    kept: int | None
    """None if the study is unsupported or damaged, or if no size that was tried is enough."""
    answer: list[str]
    """In sentences that name no method."""
    cautions: list[str]
    comparisons: list[str] = field(default_factory=list)
    """Sentences on the methods and models, at the recommended size."""
    tolerance: float | None = None
    max_error: float | None = None
    sensors: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """The sensors that can close. Those that could not be judged are not among them."""
    unjudged: list[str] = field(default_factory=list)
    mae: float = math.nan
    mae_dropped: float = math.nan
    worst_sensor: str | None = None
    """The dropped sensor with the largest MAE."""
    worst_mae: float = math.nan
    value_kept: float = math.nan
    validation_rise: float = math.nan
    """In percent over the error with all sensors, like `test_rise`."""
    test_rise: float = math.nan
    confirmed: bool = False
    """Whether the test rows, which had no part in the choice, bear it out."""

    @classmethod
    def from_findings(
        cls, findings: Findings, tolerance: float | None = None, max_error: float | None = None
    ) -> "Verdict":
        rule = Rule.from_options(findings.manifest, tolerance, max_error)
        kept, supported = findings.recommended_size(rule), findings.support.holds
        doubts, unjudged = cautions.of_study(findings), findings.manifest.preparation.unjudged
        level = kept or (findings.focus if findings.levels and supported else 0)
        common: dict[str, Any] = {
            "question": statements.question(findings.manifest),
            "supported": supported,
            "kept": kept,
            "comparisons": comparisons(findings, level) if level in findings.levels else [],
            "unjudged": unjudged,
            **({rule.kind: rule.limit} if rule.kind in ("tolerance", "max_error") else {}),
        }
        if kept is None:
            is_open = supported or findings.record.damaged
            answer = (
                statements.none_enough(findings, rule)
                if is_open
                else statements.unsupported(findings)
            )
            return cls(**common, answer=answer, cautions=doubts)
        result, row = findings.sets[kept], findings.curve.set_index("kept").loc[kept]
        sensors, errors = findings.kept_ids(result), losses.losers(findings, result)["mae"]
        staying = {*sensors, *unjudged}
        numbers = ("mae", "mae_dropped", "value_kept", "validation_rise", "test_rise")
        return cls(
            **common,
            answer=statements.recommendation(findings, rule, kept),
            cautions=[
                *doubts,
                *cautions.of_rule(findings, rule, kept),
                *cautions.of_set(findings, result),
            ],
            sensors=sensors,
            dropped=[sensor for sensor in findings.ids if sensor not in staying],
            worst_sensor=errors.idxmax() if len(errors) else None,
            worst_mae=float(errors.max()),
            confirmed=cautions.is_confirmed(findings, rule, kept),
            **{name: float(row[name]) for name in numbers},  # type: ignore[arg-type]
        )

    @property
    def sentences(self) -> list[str]:
        """`answer`, `comparisons` and `cautions`, in that order."""
        return [*self.answer, *self.comparisons, *self.cautions]

    def to_dict(self) -> dict[str, Any]:
        """For JSON, with None for NaN.

        >>> study.needed().to_dict()["kept"]
        2
        """
        return plain(dataclasses.asdict(self))

    def _repr_html_(self) -> str:
        return card(self.question, {"Keep": ", ".join(self.sensors) or None}, self.sentences)
