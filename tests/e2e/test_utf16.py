"""JSON in UTF-16: damaged, or with characters that lie across two reads."""

import json

import pytest
from harness import weft

THREAD = "\U0001f9f5"
EVENT = '{"ph": "X", "pid": 1, "tid": 1, "ts": %d, "dur": 1, "name": "%s"}'
BYTE_ORDERS = pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
MARKS = pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "marked"])


def document(names):
    return "[" + ",".join(EVENT % (10 * i, name) for i, name in enumerate(names)) + "]"


def names_read_from(lab, data):
    converted = lab.convert(lab.write("app.json", data), name="out.json")
    events = json.loads(converted.path.read_text())["traceEvents"]
    return [event["name"] for event in events if event["ph"] in "XB"]


@BYTE_ORDERS
@MARKS
def test_a_lone_surrogate_becomes_a_replacement_character(lab, encoding, mark):
    names = {
        "high \ud83e.": "high \ufffd.",
        "last \ud83e": "last \ufffd",
        "low \uddf5.": "low \ufffd.",
        "swapped \uddf5\ud83e": "swapped \ufffd\ufffd",
        f"twice \ud83e{THREAD}": f"twice \ufffd{THREAD}",
        "whole \u00e9\u65e5\ud7ff\ue000\U0010ffff": "whole \u00e9\u65e5\ud7ff\ue000\U0010ffff",
    }
    data = (mark + document(names)).encode(encoding, "surrogatepass")
    assert names_read_from(lab, data) == list(names.values())


@BYTE_ORDERS
def test_an_odd_last_byte_is_dropped(lab, encoding):
    assert names_read_from(lab, document(["a"]).encode(encoding) + b"x") == ["a"]


@BYTE_ORDERS
@pytest.mark.parametrize("shift", [0, 1])
def test_a_character_may_lie_across_two_reads(lab, encoding, shift):
    """Nearly all of the 4 MB are pairs, so one of the shifts splits a pair at each read's end."""
    names = [THREAD * 200] * 5000
    data = (" " * shift + document(names)).encode(encoding)
    assert names_read_from(lab, data) == names


@MARKS
@pytest.mark.parametrize("encoding", ["utf-32-le", "utf-32-be"])
def test_utf32_is_not_mistaken_for_it(lab, encoding, mark):
    path = lab.write("app.json", (mark + document(["a"])).encode(encoding))
    said = weft("convert", path, "-o", lab.folder / "out.json", status=1).stderr
    assert "encoded as UTF-32; save it as UTF-8" in said
