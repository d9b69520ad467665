"""A random statement, with the settings and the manner in which it is run."""

import re
from dataclasses import dataclass

from dice import part
from expressions import COMMON, STORED, Source
from queries import Queries
from schema import DIMENSIONS, FACTS

PARALLEL = [
    "max_parallel_workers_per_gather = 2",
    "parallel_setup_cost = 0",
    "parallel_tuple_cost = 0",
    "min_parallel_table_scan_size = 0",
    "min_parallel_index_scan_size = 0",
]
# Each group of settings, after its chance in percent.
SETTINGS = (
    (75, ["pg_pushdown.always_apply = on"]),
    (20, ["enable_hashjoin = off"]),
    (15, ["enable_mergejoin = off"]),
    (15, ["enable_nestloop = off"]),
    (15, ["enable_seqscan = off"]),
    (10, ["enable_indexscan = off"]),
    (10, ["enable_bitmapscan = off"]),
    (10, ["enable_material = off"]),
    (10, ["enable_hashagg = off"]),
    (5, ["enable_sort = off"]),
    (5, ["enable_partition_pruning = off"]),
    (15, ["enable_partitionwise_join = on", "enable_partitionwise_aggregate = on"]),
    (6, ["join_collapse_limit = 1", "from_collapse_limit = 1"]),
    (2, ["geqo_threshold = 2"]),
    (30, ["work_mem = '64kB'"]),
    (15, ["random_page_cost = 0.1"]),
    (25, ["timezone = 'America/Havana'"]),
    (5, ["timezone = 'Pacific/Apia'"]),
    (4, PARALLEL),
    (1, [*PARALLEL, "parallel_leader_participation = off"]),
    (4, ["pg_pushdown.enable_row_filter = off"]),
    (4, ["pg_pushdown.enable_dynamic_pruning = off"]),
    (4, ["pg_pushdown.enable_page_filter = off"]),
    (4, ["pg_pushdown.use_stats = off"]),
    (8, ["pg_pushdown.reuse_broadcast = off"]),
    (10, ["role = fuzz_reader"]),
)


@dataclass(frozen=True)
class Case:
    settings: list
    preparation: list
    # EXPLAIN accepts the first of these.
    statements: list
    is_ordered: bool = False


class Cases(Queries):
    def case(self):
        dice = self.dice
        settings = self.settings()
        manner = dice.weighted((80, "plain"), (13, "prepared"), (4, "cursor"))
        self.parameters = [] if manner == "prepared" else None
        depth = dice.pick(0, 1, 1, 1, 1, 2)
        ctes = self.with_clause(max(depth - 1, 0)) if dice.chance(12) else ""
        build = dice.weighted((88, self.read), (10 * (manner != "cursor"), self.write))
        text, *checks = build(depth)
        text = ctes + text
        settings += ["work_mem = '64kB'"] * (" many r" in text)

        if manner == "cursor":
            fetches = ["MOVE 2 c", "MOVE BACKWARD ALL c", "FETCH ALL c", "FETCH BACKWARD ALL c"]
            return Case(settings, [], [f"DECLARE c SCROLL CURSOR FOR {text}", *fetches])
        if self.parameters:
            mode = dice.pick("generic", "generic", "custom")
            types, *runs = (", ".join(column) for column in zip(*self.parameters, strict=True))
            return Case(
                [*settings, f"plan_cache_mode = force_{mode}_plan"],
                [f"PREPARE p ({types}) AS {text}"],
                [*(f"EXECUTE p ({values})" for values in runs), *checks],
            )
        return Case(settings, [], [text, *checks], text.endswith("ORDER BY 1, 2, 3"))

    @part
    def settings(self):
        return [item for percent, group in SETTINGS if self.dice.chance(percent) for item in group]

    def printed(self, source):
        return [self.families[name].canonical.format(f"{source.alias}.{name}") for name in COMMON]

    def checksum(self, scope):
        columns = ", ".join(column for source in scope for column in self.printed(source))
        if self.dice.chance(40):
            # The planner drops the columns of a subquery that nobody reads.
            columns = ", ".join(f"{source.alias}.v" for source in scope)
        return f"count(*), sum(hashtext(ROW({columns})::text))"

    def read(self, depth):
        dice = self.dice
        if dice.chance(25):
            source = Source("q", COMMON)
            where = f" WHERE {self.condition([source])}" if dice.chance(75) else ""
            columns = ", ".join(self.printed(source))
            return [f"SELECT {columns} FROM ({self.query(depth)}) q{where}"]

        clauses, scope = self.from_where(depth, joins=(1, 1, 1, 1, 2, 2, 3, 0))
        first = scope[0]
        if dice.chance(50) or len(scope) > 2:
            return [f"SELECT {self.checksum(scope)} {clauses}"]
        if dice.chance(10):
            return [f"SELECT {self.correlated_aggregate(scope, 0)}, {first.alias}.v {clauses}"]
        if dice.chance(5):
            return [f"SELECT min({first.alias}.v), max({first.alias}.v) {clauses}"]
        columns = [*self.printed(first), f"{scope[-1].alias}.v"]
        if first.columns == STORED and re.match(r"FROM [a-z2]+ r\d+ ", clauses):
            columns += dice.pick([], ["{}.s", "{}.late"], ["{}"], ["{}.ctid", "{}.tableoid"])
            if dice.chance(10) and not any(word in clauses for word in ("RIGHT", "FULL")):
                clauses += f" FOR UPDATE OF {first.alias}"
        elif dice.chance(30):
            columns, clauses = columns[:3], clauses + " ORDER BY 1, 2, 3"
        return [f"SELECT {', '.join(columns).replace('{}', first.alias)} {clauses}"]

    def write(self, depth):
        """What is written depends on the target row alone, whichever partner it meets."""
        dice = self.dice
        name = dice.pick(*FACTS, "fact", *DIMENSIONS[:1])
        target = Source("target", STORED)
        text, source = self.relation(depth, DIMENSIONS)
        on = self.join_condition([target], [source])
        where = f"{on} AND {self.condition(dice.pick([source], [source, target]), depth)}"
        change = dice.pick("v = target.v + 1", "b = target.b, late = 5", "t = '2024-02-02'")
        returning = dice.pick("", " RETURNING target.id, target.v")
        missing = dice.pick("", " WHEN NOT MATCHED THEN INSERT (id, v) VALUES (NULL, 1)")
        statement = dice.pick(
            f"UPDATE {name} target SET {change} FROM {text} WHERE {where}{returning}",
            f"DELETE FROM {name} target USING {text} WHERE {where}{returning}",
            f"DELETE FROM {name} target WHERE EXISTS (SELECT FROM {text} WHERE {where}){returning}",
            f"INSERT INTO many (v) SELECT target.id FROM {name} target, {text} WHERE {where}",
            f"MERGE INTO {name} target USING {text} ON {where}"
            f" AND target.id % 9 = {source.alias}.v"
            f" WHEN MATCHED THEN UPDATE SET {change}{missing.replace('NULL', '999')}",
        )
        written = "many" if statement.startswith("INSERT") else name
        if statement.endswith("target.v") and "RETURNING" in statement and not self.ctes:
            statement = dice.pick(
                statement,
                f"WITH done AS ({statement}) SELECT done.v FROM done JOIN dim USING (id) LIMIT 999",
                statement.replace(f" {name} target", f" {name}_barrier target"),
            )
        return [statement, f"SELECT count(*), sum(hashtext(stored::text)) FROM {written} stored"]
