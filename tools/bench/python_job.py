"""A CPU-bound job under a deep stack. For each line read, it prints a stretch's median time."""

import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable

LAYERS = 20  # of two frames each, as in a framework's handlers and their wrappers
STRETCHES = 13
STRETCH_SECONDS = 0.02
LINES = [f"user{n % 97},item{n % 13},{n * 7 % 1000}" for n in range(500)]


def parse(line: str) -> tuple[str, int]:
    user, item, price = line.split(",")
    return f"{user}/{item}", int(price)


def add_up_orders(passes: int) -> None:
    for _ in range(passes):
        totals: Counter[str] = Counter()
        for key, price in map(parse, LINES):
            totals[key] += price
        totals.most_common(10)


class Layer:
    """Calling an object goes through C, so native frames lie between the Python ones."""

    def __init__(self, inner: Callable[[int], None]) -> None:
        self.inner = inner

    def __call__(self, passes: int) -> None:
        self.forward(passes)

    def forward(self, passes: int) -> None:
        self.inner(passes)


def seconds_for(job: Callable[[int], None], passes: int, clock: Callable[[], float]) -> float:
    start = clock()
    job(passes)
    return clock() - start


def main() -> None:
    job: Callable[[int], None] = add_up_orders
    for _ in range(LAYERS):
        job = Layer(job)
    passes = round(200 * STRETCH_SECONDS / seconds_for(job, 200, time.thread_time))
    for _ in sys.stdin:
        times = [seconds_for(job, passes, time.perf_counter) for _ in range(STRETCHES)]
        print(statistics.median(times), flush=True)


if __name__ == "__main__":
    main()
