"""What the extension costs short statements that it cannot help."""

import re
import statistics
import subprocess
from argparse import Namespace
from pathlib import Path

from cluster import Server, program
from contender import Contender, sides_in_turn
from report import publish_table
from scratch import scratch_session

SCRIPTS = Path(__file__).parent / "sql"
WORKLOADS = {
    "Key lookup": f"--file={SCRIPTS / 'key_lookup.sql'}",
    "Two-table index join": f"--file={SCRIPTS / 'index_join.sql'}",
    "pgbench select-only": "--builtin=select-only",
    "pgbench TPC-B": "--builtin=tpcb-like",
}
TRANSACTIONS = 2000
HEADER = ["Workload", "Off, µs", "On, µs", "Overhead", "Middle half of the pairs"]


def pgbench(server: Server, *arguments: str, session_options: str = "") -> str:
    environment = server.environment | {"PGOPTIONS": session_options}
    command = [str(program(server.pg_config, "pgbench")), *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"pgbench failed:\n{done.stderr}")
    return done.stdout


def microseconds(server: Server, script: str, setting: str) -> float:
    arguments = ["--no-vacuum", "--protocol=simple", f"--transactions={TRANSACTIONS}", script]
    output = pgbench(server, *arguments, session_options=f"-c {setting}")
    [rate] = re.findall(r"^tps = ([\d.]+)", output, re.MULTILINE)
    return 1e6 / float(rate)


def measure(server: Server, contender: Contender, name: str, rounds: int) -> list[str]:
    print(name, flush=True)
    pairs = [
        {
            side: microseconds(server, WORKLOADS[name], f"{contender.switch}={side}")
            for side in sides_in_turn(number)
        }
        for number in range(rounds)
    ]
    low, middle, high = statistics.quantiles(pair["on"] / pair["off"] - 1 for pair in pairs)
    off, on = (statistics.median(pair[side] for pair in pairs) for side in ("off", "on"))
    return [name, f"{off:.1f}", f"{on:.1f}", f"{middle:+.1%}", f"{low:+.1%} to {high:+.1%}"]


def run(options: Namespace, contender: Contender) -> bool:
    if options.rounds < 2:
        raise RuntimeError("quartiles need at least 2 rounds")
    with scratch_session(options, contender) as (server, db, setup):
        pgbench(server, "--initialize", "--scale=10")
        db.execute((SCRIPTS / "overhead_tables.sql").read_text())
        db.execute("VACUUM ANALYZE")
        rows = [measure(server, contender, name, options.rounds) for name in WORKLOADS]
    method = (
        f"One pgbench client runs {options.rounds} pairs of {TRANSACTIONS} transactions, off and "
        "on in turns, with the simple protocol, so that every statement is planned. fsync is off. "
        "The overhead is the median over the pairs."
    )
    publish_table(options, "Overhead on short statements", setup, method, [HEADER, *rows])
    return True
