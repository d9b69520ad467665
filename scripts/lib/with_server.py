"""Run a command against a throwaway server of the PostgreSQL that PG_CONFIG names."""

import os
import re
import subprocess
import sys

from cluster import scratch_server, stop_servers_on_sigterm

CRASH = re.compile(r"TRAP: .*|.*terminated by signal.*|.*Failed process was running.*")


def main() -> int:
    stop_servers_on_sigterm()
    with scratch_server(os.environ["PG_CONFIG"], {}) as server:
        status = subprocess.call(sys.argv[1:], env=server.environment)
        crashes = CRASH.findall(server.log.read_text(errors="replace"))
    if crashes:
        print("The server crashed:", *crashes, sep="\n", file=sys.stderr)
    return status or bool(crashes)


if __name__ == "__main__":
    sys.exit(main())
