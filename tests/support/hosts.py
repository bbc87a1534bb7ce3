"""Records jobs on several hosts."""

from harness import WEFT, run, workload

HOST = """echo ready; read go; hostname node{rank}; ip addr add 10.0.0.{address}/24 dev eth0
    ip link set eth0 up; exec "$@" """


def record_hosts(lab, jobs, *options):
    """Runs each job on a host of namespaces, from 10.0.0.1 on, around a bridge."""
    switch = lab.spawn_ready("unshare", "-n", "sh", "-c", "echo ready; read end")
    hosts = []

    def at_switch(command):
        done = run("nsenter", "-n", "-t", switch.pid, "sh", "-ec", command)
        assert done.returncode == 0, done.stderr

    at_switch("ip link add bridge type bridge; ip link set bridge up")
    for rank, job in enumerate(jobs):
        isolation = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc"]
        script = HOST.format(rank=rank, address=rank + 1)
        recorder = [WEFT, "record", "--marks", "targets", "-o", f"{rank}.pftrace", *options]
        hosts.append(lab.spawn_ready(*isolation, "sh", "-ec", script, "sh", *recorder, "--", *job))
        at_switch(
            f"ip link add port{rank} type veth peer name eth0 netns {hosts[-1].pid};"
            f"ip link set port{rank} master bridge up"
        )
    for host in hosts:
        host.stdin.write("\n")
        host.stdin.flush()
    for host in hosts:
        lab.finish(host)
    return [lab.folder / f"{rank}.pftrace" for rank in range(len(jobs))]


def make_hosts(lab, count, calls, pack=bytes):
    """Copies of one recording, each with a host's name and an id of its own."""
    prefix = ["unshare", "-u", "sh", "-c", 'hostname node0000 && exec "$@"', "sh"]
    content = lab.record("--", workload("burst"), "getppid", calls, prefix=prefix).path.read_bytes()
    id_at = content.index(b"weft.recording") + len(b"weft.recording") + 2
    (lab.folder / "run").mkdir()
    for n in range(count):
        copy = bytearray(content.replace(b"node0000", b"node%04d" % n))
        copy[id_at : id_at + 2] = 128 | n % 128, 128 | n // 128
        lab.write(f"run/{n}.pftrace", pack(bytes(copy)))
