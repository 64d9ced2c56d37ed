"""Runs two benchmarks on a Ray cluster. The second has another node, which is taken away in the middle.

At its start Ray asks cloud metadata addresses where it is, so this runs only in a network namespace that has
nothing but loopback. `run_alone` runs any script so.
"""

import contextlib
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

SET_FLAGS, UP_AND_LOOPBACK = 0x8914, 0x9
# Its own process ids too, so that every Ray process ends with the test, and no other does.
ALONE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
QUIET_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "disabled",
}
_INSIDE = """
import runpy, sys
from support.ray_cluster import bring_up_loopback
bring_up_loopback()
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def can_be_alone():
    try:
        return subprocess.run([*ALONE, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def run_alone(script, *arguments):
    """Run a script that starts Ray, with no network and a home of its own."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        places = {"HOME": home, "RAY_TMPDIR": home, "PYTHONPATH": str(Path(__file__).parents[1])}
        command = [*ALONE, sys.executable, "-c", _INSIDE, script, *arguments]
        return subprocess.run(
            command, env=os.environ | QUIET_RAY | places, capture_output=True, text=True, timeout=1200
        )


def bring_up_loopback():
    import fcntl

    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_LOOPBACK))
    assert len(Path("/proc/self/net/route").read_text().splitlines()) <= 1, "this namespace has a route out"


def main(steady, stormy):
    bring_up_loopback()
    from ray.cluster_utils import Cluster

    from card_experiments import cli

    small = {"num_cpus": 1, "object_store_memory": 100_000_000}
    cluster = Cluster(initialize_head=True, head_node_args=small | {"include_dashboard": False})
    try:
        (Path.home() / "head").write_text(cluster.head_node.node_id)
        assert cli.main(["benchmark", steady, "--ray", cluster.address, "--out", "on-ray"]) == 0
        doomed = cluster.add_node(**small)

        def take_the_node_away():
            while not (hanging := Path.home() / "hanging").exists():
                time.sleep(0.1)
            cluster.remove_node(doomed, allow_graceful=False)
            # A machine that is lost takes its workers along, but `remove_node` leaves them running.
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(hanging.read_text()), signal.SIGKILL)

        threading.Thread(target=take_the_node_away, daemon=True).start()
        assert cli.main(["benchmark", stormy, "--trust", "--ray", cluster.address, "--out", "on-ray"]) == 0
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
