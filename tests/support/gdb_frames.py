"""Runs inside gdb, and prints each thread's frames as JSON, outermost first."""

import json

import gdb


def frames_of(thread):
    thread.switch()
    frames, frame = [], gdb.newest_frame()
    while frame:
        place = frame.find_sal()
        file = place.symtab.fullname() if place.symtab and place.line else ""
        # gdb infers some callers that left no frame.
        if frame.type() != gdb.TAILCALL_FRAME:
            frames.append([frame.name(), file, place.line, frame.type() == gdb.INLINE_FRAME])
        frame = frame.older()
    return frames[::-1]


gdb.execute("set backtrace past-main on")
threads = gdb.selected_inferior().threads()
print("\n" + json.dumps({thread.ptid[1]: frames_of(thread) for thread in threads}))
