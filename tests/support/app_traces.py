"""Small traces as other programs write them."""

import struct


def event(phase, name, ts, **fields):
    return {"ph": phase, "name": name, "ts": ts, "pid": 10, "tid": 11} | fields


EVENTS = [
    event("M", "process_name", 0, args={"name": "app"}),
    event("M", "thread_name", 0, args={"name": "w\u00f6rker \U0001f9f5"}),
    event("B", "outer", -5, args={"n": 1, "deep": {"list": [1.5, "x"]}}),
    event("X", "inner", "-4.999", dur="1e0", tid="11"),
    event("X", "twin", -5, dur=3),
    event("E", "", 20, args={"ok": True}),
    event("X", "overlaps", 15, dur=10),
    event("i", "instant", 1.0005, s="t"),
    event("b", "async", 2, cat="net", id="0x1"),
    event("e", "async", 30, cat="net", id="0x1", tid=12),
    event("X", "named ids", 40, dur=1, pid="GPU", tid="stream 1"),
    event("s", "flow", -4.5, id=7, cat="f"),
    event("f", "flow", 39, id=7, cat="f", pid="GPU", tid="stream 1"),
    event("C", "memory", 3, args={"used": 5, "free": "2.5"}),
    event("B", "never ends", 50),
]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Each field is its number and a value: an integer, text or bytes."""
    out = b""
    for number, value in fields:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(value)) + value
    return out


def packets(*bodies):
    return message(*((1, message((10, 1), *body)) for body in bodies))


def perfetto(pid, monotonic_ns, name):
    """Delta times in microseconds, a default track, interned names, a flow and a counter."""
    clocks = [message((1, 3), (2, monotonic_ns)), message((1, 64), (2, 0), (3, 1), (4, 1000))]
    flow = varint(47 << 3 | 1) + struct.pack("<Q", 1)
    location = message((1, 1), (2, "main.c"), (3, "main"))
    note = message((10, "rows"), (4, 7))
    return packets(
        [
            (13, 1),
            (6, message(*((1, clock) for clock in clocks))),
            (59, message((58, 64), (11, message((11, 5))))),
        ],
        [(60, message((1, 5), (4, message((1, pid), (2, pid)))))],
        [(60, message((1, 6), (2, f"{name} queue"), (8, message((5, 1)))))],
        [
            (8, 10),
            (12, message((2, message((1, 1), (2, name))), (4, location))),
            (11, message((9, 1), (10, 1), (34, 1), (4, note)) + flow),
        ],
        [(8, 20), (11, message((9, 2)))],
        [(8, 1), (11, message((9, 3), (23, f"{name} done")) + flow)],
        [(8, 1), (11, message((9, 4), (11, 6), (30, 2)))],
        [(8, 1), (11, message((9, 4), (11, 6), (30, 3)))],
    )
