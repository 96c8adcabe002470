"""A length of time as people say it."""

_UNITS = (("second", 1, 55), ("minute", 60, 90 * 60), ("hour", 3600, 48 * 3600), ("day", 86400, float("inf")))
"""Each with its length, and the seconds from which the next is used."""


def duration(seconds: float) -> str:
    """Rounded as far as a forecast deserves: "35 seconds", "1 minute", "3 hours"."""
    unit, length, _ = next(each for each in _UNITS if seconds < each[2])
    count = round(seconds / 5) * 5 if 10 <= seconds < 55 else max(round(seconds / length), 1)
    return f"{count:,} {unit}{'' if count == 1 else 's'}"
