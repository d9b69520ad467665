"""Check other extensions, loaded before pg_pushdown and after it, and EXPLAIN's formats."""

import json
import os
import re
import unittest
from contextlib import ExitStack
from xml.etree import ElementTree

import yaml

from cluster import major_version, scratch_server
from star import QUERY, REWRITTEN, SKIPPED, load_star, off_and_on, plan, prunes, value

PG_CONFIG = os.environ["PG_CONFIG"]
PACKAGED = os.environ["PACKAGED"] == "yes"
NEIGHBOURS = ["pg_stat_statements", "auto_explain"]
if PACKAGED:
    NEIGHBOURS += ["hypopg", "pgaudit", "pg_partman_bgw"]

packaged = unittest.skipUnless(PACKAGED, "only Debian's server has this extension")


def unique_keys(pairs):
    assert len(dict(pairs)) == len(pairs), pairs
    return dict(pairs)


class Neighbours:
    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        settings = {"shared_preload_libraries": ",".join(cls.LIBRARIES)}
        cls.server = stack.enter_context(scratch_server(PG_CONFIG, settings))
        load_star(cls.server, "postgres")
        with cls.server.connect() as db:
            db.execute("CREATE EXTENSION pg_pushdown")

    def setUp(self):
        self.db = self.server.connect()
        self.addCleanup(self.db.close)

    def notices(self, query):
        heard = []

        def hear(notice):
            heard.append(notice.message_primary)

        self.db.add_notice_handler(hear)
        self.db.execute(query)
        self.db.remove_notice_handler(hear)
        return heard

    def test_pg_stat_statements_has_the_same_query_ids(self):
        def recorded(query):
            self.db.execute("SELECT pg_stat_statements_reset()")
            self.db.execute(query)
            return self.db.execute("""
                SELECT queryid, plans, calls, rows FROM pg_stat_statements
                WHERE query !~ 'pg_stat_statements'""").fetchall()

        self.db.execute("CREATE EXTENSION pg_stat_statements")
        self.db.execute("SET pg_stat_statements.track_planning = on")
        self.db.execute("SET pg_stat_statements.track = 'all'")
        for query in (QUERY, REWRITTEN):
            off, on = off_and_on(self.db, lambda query=query: recorded(query))
            self.assertEqual([entry[1:3] for entry in on], [(1, 1)])
            self.assertEqual(on, off)

    def test_auto_explain_logs_our_nodes(self):
        self.db.execute("""
            SET auto_explain.log_min_duration = 0; SET auto_explain.log_level = notice;
            SET auto_explain.log_analyze = on; SET auto_explain.log_verbose = on""")
        self.assertIn(f"Partitions Skipped: {SKIPPED}\n", self.notices(QUERY)[0])
        self.assertIn("Rules: decorrelate", self.notices(REWRITTEN)[0])

    def test_plans_are_valid_json_xml_and_yaml(self):
        everything = "ANALYZE, VERBOSE, BUFFERS, SETTINGS"
        if major_version(PG_CONFIG) >= 18:
            everything += ", PUSHDOWN"
        self.db.execute("SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0")
        awkward = re.sub(r"\bd\b", '"<d> & ""d"": #"', QUERY)
        for query, key, setup_cost in (
            (awkward, "Key Filters", 1e9),
            (awkward, "Key Filters", 0),
            (REWRITTEN, "Rules", 1e9),
        ):
            self.db.execute(f"SET parallel_setup_cost = {setup_cost}")
            for options in ("COSTS", everything):
                as_json, as_xml, as_yaml = (
                    plan(self.db, query, f"{options}, FORMAT {name}")
                    for name in ("JSON", "XML", "YAML")
                )
                self.assertIn(key, str(json.loads(as_json, object_pairs_hook=unique_keys)))
                self.assertIn(key, str(yaml.load(as_yaml, yaml.CSafeLoader)))
                tag = ".//{*}" + key.replace(" ", "-")
                self.assertIsNotNone(ElementTree.fromstring(as_xml).find(tag))

    @packaged
    def test_hypopg_indexes_are_explained_but_never_run(self):
        self.db.execute("""
            CREATE EXTENSION hypopg;
            CREATE TEMP TABLE flat AS TABLE sales;
            ANALYZE flat""")
        join = QUERY.replace("sales", "flat")
        answer = self.db.execute(join).fetchall()
        for table, column in (("flat", "day_id"), ("flat", "product_id"), ("days", "month")):
            self.db.execute(f"SELECT hypopg_create_index('CREATE INDEX ON {table} ({column})')")
        lookup = "SELECT * FROM flat WHERE product_id = 7"
        self.assertIn("btree_flat_product_id", plan(self.db, lookup))
        self.assertIn("btree_flat_day_id", plan(self.db, join))
        self.assertIn("Key Filters", plan(self.db))
        self.assertNotIn("btree_", plan(self.db, join, "ANALYZE"))
        self.assertEqual(self.db.execute(join).fetchall(), answer)

    @packaged
    def test_pg_partman_tables_are_pruned(self):
        self.db.execute("""
            CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman;
            CREATE TABLE managed (day_id int NOT NULL, product_id int, amount numeric)
            PARTITION BY RANGE (day_id);
            SELECT partman.create_parent(
                'public.managed', 'day_id', 'native', '100', p_premake => 7);
            INSERT INTO managed TABLE sales;
            ANALYZE managed""")
        count = "SELECT count(*) FROM pg_inherits WHERE inhparent = 'managed'::regclass"
        self.db.execute(f"PREPARE report AS {QUERY.replace('sales', 'managed')}")
        before = value(self.db, count)
        self.assertTrue(prunes(self.db, "EXECUTE report", before - 1))

        self.db.execute("SELECT partman.run_maintenance('public.managed')")
        after = value(self.db, count)
        self.assertGreater(after, before)
        self.assertTrue(prunes(self.db, "EXECUTE report", after - 1))
        self.assertEqual(*(self.db.execute(q).fetchall() for q in ("EXECUTE report", QUERY)))

    @packaged
    def test_pgaudit_logs_the_same_relations(self):
        def audited(query):
            # The third field numbers the statement.
            return {re.sub(r",\d+,", ",", entry, count=1) for entry in self.notices(query)}

        self.db.execute("""
            SET pgaudit.log = read; SET pgaudit.log_relation = on;
            SET pgaudit.log_client = on; SET pgaudit.log_level = notice""")
        for query in (QUERY, REWRITTEN):
            off, on = off_and_on(self.db, lambda query=query: audited(query))
            self.assertIn("READ,SELECT,TABLE,public.days,", "".join(on))
            self.assertEqual(on, off)


class LoadedFirst(Neighbours, unittest.TestCase):
    LIBRARIES = ["pg_pushdown", *NEIGHBOURS]


class LoadedLast(Neighbours, unittest.TestCase):
    LIBRARIES = [*NEIGHBOURS, "pg_pushdown"]

    def test_tables_listed_in_a_stand_in_for_citus_are_left_alone(self):
        with self.db.transaction(force_rollback=True):
            self.db.execute("""
                SET LOCAL allow_system_table_mods = on;
                CREATE TABLE pg_catalog.pg_dist_partition (logicalrelid regclass);
                INSERT INTO pg_dist_partition VALUES ('products')""")
            self.assertTrue(prunes(self.db))
            query = f"{QUERY} AND EXISTS (SELECT FROM products)"
            self.assertEqual(*off_and_on(self.db, lambda: plan(self.db, query)))


unittest.main()
