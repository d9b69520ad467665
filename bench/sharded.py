"""A selective star join over a fact table on four postgres_fdw shards."""

from argparse import Namespace
from contextlib import ExitStack

from psycopg.sql import SQL, Identifier

from cluster import PORT, SUPERUSER, Connection, Server, scratch_server
from comparison import DIFFERENT, SAME
from contender import SIDES, Contender
from report import milliseconds, publish_table
from scratch import scratch_session
from timing import Row, fetch, medians_in_turns

SHARDS = 4
DAYS_PER_SHARD = 365
ROWS_PER_SHARD = 250_000
COLUMNS = "day_id int, store_id int, amount numeric"
COORDINATOR_TABLES = f"""
    CREATE EXTENSION postgres_fdw;
    CREATE TABLE sales ({COLUMNS}) PARTITION BY RANGE (day_id);
    CREATE TABLE days AS
    SELECT id, id / {DAYS_PER_SHARD} AS year, id % {DAYS_PER_SHARD} / 31 AS month
    FROM generate_series(0, {SHARDS * DAYS_PER_SHARD - 1}) id;
    CREATE TABLE stores AS SELECT id, id % 50 AS region FROM generate_series(0, 999) id;
    ALTER TABLE days ADD PRIMARY KEY (id);
    ALTER TABLE stores ADD PRIMARY KEY (id)
"""
STAR_JOIN = """
    SELECT d.year, count(*), sum(s.amount)
    FROM sales s JOIN days d ON d.id = s.day_id JOIN stores st ON st.id = s.store_id
    WHERE {} GROUP BY d.year ORDER BY d.year
"""
RESTRICTIONS = {
    "One month": "d.year = 2 AND d.month = 5",
    "One region": "st.region = 7",
    "One month in one region": "d.year = 2 AND d.month = 5 AND st.region = 7",
}
# Each remote scan fetches its rows from a cursor, so the shards can count what they send.
SHARD_SETTINGS = {
    "shared_preload_libraries": "pg_stat_statements",
    "pg_stat_statements.track_utility": "on",
}
ROWS_SENT = (
    "SELECT coalesce(sum(rows), 0)::bigint FROM pg_stat_statements WHERE query LIKE 'FETCH%'"
)
HEADER = [
    "Restriction",
    "Rows sent off",
    "Rows sent on",
    "Shards sending",
    "Off, ms",
    "On, ms",
    "Speedup",
    "Result",
]


def add_shard(db: Connection, shard: Server, number: int) -> None:
    low = number * DAYS_PER_SHARD
    with shard.connect() as remote:
        remote.execute(f"""
            CREATE EXTENSION pg_stat_statements;
            CREATE TABLE sales ({COLUMNS});
            INSERT INTO sales SELECT {low} + n % {DAYS_PER_SHARD}, n / 7 % 1000, n % 9973 / 100.0
            FROM generate_series(1, {ROWS_PER_SHARD}) n
        """)
        remote.execute("VACUUM ANALYZE")
    attach = SQL("""
        CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host {host}, port {port}, dbname 'postgres',
                 async_capable 'on', fetch_size '1000');
        CREATE USER MAPPING FOR CURRENT_USER SERVER {name} OPTIONS (user {user});
        CREATE FOREIGN TABLE {name} PARTITION OF sales FOR VALUES FROM ({low}) TO ({high})
        SERVER {name} OPTIONS (table_name 'sales')
    """)
    name, high = Identifier(f"shard_{number}"), low + DAYS_PER_SHARD
    db.execute(
        attach.format(
            name=name, host=str(shard.host), port=PORT, user=SUPERUSER, low=low, high=high
        )
    )


def traffic(db: Connection, shards: list[Connection], query: str) -> tuple[list[Row], list[int]]:
    """The query's result, and how many rows each shard sent for it."""
    for shard in shards:
        shard.execute("SELECT pg_stat_statements_reset()")
    _, rows = fetch(db, query)
    return rows, [count for shard in shards for (count,) in shard.execute(ROWS_SENT)]


def measure(
    db: Connection, shards: list[Connection], contender: Contender, name: str, rounds: int
) -> list[str]:
    print(name, flush=True)
    query = STAR_JOIN.format(RESTRICTIONS[name])
    rows, sent = {}, {}
    for side in SIDES:
        contender.turn(db, side)
        rows[side], sent[side] = traffic(db, shards, query)

    def time_query(side: str) -> float:
        contender.turn(db, side)
        return fetch(db, query)[0]

    seconds = medians_in_turns(rounds, time_query)
    return [
        name,
        *(f"{sum(sent[side]):,}" for side in SIDES),
        ", ".join(f"{sum(map(bool, sent[side]))} {side}" for side in SIDES),
        *(milliseconds(seconds[side]) for side in SIDES),
        f"{seconds['off'] / seconds['on']:.2f}x",
        SAME if rows["off"] == rows["on"] else DIFFERENT,
    ]


def run(options: Namespace, contender: Contender) -> bool:
    with ExitStack() as stack:
        _, db, setup = stack.enter_context(scratch_session(options, contender))
        db.execute(COORDINATOR_TABLES)
        shards = []
        for number in range(SHARDS):
            shard = stack.enter_context(scratch_server(options.pg_config, SHARD_SETTINGS))
            add_shard(db, shard, number)
            shards.append(stack.enter_context(shard.connect()))
        db.execute("ANALYZE sales, days, stores")
        rows = [measure(db, shards, contender, name, options.rounds) for name in RESTRICTIONS]
    method = (
        f"A coordinator joins two local dimensions to {SHARDS * ROWS_PER_SHARD:,} sales, of which "
        f"each of {SHARDS} stock servers on local sockets holds one year, with `async_capable` on "
        "and no index. The shards count the rows that they send, in `pg_stat_statements`. "
        f"Times are medians of {options.rounds} runs, off and on in turns."
    )
    publish_table(options, "A star join over shards", setup, method, [HEADER, *rows])
    return all(row[-1] == SAME for row in rows)
