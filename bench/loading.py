"""Load a data set into a cluster that is kept for later runs."""

import shutil
import tempfile
from pathlib import Path

from duckdb import DuckDBPyConnection
from psycopg.sql import SQL, Composable, Identifier

from cluster import Connection, create_cluster, major_version, running
from datasets import Dataset, cache_folder
from layouts import LAYOUTS, MONTHS, Layout

# At this level, filling a new table writes no WAL.
LOAD_SETTINGS = {
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_wal_size": "8GB",
    "autovacuum": "off",
    "shared_buffers": "512MB",
    "maintenance_work_mem": "512MB",
}
COPY_BLOCK_BYTES = 1 << 20


def cluster_name(pg_config: str, dataset: Dataset, layout: str) -> str:
    return f"pg{major_version(pg_config)}-{dataset.name}-{layout}"


def loaded_cluster(pg_config: str, dataset: Dataset, layout: str) -> Path:
    """The data directory that holds this data set in this layout."""
    data = cache_folder() / cluster_name(pg_config, dataset, layout)
    if not data.exists():
        unfinished = data.with_name(f"{data.name}.unfinished")
        if unfinished.exists():
            shutil.rmtree(unfinished)
        with dataset.open() as duck:
            create_cluster(pg_config, unfinished)
            with running(pg_config, unfinished, LOAD_SETTINGS) as server, server.connect() as db:
                load(duck, db, LAYOUTS[dataset.workload][layout])
        unfinished.rename(data)
    return data


def load(duck: DuckDBPyConnection, db: Connection, layout: Layout) -> None:
    for (table,) in duck.execute("SHOW TABLES").fetchall():
        print(f"Loading {table}", flush=True)
        # COPY FREEZE needs a table that was created in the same transaction.
        with tempfile.TemporaryDirectory(dir=cache_folder()) as folder, db.transaction():
            if key := layout.partition_keys.get(table):
                load_by_month(duck, db, table, key, Path(folder))
            else:
                load_whole(duck, db, table, Path(folder))
    print("Indexing", flush=True)
    for table, key_columns in layout.primary_keys.items():
        add_key = SQL("ALTER TABLE {} ADD PRIMARY KEY ({})")
        db.execute(add_key.format(Identifier(table), column_list(key_columns)))
    for table, key_columns in layout.indexes:
        db.execute(
            SQL("CREATE INDEX ON {} ({})").format(Identifier(table), column_list(key_columns))
        )
    print("Analyzing", flush=True)
    db.execute("VACUUM ANALYZE")


def column_list(names: list[str]) -> Composable:
    return SQL(", ").join(map(Identifier, names))


def create_table(duck: DuckDBPyConnection, table: str) -> str:
    """DuckDB's definitions of these tables are valid in PostgreSQL too."""
    query = "SELECT sql FROM duckdb_tables() WHERE table_name = ?"
    [(statement,)] = duck.execute(query, [table]).fetchall()
    return str(statement).removesuffix(";")


def load_whole(duck: DuckDBPyConnection, db: Connection, table: str, folder: Path) -> None:
    db.execute(create_table(duck, table))
    duck.table(table).write_csv(str(folder / "rows.csv"), header=False)
    copy_files(db, table, folder)


def load_by_month(
    duck: DuckDBPyConnection, db: Connection, table: str, key: str, folder: Path
) -> None:
    db.execute(f"{create_table(duck, table)} PARTITION BY RANGE ({key})")
    cases = " ".join(
        f"WHEN {key} >= {low} AND {key} < {high} THEN '{name}'" for name, low, high in MONTHS
    )
    rows = duck.sql(f"SELECT *, CASE {cases} ELSE 'default' END AS part FROM {table}")
    rows.write_csv(str(folder), header=False, partition_by=["part"])
    bounds = {name: f"FOR VALUES FROM ({low}) TO ({high})" for name, low, high in MONTHS}
    for name, bound in (bounds | {"default": "DEFAULT"}).items():
        db.execute(f"CREATE TABLE {table}_{name} PARTITION OF {table} {bound}")
        copy_files(db, f"{table}_{name}", folder / f"part={name}")


def copy_files(db: Connection, table: str, folder: Path) -> None:
    statement = SQL("COPY {} FROM STDIN (FORMAT csv, FREEZE)").format(Identifier(table))
    with db.cursor().copy(statement) as copy:
        for path in sorted(folder.glob("*.csv")):
            with path.open("rb") as file:
                while block := file.read(COPY_BLOCK_BYTES):
                    copy.write(block)
