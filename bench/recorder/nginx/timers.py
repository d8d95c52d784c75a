"""The set of timers that one nginx worker has armed, as worked out from its log."""

import heapq
from collections import OrderedDict, deque
from typing import NamedTuple, Optional

WRAP = 1 << 32  # The clock of a 32-bit nginx starts again from 0 after 49 days.


def may_be_descriptor(owner: int) -> bool:
    return 2 < owner < 1 << 20


class Timer(NamedTuple):
    id: str
    owner: int
    deadline: int
    armed_at_line: int


class LiveTimers:
    """Ordered as nginx fires them: by deadline, and then by the order of arming.

    The log names a timer only by its deadline and its "owner", the descriptor of its connection.
    For a timer with no connection that number is stray memory, so it stays out of the trace. The
    trace gets made-up ids instead, and an owner's later timers reuse the ids of its earlier ones.
    """

    def __init__(self) -> None:
        # Thousands may share a deadline, so no step may search among them.
        self._by_deadline: dict[int, OrderedDict[Timer, None]] = {}
        self._by_name: dict[tuple[int, int], deque[Timer]] = {}  # By owner and deadline.
        self._deadlines: list[int] = []  # A heap, which may hold deadlines that are gone.
        self._unused_ids: dict[int, list[str]] = {}  # By owner.
        self._id_count = 0

    def add(self, owner: int, deadline: int, line: int) -> Timer:
        timer = Timer(self._take_id(owner), owner, deadline, line)
        if deadline not in self._by_deadline:
            self._by_deadline[deadline] = OrderedDict()
            heapq.heappush(self._deadlines, deadline)
        self._by_deadline[deadline][timer] = None
        self._by_name.setdefault((owner, deadline), deque()).append(timer)
        return timer

    def remove(self, owner: int, logged_deadline: int, clock: int) -> Optional[Timer]:
        """The timer keeps its id until `release_id`, since its handler may still have to run."""
        nearby = logged_deadline + clock - clock % WRAP
        for deadline in (logged_deadline, nearby, nearby + WRAP, nearby - WRAP):
            if candidates := self._by_deadline.get(deadline):
                break
        else:
            return None
        # A timer that has no connection may be logged with another owner each time. But another
        # connection's timer, from before the log began, may merely share the deadline.
        if (owner, deadline) not in self._by_name:
            if may_be_descriptor(owner) and may_be_descriptor(next(iter(candidates)).owner):
                return None
            owner = next(iter(candidates)).owner
        timer = self._by_name[owner, deadline].popleft()
        if not self._by_name[owner, deadline]:
            del self._by_name[owner, deadline]
        del candidates[timer]
        if not candidates:
            del self._by_deadline[deadline]
        return timer

    def release_id(self, timer: Timer) -> None:
        self._unused_ids.setdefault(timer.owner, []).append(timer.id)

    def earliest(self) -> Optional[Timer]:
        while self._deadlines and self._deadlines[0] not in self._by_deadline:
            heapq.heappop(self._deadlines)
        return next(iter(self._by_deadline[self._deadlines[0]])) if self._deadlines else None

    def _take_id(self, owner: int) -> str:
        if self._unused_ids.get(owner):
            return self._unused_ids[owner].pop()
        self._id_count += 1
        return f"t{self._id_count}"
