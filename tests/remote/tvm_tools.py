"""Starts Kiln's server and TVM's tools, each on loopback alone."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOST = "127.0.0.1"

# The proxy's WebSocket port ignores --host, so it is pinned before the proxy starts.
PROXY = """
import functools, pathlib, sys, tornado.web, tvm.rpc.proxy
port, web_port, tracker = map(int, sys.argv[1:4])
files = [
    (str(file.parent.relative_to(site)).strip("."), str(file))
    for site in sys.argv[4:]
    for file in pathlib.Path(site).rglob("*.*")
]
listen = tornado.web.Application.listen
tornado.web.Application.listen = functools.partialmethod(listen, address="127.0.0.1")
tvm.rpc.proxy.PopenProxyServerState(
    "127.0.0.1", port, port + 1, web_port, tracker_addr=("127.0.0.1", tracker) if tracker else None,
    resource_files=files,
).thread.join()
"""


def until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    """It does not connect, since TVM's server fails on a client that sends nothing."""
    return f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


class Process:
    """In a group of its own, which ends with the test."""

    def __init__(self, test, *command):
        self.folder = Path(test.enterContext(tempfile.TemporaryDirectory()))
        self.sessions = self.folder / "sessions"
        self.sessions.mkdir()
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stderr=log,
                env={**os.environ, "TMPDIR": str(self.sessions)},
                start_new_session=True,
            )
        test.addCleanup(self.stop)

    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, 15)
            self.process.wait()


def kiln_server(test, *options):
    server = Process(test, Path(os.environ["KILN_BIN"]) / "kiln", "serve", "--port", 0, *options)
    if "--proxy" not in options:
        server.port = int(
            until(lambda: re.search(r"listening on .*?:(\d+)", server.log()), "a port")[1]
        )
    return server


def tvm_tool(test, name, port=None):
    port = port or free_port()
    command = ("-m", f"tvm.exec.{name}", "--host", HOST, "--port", port, "--port-end", port + 1)
    tool = Process(test, sys.executable, *command)
    tool.port = port
    until(lambda: is_listening(port), name)
    return tool


def tvm_proxy(test, tracker_port=0, sites=()):
    """Its web port also serves the files in `sites`."""
    port, web_port = free_port(), free_port()
    proxy = Process(test, sys.executable, "-c", PROXY, port, web_port, tracker_port, *sites)
    proxy.port, proxy.web_port = port, web_port
    until(lambda: is_listening(port) and is_listening(web_port), "the proxy")
    return proxy
