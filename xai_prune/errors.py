"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, option or folder cannot be used. The message names the place and the remedy.

    >>> xp.analyze(sedes=10)
    Traceback (most recent call last):
    xai_prune.errors.InputError: Unknown option 'sedes'. Did you mean 'seeds'?
    """
