"""Stand-ins for the targets that a series lacks, for a fit that needs whole rows."""

import numpy as np
from numpy.typing import NDArray

GAPPY_SHARE = 0.02
DONORS = 8
PENALTY = 0.01


def fill_gaps(targets: NDArray[np.float32], missing: NDArray[np.bool_]) -> None:
    """Regresses each gappy series of [row, series, step] on those most like it, in place.

    Left at zero, the `missing` [row, series] would shrink a series' estimates by their share.
    """
    gappy = np.flatnonzero((missing.mean(axis=0) > GAPPY_SHARE) & ~missing.all(axis=0))
    if not len(gappy):
        return
    known, last = targets.copy(), np.ascontiguousarray(targets[..., -1])
    norms = np.linalg.norm(last, axis=0).clip(min=1e-9)
    # A donor must also be there when the series is not.
    at_hand = missing[:, gappy].T.astype(np.float32) @ (~missing).astype(np.float32)
    worths = np.abs(last[:, gappy].T @ last) / norms * at_hand
    for series, worth in zip(gappy, worths, strict=True):
        gaps, best = missing[:, series], np.argsort(-worth)[:DONORS]
        donors = known[:, best[worth[best] > 0]].transpose(2, 0, 1)
        given = donors[:, ~gaps].transpose(0, 2, 1)
        gram = given @ donors[:, ~gaps] + PENALTY * np.sum(~gaps) * np.eye(donors.shape[2])
        slopes = np.linalg.solve(gram, given @ known[~gaps, series].T[..., None])
        targets[gaps, series] = (donors[:, gaps] @ slopes)[..., 0].T
