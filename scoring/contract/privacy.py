"""What a figure about a group of patients must not give away."""

# No figure is given that rests on fewer patients than this. The views have the same number in
# nightrounds.smallest_cell(), and a test holds the two together.
SMALLEST_CELL = 11


def rounded(count: int) -> int | None:
    """The middle of the count's band, such as 25 for 21 to 30, or None if it is too few.

    The aggregates count the same patients in many ways, so exact large counts would give small
    ones back by subtraction. The bands are as wide as the hidden one, 1 to 10, and follow on from
    it. Were they narrower or shifted, a few counts at their edges could still pin a small one down.
    """
    if count < SMALLEST_CELL:
        return None
    width = SMALLEST_CELL - 1
    return (count - 1) // width * width + width // 2


def roughly(count: int) -> str:
    """A count in words that anyone may read."""
    shown = rounded(count)
    return f"about {shown:,}" if shown else f"under {SMALLEST_CELL}"
