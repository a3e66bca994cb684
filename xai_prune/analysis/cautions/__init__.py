"""Every reason to doubt a study or one of its sets. Test rows may raise one, and do no more."""

from xai_prune.analysis.cautions.sets import is_confirmed, of_errors, of_rule, of_set
from xai_prune.analysis.cautions.study import integrity, of_study

__all__ = ["integrity", "is_confirmed", "of_errors", "of_rule", "of_set", "of_study"]
