"""Generate the TPC data sets and their queries with DuckDB, once for each scale."""

import os
from dataclasses import dataclass
from pathlib import Path

import duckdb

GENERATORS = {"tpcds": "dsdgen", "tpch": "dbgen"}
TITLES = {"tpcds": "TPC-DS", "tpch": "TPC-H"}


def cache_folder() -> Path:
    return Path(os.environ["PUSHDOWN_CACHE"], "bench")


def open_duckdb(path: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
    # One thread writes the rows in the same order every time.
    duck = duckdb.connect(str(path), read_only, {"threads": 1, "memory_limit": "4GB"})
    duck.execute("SET enable_progress_bar = false")
    return duck


@dataclass(frozen=True)
class Dataset:
    workload: str
    scale: float

    @property
    def name(self) -> str:
        return f"{self.workload}-sf{self.scale:g}"

    @property
    def title(self) -> str:
        return f"{TITLES[self.workload]} scale {self.scale:g}"

    def open(self) -> duckdb.DuckDBPyConnection:
        path = cache_folder() / f"{self.name}.duckdb"
        if not path.exists():
            self.generate(path)
        return open_duckdb(path, read_only=True)

    def generate(self, path: Path) -> None:
        print(f"Generating {self.title}", flush=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".unfinished")
        unfinished.unlink(missing_ok=True)
        with open_duckdb(unfinished, read_only=False) as duck:
            duck.execute(f"CALL {GENERATORS[self.workload]}(sf = {self.scale})")
        unfinished.rename(path)

    def queries(self) -> dict[int, str]:
        return dict(duckdb.sql(f"SELECT query_nr, query FROM {self.workload}_queries()").fetchall())
