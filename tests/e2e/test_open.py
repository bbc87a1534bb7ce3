"""`weft open`, with a local UI and a stand-in for the browser."""

import http.client
import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import browser
import judge
from harness import WEFT, wait_until, weft, workload

NO_DESKTOP = {
    k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def serve(lab, *args, **env):
    port = free_port()
    process = lab.spawn(WEFT, "open", *args, "--port", port, env=NO_DESKTOP | env)
    return process, process.stdout.readline().strip(), port


def get(port, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.getheader("Access-Control-Allow-Origin"), response.read()


def test_one_file_for_one_origin_on_loopback(lab):
    trace = lab.record("--", "true").path.rename(lab.folder / "my run.pftrace")
    lab.write("secret", "no")
    launcher = lab.write(
        "launcher", '#!/bin/sh\necho "$1" >launched.tmp && mv launched.tmp launched\n'
    )
    launcher.chmod(0o755)
    ui = "http://127.0.0.1:1"
    process, url, port = serve(lab, trace, "--ui", f"{ui}/ui/", BROWSER=str(launcher))
    wait_until((lab.folder / "launched").exists, "the browser")
    assert (
        (lab.folder / "launched").read_text().strip()
        == url
        == f"{ui}/ui/#!/?url=http://127.0.0.1:{port}/my_run.pftrace"
    )
    assert f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()
    idle = socket.create_connection(("127.0.0.1", port))
    assert get(port, "/secret")[0] == get(port, "/")[0] == 404
    assert get(port, "/my_run.pftrace", Origin="http://other.invalid") == (403, None, b"")
    assert get(port, "/my_run.pftrace", Host="other.invalid")[0] == 403
    assert get(port, "/my_run.pftrace", "POST")[0] == 405
    assert get(port, "/my_run.pftrace", "OPTIONS", Origin=ui) == (200, ui, b"")
    assert get(port, "/my_run.pftrace", Origin=ui) == (200, ui, trace.read_bytes())
    assert process.wait(60) == 0
    idle.close()


def test_with_no_browser_it_says_how_to_reach_it(lab):
    process, url, port = serve(lab, lab.record("--", "true").path)
    assert urlsplit(url).netloc == "ui.perfetto.dev"
    assert get(port, "/test.pftrace")[:2] == (200, "https://ui.perfetto.dev")
    assert f"ssh -L {port}:127.0.0.1:{port} " in process.communicate()[1]


def test_a_folder_gives_only_its_own_files(lab):
    (lab.folder / "ui/v58.2").mkdir(parents=True)
    lab.write("ui/index.html", "hello")
    (lab.folder / "ui/link").symlink_to(lab.write("secret", "no"))
    trace = lab.record("--", "true").path
    _, _, port = serve(lab, trace, "--ui", "ui")
    assert get(port, "/") == (200, None, b"hello")
    assert get(port, "/test.pftrace") == (200, None, trace.read_bytes())
    assert get(port, "/../secret")[0] == get(port, "/link")[0] == get(port, "/v58.2")[0] == 404
    busy = weft("open", trace, "--ui", lab.folder / "ui", "--port", port, status=1)
    assert "Address already in use" in busy.stderr
    assert "index.html" in weft("open", trace, "--ui", lab.folder, status=1).stderr


def test_an_older_ui_shows_the_trace(lab):
    judge.require_wasm()
    trace = lab.record("--", workload("burst"), "getppid", 9)
    _, url, _ = serve(lab, trace.path, "--ui", os.environ["PERFETTO_UI"])
    tab = browser.Tab(lab, url)
    titles = "[...document.querySelectorAll('.track-group-panel h1')].map(node => node.textContent).join()"
    wait_until(lambda: "burst" in (tab.evaluate(titles) or ""), "the UI to show the process")
    assert "deflate" not in tab.evaluate("document.body.innerText")
