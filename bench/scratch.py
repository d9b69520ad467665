"""The throwaway server of the benchmarks that make their own small data."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from cluster import Connection, Server, scratch_server
from contender import Contender
from report import describe_setup

SETTINGS = {"shared_buffers": "512MB", "jit": "off", "max_wal_size": "4GB"}


@contextmanager
def scratch_session(
    options: Namespace, contender: Contender
) -> Iterator[tuple[Server, Connection, dict[str, str]]]:
    settings = SETTINGS | contender.preload | dict(options.set)
    with scratch_server(options.pg_config, settings) as server, contender.session(server) as db:
        yield server, db, describe_setup(db, contender, dict(options.set))
