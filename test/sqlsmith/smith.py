"""Fails on a crash, or on an internal error that stock does not raise as well."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import psycopg

from cluster import scratch_server, stop_servers_on_sigterm

BATCH = 2000
SETTINGS = {"shared_preload_libraries": "pg_pushdown", "log_line_prefix": "%e ", "jit": "off"}
INTERNAL_ERROR = re.compile(
    r"^XX000 ERROR: +(.*)\n(?:.*\n)*?XX000 STATEMENT: (.*\n(?:\t.*\n)*)", re.M
)
CRASH = re.compile(r"TRAP: .*|terminated by signal.*\n.*\n(?:\t.*\n)*")


def stock_fails_too(server, statement):
    with server.connect() as db, db.transaction(force_rollback=True):
        db.execute("SET ROLE smith; SET pg_pushdown.enabled = off; SET statement_timeout = '10s'")
        try:
            db.execute(statement)
        except psycopg.Error as error:
            return error.sqlstate == "XX000"
    return False


def run_batch(server, seed, queries):
    """Returns the faults."""
    start = server.log.stat().st_size
    subprocess.run(
        ["sqlsmith", "--target=dbname=postgres user=smith", "--exclude-catalog",
         f"--seed={seed}", f"--max-queries={queries}"],
        env=server.environment, check=True, capture_output=True,
    )  # fmt: skip
    log = server.log.read_bytes()[start:].decode(errors="replace")
    return CRASH.findall(log) or [
        f"{message}\n{statement}"
        for message, statement in INTERNAL_ERROR.findall(log)
        if not stock_fails_too(server, statement)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first batch")
    parser.add_argument("--queries", type=int, default=100_000)
    arguments = parser.parse_args()
    stop_servers_on_sigterm()

    faults = 0
    with scratch_server(os.environ["PG_CONFIG"], SETTINGS) as server:
        with server.connect() as db:
            db.execute(Path(__file__).with_name("schema.sql").read_text())
        for seed, done in enumerate(range(0, arguments.queries, BATCH), arguments.seed):
            queries = min(BATCH, arguments.queries - done)
            for fault in run_batch(server, seed, queries):
                print(fault)
                faults += 1
            print(f"seed {seed}: {done + queries} queries so far, {faults} faults", flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
