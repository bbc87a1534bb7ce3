#!/usr/bin/python3
"""Goes on without its settings and its cache, and says nothing of either."""

import contextlib
import socket
import time
from pathlib import Path


def load_settings():
    with contextlib.suppress(OSError):
        Path("conf.d/db.yaml").read_text()


def connect_to_cache():
    try:
        socket.create_connection(("127.0.0.1", 6379))
    except OSError:
        time.sleep(0.2)


def count_primes(limit):
    return sum(all(n % d for d in range(2, n)) for n in range(2, limit))


load_settings()
connect_to_cache()
count_primes(8000)
