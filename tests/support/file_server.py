"""Serves one program over FUSE as FOLDER/app, and stops answering at a line of input.

Run it in a mount namespace of its own: file_server.py PROGRAM FOLDER
"""

import errno
import os
import select
import signal
import stat
import struct
import subprocess
import sys
from pathlib import Path

LOOKUP, FORGET, GETATTR, OPEN, READ, FLUSH, INIT, INTERRUPT, BATCH_FORGET = (
    1, 2, 3, 14, 15, 25, 26, 36, 42,
)  # fmt: skip
ROOT, APP = 1, 2
SECONDS_DEAD = 90
REQUEST = struct.Struct("IIQQ16x")


def attributes(node, size):
    mode = (stat.S_IFDIR if node == ROOT else stat.S_IFREG) | 0o755
    return struct.pack("QQ44xII20x", node, size, mode, 1)


def answer(opcode, node, body, content):
    """The reply's bytes, or an errno. Nothing may be cached, so every access is a request."""
    if opcode == INIT:
        return struct.pack("III52x", 7, 31, 0)
    if opcode == LOOKUP:
        found = struct.pack("Q32x", APP) + attributes(APP, len(content))
        return found if body == b"app\0" else errno.ENOENT
    if opcode == GETATTR:
        return bytes(16) + attributes(node, len(content))
    if opcode == READ:
        offset, size = struct.unpack_from("8xQI", body)
        return content[offset : offset + size]
    return {OPEN: bytes(16), FLUSH: b""}.get(opcode, errno.ENOSYS)


def serve(device, content):
    while sys.stdin not in select.select([device, sys.stdin], [], [])[0]:
        request = os.read(device, 1 << 20)
        _, opcode, unique, node = REQUEST.unpack_from(request)
        if opcode in (FORGET, BATCH_FORGET, INTERRUPT):
            continue
        reply = answer(opcode, node, request[REQUEST.size :], content)
        error, reply = (-reply, b"") if isinstance(reply, int) else (0, reply)
        os.write(device, struct.pack("IiQ", 16 + len(reply), error, unique) + reply)


def main(program, folder):
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0"
    mount = ["mount", "-i", "-t", "fuse", "-o", options, "none", folder]
    subprocess.run(mount, pass_fds=[device], check=True)
    print("ready", flush=True)
    serve(device, Path(program).read_bytes())
    print("ready", flush=True)
    # Whoever waits for it may hold up the whole machine, so a test that hangs must not keep it.
    signal.alarm(SECONDS_DEAD)
    # The worst kind of death: whoever waits for a request that was taken cannot be killed.
    while True:
        os.read(device, 1 << 20)


if __name__ == "__main__":
    main(*sys.argv[1:])
