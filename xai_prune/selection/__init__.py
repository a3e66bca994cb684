"""Ways to choose sensors before training. Each is a module with one `Selector`."""

from xai_prune.selection import correlation, greedy, qr, random

SELECTORS = {
    selector.name: selector
    for selector in (
        random.SELECTOR,
        correlation.SELECTOR,
        greedy.SELECTOR,
        qr.SELECTOR,
    )
}
