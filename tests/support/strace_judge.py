"""Holds `weft print` to strace's log of the very same run, argument by argument."""

import json
import re
from collections import Counter, defaultdict

from harness import weft

NAMES = re.compile(r"[A-Z_][A-Z_0-9]+(\|\w+)*")
DESCRIPTOR = re.compile(r"(\d+)<(.*)>(?:\(deleted\))?")
# strace names constants in these, of which weft shows the registers.
RAW_CALLS = {"arch_prctl", "prctl", "seccomp", "sigaltstack", "membarrier", "rt_sigreturn"}
# The calls whose second argument is data, though strace quotes it as it does a path.
DATA = re.compile(r"p?(read|write)(64)?|send(to)?|recv(from)?")
OUTPUTS = {("getrandom", 0), ("getcwd", 0), ("readlink", 1), ("readlinkat", 2)}


def split(text):
    """The arguments at the start of `text`, and what follows their closing bracket."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r'"(?:\\.|[^"\\])*"|(?<=\w)<.*?>(?=[,)\]}]|\(d|$)|[][(){},]', text):
        depth += (token[0] in "[({") - (token[0] in "])}")
        if depth < 0 or (depth == 0 and token[0] == ","):
            parts.append(text[start : token.start()].strip())
            start = token.end()
        if depth < 0:
            break
    return [part for part in parts if part], text[start:]


def address_in(text):
    """As weft spells it, or None."""
    if found := re.search(r'sin_port=htons\((\d+)\), sin_addr=inet_addr\("(.*?)"\)', text):
        return f"{found[2]}:{found[1]}"
    if found := re.search(r'sin6_port=htons\((\d+)\).*?AF_INET6, "(.*?)"', text):
        return f"[{found[2]}]:{found[1]}"
    if found := re.search(r'sun_path=(@?)"(.*?)"', text):
        return f'"{found[1]}{found[2]}"'
    return None


def check_descriptor(theirs, ours):
    number, name = DESCRIPTOR.fullmatch(theirs).groups()
    if socket := re.match(r"(TCP|UDP|UNIX)[^:]*:\[(.*)\]", name):
        assert re.fullmatch(rf"{number}<{socket[1]}(:.+)?>", ours)
        peer = socket[2].partition("->")[2]
        # strace remembers a socket's addresses from when it first saw them.
        if peer and socket[1] == "TCP" and ":" in ours:
            assert ours == f"{number}<TCP:{peer}>"
    elif re.match(r"NETLINK|socket:", name):
        assert re.fullmatch(rf"{number}<(socket:\[\d+\]|TCP|UDP|UNIX).*>", ours)
    else:
        assert ours == f"{number}<{re.sub(r'<(char|block) .*', '', name)}>"


def check_argument(name, index, theirs, ours):
    """Returns which kind of fact it checked, or None."""
    theirs = re.sub(r"^(AT_FDCWD)<.*|^flags=| /\*.*", lambda found: found[1] or "", theirs)
    if DESCRIPTOR.fullmatch(theirs):
        check_descriptor(theirs, ours)
        return "descriptor"
    if address := address_in(theirs):
        assert ours in (address, f"{{msg_name={address}, ...}}")
        return "address"
    if theirs.startswith('"') and (DATA.fullmatch(name) or (name, index) in OUTPUTS):
        assert ours == "..."
        return "data"
    if theirs.startswith('"') and ours != "..." or theirs.startswith('"/'):
        assert ours == theirs
        return "path"
    if NAMES.fullmatch(theirs) and theirs != "NULL" and name not in RAW_CALLS:
        assert set(ours.split("|")) == set(theirs.split("|"))
        return "flags"
    if re.fullmatch(r"-?\d+|\{tv_sec=\d+, tv_nsec=\d+\}", theirs) and ours[:2] not in ("0x", ".."):
        assert ours == theirs
        return "number"
    return None


def aligned(name, theirs, ours):
    """Pairs the arguments. weft leaves out an address's length, and keeps the registers' order."""
    if name == "clone":
        return [(theirs[1], ours[0])]
    if name in ("connect", "bind", "getsockname", "getpeername", "accept", "sendto", "recvfrom"):
        theirs = theirs[:-1]
    elif name == "accept4":
        theirs = theirs[:2] + theirs[3:]
    elif name in RAW_CALLS or name == "ioctl":
        return list(zip(theirs, ours, strict=False))[:2]
    return list(zip(theirs, ours, strict=True))


def check_call(line, call):
    name, _, rest = line.partition("(")
    arguments, rest = split(rest)
    result = rest.strip().removeprefix("= ")
    assert name == call["name"]
    pairs = aligned(name, arguments, call["args"])
    checked = Counter(check_argument(name, i, *pair) for i, pair in enumerate(pairs))
    if error := re.match(r"(-1|\?) (E\w+)", result):
        assert call["result"] == error[0] and call["errno"] == error[2]
        checked["errno"] += 1
    elif DESCRIPTOR.fullmatch(result):
        check_descriptor(result, call["result"])
    elif "(flags " in result:
        assert call["result"] == result
    elif name != "rt_sigreturn":
        assert call["result"].split()[0] == result.split()[0]
    return checked


def printed(trace, *options):
    lines = weft("print", trace.path, "--json", *options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def judge_run(lab, *command):
    """Returns how many facts of each kind agree. It fails on the first that does not."""
    trace = lab.record("--", "strace", "-ff", "-yy", "-qq", "-o", lab.folder / "log", *command)
    calls = defaultdict(list)
    for call in printed(trace):
        calls[call["tid"]].append(call)
    checked = Counter()
    for log in lab.folder.glob("log.*"):
        lines = [line for line in log.read_text().splitlines() if line[:3] not in ("---", "+++")]
        # strace's child makes a few calls of its own before strace follows it.
        ours = calls[int(log.suffix[1:])][-len(lines) :]
        for line, call in zip(lines, ours, strict=True):
            try:
                checked += check_call(line, call)
            except (AssertionError, ValueError) as error:
                raise AssertionError(f"strace: {line}\nweft: {call}") from error
    return checked
