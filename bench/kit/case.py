"""What is measured: a case is named workload/implementation/n, where n counts the live timers."""

import re
from typing import NamedTuple


class Case(NamedTuple):
    workload: str
    implementation: str
    n: int

    @classmethod
    def parse(cls, name: str) -> "Case":
        if not (found := re.fullmatch("([^/]+)/([^/]+)/([0-9]{1,12})", name)):
            raise ValueError(f"{name!r:.100} is not a case's name")
        return cls(found[1], found[2], int(found[3]))

    def __str__(self) -> str:
        return f"{self.workload}/{self.implementation}/{self.n}"
