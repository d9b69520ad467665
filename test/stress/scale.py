"""Many partitions, many keys and very deep queries."""

import unittest
from pathlib import Path

from probing import ServerTest, analyzed, figure, memory_kb, report, value
from psycopg import errors

# For ten times the job.  The margin is for caches and noise; quadratic growth would be 100.
MAX_GROWTH = 20
WORK_MEM_KB = 4096
DEEP_SHAPES = {
    "grouped subqueries": ("(SELECT k, max(v) AS v FROM {} s GROUP BY k)", "fact"),
    "plain subqueries": ("(SELECT k, v FROM {} s WHERE v > 0)", "fact"),
    "set operations": ("(SELECT * FROM {} s EXCEPT SELECT 0, 0)", "fact"),
    "UNION ALL": ("(SELECT * FROM {} s UNION ALL SELECT k, v FROM fact WHERE v = 0)", "fact"),
    "EXISTS": ("(SELECT * FROM fact f WHERE EXISTS (SELECT FROM {} s LIMIT 1 OFFSET 0))", "dim"),
    "WITH": ("(WITH w AS (SELECT * FROM {} s) SELECT * FROM w)", "fact"),
}


def cpu_seconds(db):
    return int(Path(f"/proc/{db.info.backend_pid}/schedstat").read_text().split()[0]) / 1e9


class Scale(ServerTest):
    def measure(self, query, enabled):
        """Returns the answer, the processor time, the growth of peak memory, and the plan."""
        with self.server.connect() as db:
            db.execute(f"SET work_mem = {WORK_MEM_KB}; SET pg_pushdown.enabled = {enabled}")
            db.execute("SET pg_pushdown.always_apply = on")
            seconds, kb = cpu_seconds(db), memory_kb(db, "VmHWM")
            answer = value(db, query)
            seconds, kb = cpu_seconds(db) - seconds, memory_kb(db, "VmHWM") - kb
            return answer, seconds, kb, analyzed(db, query) if enabled else None

    def compare(self, job, query):
        expected, stock_seconds, stock_kb, _ = self.measure(query, False)
        answer, seconds, kb, plan = self.measure(query, True)
        report(
            f"{job}: {stock_seconds:.2f} s and {stock_kb} kB off, {seconds:.2f} s and {kb} kB on"
        )
        self.assertEqual(answer, expected)
        return (seconds, kb), kb - stock_kb, plan

    def assert_linear(self, small, large):
        for before, after in zip(small, large, strict=True):
            self.assertLess(after, before * MAX_GROWTH)

    def with_partitions(self, count):
        fact = f"fact_{count}"
        self.db.execute(f"CREATE TABLE {fact} (k int) PARTITION BY RANGE (k)")
        for n in range(count):
            bounds = f"FROM ({n}0) TO ({n + 1}0)"
            self.db.execute(f"CREATE TABLE {fact}_{n} PARTITION OF {fact} FOR VALUES {bounds}")
        self.db.execute(f"INSERT INTO {fact} SELECT generate_series(0, {count}0 - 1)")
        self.db.execute(f"ANALYZE {fact}, dim")
        query = f"SELECT count(*) FROM {fact} JOIN dim USING (k) WHERE kind = 0"
        usage, _, plan = self.compare(f"{count} partitions", query)
        self.assertEqual(figure(plan, "Partitions Scanned"), 3)
        return usage

    def test_partitions(self):
        self.db.execute(
            "CREATE TABLE dim AS SELECT k, k / 30 AS kind FROM generate_series(0, 999) k"
        )
        self.assert_linear(self.with_partitions(500), self.with_partitions(5000))

    def with_keys(self, count):
        self.db.execute(f"""
            DROP TABLE IF EXISTS dim, fact;
            CREATE UNLOGGED TABLE dim AS SELECT generate_series(1::int8, {count}) * 1000 AS k;
            CREATE TABLE fact (k bigint) PARTITION BY RANGE (k);
            CREATE UNLOGGED TABLE fact_low PARTITION OF fact FOR VALUES FROM (MINVALUE) TO (0);
            CREATE UNLOGGED TABLE fact_high PARTITION OF fact DEFAULT;
            INSERT INTO fact SELECT n * 100 FROM generate_series(-9::int8, {count}) n;
            ANALYZE dim, fact
        """)
        query = "SELECT count(*) FROM fact JOIN dim USING (k) WHERE dim.k <> 0"
        usage, extra_kb, plan = self.compare(f"{count} keys", query)
        key_set = plan[plan.index("Source: dim.k") :]
        self.assertEqual(figure(key_set, "Keys"), count)
        self.assertLessEqual(figure(key_set, "Memory"), WORK_MEM_KB)
        self.assertLessEqual(extra_kb, 2 * WORK_MEM_KB)
        return usage

    def test_keys(self):
        self.assert_linear(self.with_keys(1_000_000), self.with_keys(10_000_000))

    def outcome(self, query, enabled):
        self.db.execute(f"SET pg_pushdown.enabled = {enabled}")
        try:
            return value(self.db, query)
        except (errors.StatementTooComplex, errors.SyntaxError) as error:
            return error.sqlstate

    def test_deep_queries(self):
        self.db.execute("""
            CREATE TABLE fact AS SELECT n % 9 AS k, n AS v FROM generate_series(1, 30) n;
            CREATE TABLE dim AS SELECT n AS k, n AS v FROM generate_series(1, 9) n; ANALYZE;
            SET pg_pushdown.always_apply = on; SET statement_timeout = '5min'
        """)
        for name, (layer, core) in DEEP_SHAPES.items():
            for depth in (30, 300, 10_000):
                before, after = layer.split("{}")
                query = f"SELECT count(*) FROM {before * depth}{core}{after * depth} deep"
                query += " JOIN dim USING (k) WHERE dim.v < 4 AND dim.k > 1"
                with self.subTest(name, depth=depth):
                    self.assertEqual(self.outcome(query, True), self.outcome(query, False))

        for depth in (30, 300, 1000, 10_000):
            condition = "(k > 2 OR (v < 20 AND " * depth + "k = 1" + "))" * depth
            query = "SELECT count(*) FROM (SELECT k, fact.v FROM fact JOIN dim USING (k)) j"
            query += f" WHERE {condition}"
            with self.subTest("conditions", depth=depth):
                self.assertEqual(self.outcome(query, True), self.outcome(query, False))


if __name__ == "__main__":
    unittest.main(verbosity=2)
