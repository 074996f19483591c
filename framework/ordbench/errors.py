"""The one exception whose message is meant for the user, and the wording of common messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A name, setting or file is wrong. The command line shows the message with no traceback.

    Examples
    --------
    >>> isinstance(InputError("dataset.n is at least 10"), ValueError)
    True
    """


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    options = {option.lower(): option for option in sorted(known)}
    nearest = get_close_matches(name.lower(), options, n=1)
    if nearest:
        return InputError(f"Unknown {what} '{name}'. Did you mean '{options[nearest[0]]}'?")
    return InputError(f"Unknown {what} '{name}'. Known: {', '.join(options.values()) or 'none'}.")


def one_line(error: BaseException) -> str:
    """An exception's type and message, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())
