"""Headless Chromium, which can reach nothing but loopback."""

import json
import os
import shutil
import subprocess

import judge


def command(lab):
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={lab.folder}/profile-data",
    ]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    return [shutil.which("chromium") or judge.missing("Chromium"), *flags]


class Tab:
    """One page, driven over the DevTools pipe: descriptor 3 in, 4 out."""

    def __init__(self, lab, url):
        script = 'exec "$@" --remote-debugging-pipe --window-size=1500,1000 3<&0 4>&1 >/dev/null'
        self.process = lab.spawn("sh", "-c", script, "sh", *command(lab), stderr=subprocess.DEVNULL)
        self.session, self.sent, self.events = {}, 0, []
        target = self.call("Target.createTarget", url=url)
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method, **params):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message) + "\0")
        self.process.stdin.flush()
        while True:
            reply = json.loads("".join(iter(lambda: self.process.stdout.read(1) or "\0", "\0")))
            if reply.get("id") == self.sent:
                return reply.get("result", {})
            self.events.append(reply)

    def evaluate(self, script):
        """None if it throws, as it may while the page loads."""
        result = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        return result.get("result", {}).get("value") if "exceptionDetails" not in result else None
