"""How planning time grows with the size of a query."""

from argparse import Namespace
from collections.abc import Callable

from cluster import Connection
from contender import Contender
from report import milliseconds, publish_table
from scratch import scratch_session
from timing import planning_seconds

TABLES = """
    CREATE TABLE dim AS SELECT id, id % 100 AS kind FROM generate_series(1, 1000) id;
    ALTER TABLE dim ADD PRIMARY KEY (id);
    CREATE TABLE fact AS SELECT id, 1 + id % 1000 AS dim_id, id % 97 AS amount
    FROM generate_series(1, 200000) id;
    CREATE VIEW level_0 AS SELECT dim_id, amount FROM fact;
    ANALYZE
"""
VIEW_LEVELS = 50
HEADER = ["Query", "Size", "Off, ms", "On, ms", "On ÷ off", "Growth off", "Growth on"]


def joined_to_dim(source: str) -> str:
    return f"SELECT sum(amount) FROM {source} s JOIN dim ON dim.id = s.dim_id WHERE dim.kind = 7"


def joins(size: int) -> str:
    chain = "".join(
        f" JOIN dim d{n} ON d{n}.id = d{n - 1}.kind AND d{n}.kind < 90" for n in range(1, size)
    )
    return f"SELECT sum(amount) FROM fact JOIN dim d0 ON d0.id = dim_id{chain} WHERE d0.kind = 7"


def union_branches(size: int) -> str:
    branches = (f"SELECT dim_id, amount FROM fact WHERE amount <> {n}" for n in range(size))
    return joined_to_dim(f"({' UNION ALL '.join(branches)})")


def nested_views(size: int) -> str:
    return joined_to_dim(f"level_{size}")


def in_list(size: int) -> str:
    return f"{joined_to_dim('fact')} AND s.id IN ({', '.join(str(7 * n) for n in range(size))})"


SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "Joins": (joins, 100),
    "UNION ALL branches": (union_branches, 200),
    "Nested grouped views": (nested_views, VIEW_LEVELS),
    "IN list items": (in_list, 10_000),
}


def measure(db: Connection, contender: Contender, name: str, rounds: int) -> list[list[str]]:
    print(name, flush=True)
    build, size = SHAPES[name]
    small, large = (planning_seconds(db, contender, build(n), rounds) for n in (size // 10, size))

    def cells(count: int, seconds: dict[str, float]) -> list[str]:
        off, on = seconds["off"], seconds["on"]
        return [name, f"{count:,}", milliseconds(off), milliseconds(on), f"{on / off:.2f}x"]

    growth = [f"{large[side] / small[side]:.1f}x" for side in ("off", "on")]
    return [[*cells(size // 10, small), "", ""], [*cells(size, large), *growth]]


def run(options: Namespace, contender: Contender) -> bool:
    with scratch_session(options, contender) as (_, db, setup):
        db.execute(TABLES)
        for level in range(VIEW_LEVELS):
            db.execute(
                f"CREATE VIEW level_{level + 1} AS "
                f"SELECT dim_id, max(amount) AS amount FROM level_{level} GROUP BY dim_id"
            )
        rows = [row for name in SHAPES for row in measure(db, contender, name, options.rounds)]
    method = (
        f"Each figure is the median planning time of {options.rounds} EXPLAINs, off and on in "
        "turns. Growth compares the full size with a tenth of it, so 10x is linear."
    )
    publish_table(options, "Planning time of large queries", setup, method, [HEADER, *rows])
    return True
