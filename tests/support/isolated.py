"""Runs one command beside the scripted model. `real_agents.py` starts this in a fresh network namespace.

The launcher of the real program is written only once the namespace has been seen to hold nothing but loopback, and
works in no other namespace.
"""

import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from threading import Thread

from model_server import ModelServer


def main(job_file):
    job = json.loads(Path(job_file).read_text())
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network namespace has more than loopback")
    subprocess.run([job["ip"], "link", "set", "lo", "up"], check=True)
    server = ModelServer(job["port"], job["script"])
    Thread(target=server.serve_forever, daemon=True).start()
    namespace, launcher = os.readlink("/proc/self/ns/net"), Path(job["launcher"])
    guard = f'[ "$(readlink /proc/self/ns/net)" = "{namespace}" ] || exit 126'
    # A shell mends a stale PWD, which would hide one from the tests. So the one that it was given is put back.
    given = "$(tr '\\0' '\\n' < /proc/$$/environ | sed -n 's/^PWD=//p')"
    launcher.write_text(f'#!/bin/sh\n{guard}\nexec env PWD="{given}" {shlex.join(job["program"])} "$@"\n')
    launcher.chmod(0o755)
    try:
        return subprocess.run(job["command"], env=job["env"]).returncode
    finally:
        launcher.unlink()
        Path(job["requests"]).write_text(json.dumps(server.requests))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
