"""What bench/run does, starting from `command`.

`options`, `build`, `plan`, `measure` and `store` produce saved results with the standard library
alone. The other modules turn saved results into a report, and never run anything.
"""


class Refusal(Exception):
    """A reason to stop, worded for the user."""
