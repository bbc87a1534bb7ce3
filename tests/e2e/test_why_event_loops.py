"""An event loop has several requests under way, and `weft why` follows the right one."""

import pytest
from hosts import record_hosts
from paths import MS, on_path, opening
from python_scenes import command, record

PROXY = """
import os
backend, front = (socket.create_server(("127.0.0.1", 0)) for _ in range(2))
print("backend", backend.getsockname()[1], flush=True)

def serve(connection):
    while request := connection.recv(1):
        if request == b"s":
            name("cause")
        time.sleep(0.3 if request == b"s" else 0.002)
        connection.send(request)

async def relay(reader, writer):
    upstream = None
    while request := await reader.read(1):
        if not upstream or RECONNECTS:
            upstream = await asyncio.open_connection(*backend.getsockname())
        upstream[1].write(request)
        writer.write(await upstream[0].read(1))

async def run_proxy():
    await (await asyncio.start_server(relay, sock=front)).serve_forever()

def ask(requests):
    connection = socket.create_connection(front.getsockname())
    for request in requests:
        mark(8, "request")
        connection.send(request.encode())
        connection.recv(1)
        mark(9, "request")

servers = [os.fork()]
while not servers[0]:
    start("backend", serve, backend.accept()[0])
servers.append(os.fork())
if not servers[1]:
    name("proxy")
    asyncio.run(run_proxy())
clients = [start("client", ask, "f" * 150), start("client", ask, "fffs")]
for client in clients:
    client.join()
for server in servers:
    os.kill(server, 9)
"""


@pytest.mark.quiet
@pytest.mark.parametrize("reconnects", [False, True])
def test_a_proxy_that_serves_others_meanwhile(lab, reconnects):
    trace = record(lab, f"RECONNECTS = {reconnects}\n{PROXY}")
    answer = trace.why("--span", "request", "--slowest", 1)
    # On a new connection, both the request and its reply may find their readers awake.
    peer = f"127.0.0.1:{dict(trace.output_rows())['backend']}"
    at_socket = on_path(answer, peer, "resources", "socket") if reconnects else 0
    assert max(on_path(answer, "cause"), at_socket) >= 0.9 * 300 * MS
    assert on_path(answer, "backend") < 0.1 * 300 * MS
    assert any("event loop" in note for note in answer["notes"])
    assert "queued behind" not in opening(trace, "--span", "request", "--slowest", 1)


BACKENDS = """
import os, select

def serve(address, text, seconds, late=0):
    listener = socket.create_server(address)
    if not (server := os.fork()):
        name(text)
        connection = listener.accept()[0]
        if late:
            time.sleep(late)
        connection.recv(1)
        time.sleep(seconds)
        connection.send(b"!")
        os._exit(0)
    print(text, listener.getsockname()[1], flush=True)
    return listener.getsockname(), server

def backend(*arguments):
    address, server = serve(("127.0.0.1", 0), *arguments)
    connection = socket.create_connection(address)
    time.sleep(0.1)
    # A request shows its server only if it finds that asleep.
    while "(sleeping)" not in open(f"/proc/{server}/status").read():
        time.sleep(0.01)
    return connection

def remote_backend(port):
    while (connection := socket.socket()).connect_ex(("10.0.0.2", port)):
        time.sleep(0.05)
    return connection

epoll = select.epoll()
"""

# The reply that the request needs comes while the loop is busy with another.
AWAKE = """
epoll.register(slow, select.EPOLLIN)
epoll.register(other, select.EPOLLIN)
mark(8, "request")
slow.send(b"?")
epoll.poll(0.25)
other.send(b"?")
epoll.poll()
other.recv(1)
epoll.unregister(other)
while not epoll.poll(0):
    compute(0.001)
slow.recv(1)
mark(9, "request")
"""


def test_a_reply_that_wakes_nobody_leads_to_the_server_that_was_asked(lab):
    connect = 'slow, other = backend("cause", 0.5), backend("bystander", 0.2)'
    trace = record(lab, BACKENDS + connect + AWAKE)
    answer = trace.why("--span", "request")
    assert on_path(answer, "cause") >= 0.9 * 450 * MS, [*map(vars, trace.events("waking"))][-12:]
    assert on_path(answer, "bystander") == 0


def test_if_the_request_woke_nobody_either_the_socket_is_charged(lab):
    connect = 'other, slow = backend("bystander", 0.2), backend("cause", 0.2, 0.4)'
    trace = record(lab, BACKENDS + connect + AWAKE)
    answer = trace.why("--span", "request")
    peer = f"127.0.0.1:{dict(trace.output_rows())['cause']}"
    assert on_path(answer, peer, "resources", "socket") >= 0.9 * 450 * MS
    assert on_path(answer, "bystander") == 0


def test_tcp_events_name_the_remote_sender_of_a_reply_that_wakes_nobody(lab):
    client = "slow, other = remote_backend(1), remote_backend(2)" + AWAKE
    server = 'serve(("", 1), "cause", 0.5); serve(("", 2), "bystander", 0.2); os.wait(); os.wait()'
    jobs = [command(BACKENDS + script) for script in (client, server)]
    answer = lab.merge(*record_hosts(lab, jobs, "--events", "tcp")).why("--span", "request")
    assert on_path(answer, "cause") >= 0.9 * 450 * MS
    assert on_path(answer, "bystander") == 0


@pytest.mark.parametrize(
    "before_read",
    ["", "epoll.register(early, select.EPOLLIN); epoll.poll()"],
    ids=["never watched", "watched late"],
)
def test_a_reply_that_lay_unread_is_not_blamed(lab, before_read):
    script = f"""
early, slow = backend("bystander", 0), backend("cause", 0.3)
epoll.register(slow, select.EPOLLIN)
mark(8, "request")
early.send(b"?")
slow.send(b"?")
epoll.poll()
slow.recv(1)
epoll.unregister(slow)
{before_read}
early.recv(1)
mark(9, "request")
"""
    assert on_path(record(lab, BACKENDS + script).why("--span", "request"), "cause") >= 270 * MS
