"""The fuzzer's connection, which outlives a crash of the server."""

import select
import time
from typing import NamedTuple

import psycopg
from psycopg import pq

CRASH = "crash"
LOOPBACK = """
    CREATE EXTENSION postgres_fdw SCHEMA public;
    CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host {}, port {}, dbname {}, async_capable 'on');
    CREATE USER MAPPING FOR PUBLIC SERVER loopback OPTIONS (user {}, password_required 'false')
"""


class Outcome(NamedTuple):
    """The rows or the command tag of each statement, as far as the first error."""

    results: list
    sqlstate: str = ""
    message: str = ""


class Session:
    def __init__(self, settings):
        self.settings = settings
        self.connect()
        self.db.execute("CREATE EXTENSION IF NOT EXISTS pg_pushdown SCHEMA public")
        if not self.holds("SELECT FROM pg_roles WHERE rolname = 'fuzz_reader'"):
            self.db.execute("CREATE ROLE fuzz_reader")
        self.version = self.db.info.server_version // 10000
        self.has_icu = self.holds("SELECT FROM pg_collation WHERE collname = 'en-x-icu'")
        self.has_shards = self.holds(
            "SELECT FROM pg_available_extensions WHERE name = 'postgres_fdw'"
        )
        if self.has_shards and not self.holds("SELECT FROM pg_foreign_server"):
            info = self.db.info
            address = map(psycopg.sql.Literal, (info.host, str(info.port), info.dbname, info.user))
            self.db.execute(psycopg.sql.SQL(LOOPBACK).format(*address))

    def holds(self, query):
        return self.db.execute(query).rowcount > 0

    def connect(self):
        deadline = time.monotonic() + 120
        while True:
            try:
                self.db = psycopg.connect(autocommit=True, prepare_threshold=None)
                break
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        self.db.execute("LOAD 'pg_pushdown'")
        for setting in self.settings:
            self.db.execute(f"SET {setting}")

    def load(self, script):
        """Each statement commits, so that the loopback server sees its work."""
        self.db.execute("RESET ALL; SET pg_pushdown.enabled = off")
        for statement in script:
            self.db.execute(statement)
        self.db.execute("RESET pg_pushdown.enabled")
        for setting in self.settings:
            self.db.execute(f"SET {setting}")

    def results(self, text):
        connection = self.db.pgconn
        connection.send_query(text.encode())
        while connection.flush():
            select.select([], [connection.socket], [])
        while result := connection.get_result():
            yield result

    def run(self, settings, preparation, statements):
        """Runs statements in one round trip, and rolls them back."""
        before = ["DEALLOCATE ALL"] * bool(preparation)
        before += ["BEGIN", *(f"SET LOCAL {setting}" for setting in settings), *preparation]
        results, error = [], None
        for result in self.results(";\n".join([*before, *statements, "ROLLBACK"])):
            if result.status == pq.ExecStatus.FATAL_ERROR:
                error = error or result
            elif result.status == pq.ExecStatus.TUPLES_OK:
                columns = range(result.nfields)
                value = result.get_value
                results.append([[value(r, c) for c in columns] for r in range(result.ntuples)])
            else:
                results.append(result.command_status)

        if self.db.pgconn.status == pq.ConnStatus.BAD:
            self.connect()
            return Outcome([], CRASH, "the server closed the connection")
        if error is None:
            return Outcome(results[len(before) : -1])
        self.db.execute("ROLLBACK")
        fields = pq.DiagnosticField.SQLSTATE, pq.DiagnosticField.MESSAGE_PRIMARY
        return Outcome([], *(error.error_field(field).decode() for field in fields))
