"""Uses one of weft's pages as a person would: with the browser's own mouse and key events."""

import json

import browser
from harness import wait_until

KEY_CODES = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Escape": 27,
    " ": 32,
    "End": 35,
    "Home": 36,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
}
SHIFT = 8
MAX_TAB_STOPS = 2000
COMPLAINTS = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")


def find(selector, text=None):
    """A script for the first element that matches, and has exactly that text."""
    has_text = "true" if text is None else f"node.textContent.trim() === {json.dumps(text)}"
    return f"[...document.querySelectorAll({json.dumps(selector)})].find(node => {has_text})"


class Reader:
    """Chooses things with the mouse or, `by_keys`, reaches them with Tab and chooses with keys."""

    def __init__(self, lab, width=1400, by_keys=False):
        self.tab, self.by_keys = browser.Tab(lab, "about:blank"), by_keys
        self.url, self.opened = None, 0
        for domain in ("Runtime", "Log", "Network"):
            self.tab.call(f"{domain}.enable")
        self.tab.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(width)

    def resize(self, width, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.tab.call("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, path):
        self.check_quiet()
        self.opened += 1  # so that the last visit's page cannot be taken for this one
        self.url = f"{path.as_uri()}?{self.opened}"
        self.tab.call("Page.navigate", url=self.url)
        is_loaded = (
            f"location.href === {json.dumps(self.url)} && document.readyState === 'complete'"
        )
        wait_until(lambda: self.tab.evaluate(is_loaded), "the page")
        self.check_quiet()
        return self

    def check_quiet(self):
        """The console is empty, and nothing but the page itself was asked for."""
        self.tab.evaluate("0")
        events, self.tab.events = self.tab.events, []
        assert [event for event in events if event.get("method") in COMPLAINTS] == []
        sent = [event for event in events if event.get("method") == "Network.requestWillBeSent"]
        assert {event["params"]["request"]["url"] for event in sent} <= {self.url, "data:,"}

    def ask(self, script):
        result = self.tab.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in result, (script, result)
        return result["result"].get("value")

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.ask(f"{found}.map(node => node.textContent)")

    def text(self, selector):
        return self.texts(selector)[0]

    def table(self, title):
        """Its rows, each by the columns' titles; or None. Of two like titles the first counts."""
        grid = self.ask(
            f"[...{find(f'table[aria-label={json.dumps(title)}]')}?.rows ?? []]"
            ".map(row => [...row.cells].map(cell => cell.textContent))"
        )
        return [dict(zip(grid[0][::-1], row[::-1], strict=True)) for row in grid[1:]] or None

    def edges(self, node):
        return self.ask(f"{node}.getBoundingClientRect().toJSON()")

    def mouse(self, kind, x, y, **more):
        self.tab.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def hover(self, node, across=0.5):
        """Gives the point, which nothing else may cover."""
        self.ask(f"{node}.scrollIntoView({{block: 'center', inline: 'nearest'}})")
        box = self.edges(node)
        x, y = box["x"] + across * box["width"], box["y"] + box["height"] / 2
        assert self.ask(f"{node}.contains(document.elementFromPoint({x}, {y}))"), node
        self.mouse("mouseMoved", x, y)
        return x, y

    def click(self, node, times=1):
        point = self.hover(node)
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                self.mouse(kind, *point, button="left", clickCount=count)

    def drag(self, node, begin, end):
        last, first = self.hover(node, end), self.hover(node, begin)
        self.mouse("mousePressed", *first, button="left", clickCount=1)
        self.mouse("mouseMoved", *last, button="left")
        self.mouse("mouseReleased", *last, button="left", clickCount=1)

    def scroll_sideways(self, node):
        """To its end."""
        self.mouse("mouseWheel", *self.hover(node), deltaX=5000, deltaY=0)
        rest = f"{node}.scrollWidth - {node}.clientWidth - {node}.scrollLeft"
        wait_until(lambda: self.ask(rest) < 1, "the scrolling")

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            fields = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            fields["modifiers"] = modifiers
            self.tab.call("Input.dispatchKeyEvent", type="keyDown", text=text, **fields)
            self.tab.call("Input.dispatchKeyEvent", type="keyUp", **fields)

    def tab_to(self, node):
        """Until the focus is on it, or within it."""
        follows = f"document.activeElement.compareDocumentPosition({node}) & 4"
        for _ in range(MAX_TAB_STOPS):
            if self.ask(f"{node}.contains(document.activeElement)"):
                return
            self.press("Tab", modifiers=0 if self.ask(follows) else SHIFT)
        raise AssertionError(f"Tab never reaches {node}")

    def choose(self, node, key="Enter"):
        """A link, a button, a checkbox or a field."""
        if not self.by_keys:
            self.click(node)
            return
        self.tab_to(node)
        self.press(*[key] if key else [])

    def select(self, node, title):
        """A list that the mouse opens is outside the page, so keys choose from it either way."""
        titles = self.ask(f"[...{node}.options].map(option => option.textContent)")
        self.choose(node, key=None)
        self.press("Home", *["ArrowDown"] * titles.index(title), *[] if self.by_keys else ["Enter"])
        wait_until(lambda: self.ask(f"{node}.selectedIndex") == titles.index(title), "the choice")

    def walk_to(self, container, box):
        """Puts the pointer on one of a container's boxes, or brings the focus there with arrows."""
        if not self.by_keys:
            self.hover(box)
            return
        self.tab_to(container)
        for _ in range(MAX_TAB_STOPS):
            here, there = self.edges("document.activeElement"), self.edges(box)
            if self.ask(f"document.activeElement === {box}"):
                return
            if abs(here["y"] - there["y"]) > 1:
                self.press("ArrowDown" if here["y"] < there["y"] else "ArrowUp")
            else:
                self.press("ArrowRight" if here["x"] <= there["x"] else "ArrowLeft")
        raise AssertionError(f"the arrows never reach {box}")

    def choose_box(self, container, box):
        self.walk_to(container, box)
        if self.by_keys:
            self.press("Enter")
        else:
            self.click(box)
