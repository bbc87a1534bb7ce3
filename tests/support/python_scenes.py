"""Records Python scripts that name their threads and mark spans."""

import sys

PRELUDE = """
import asyncio, concurrent.futures, ctypes, socket, struct, threading, time
prctl = ctypes.CDLL(None).prctl

def name(text):
    prctl(15, text.encode())

def mark(kind, text):
    own = ctypes.create_string_buffer(16)
    prctl(16, own)
    prctl(15, own, ctypes.c_ulong(0x77656674), struct.pack("=IIQd127sx", 1, kind, 0, 0, text.encode()))

def start(text, work, *arguments):
    thread = threading.Thread(target=lambda: (name(text), work(*arguments)), daemon=True)
    thread.start()
    return thread

def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
"""


def command(script):
    return [sys.executable, "-c", PRELUDE + script]


def record(lab, script):
    return lab.record("--marks", "targets", "--", *command(script))
