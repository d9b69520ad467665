"""How the TPC tables are partitioned and indexed."""

from dataclasses import dataclass, field
from datetime import date

# Each fact table's date key, then its item, customer and order keys.
FACT_KEYS = {
    "store_sales": ["ss_sold_date_sk", "ss_item_sk", "ss_customer_sk", "ss_ticket_number"],
    "store_returns": ["sr_returned_date_sk", "sr_item_sk", "sr_customer_sk", "sr_ticket_number"],
    "catalog_sales": ["cs_sold_date_sk", "cs_item_sk", "cs_bill_customer_sk", "cs_order_number"],
    "catalog_returns": [
        "cr_returned_date_sk",
        "cr_item_sk",
        "cr_returning_customer_sk",
        "cr_order_number",
    ],
    "web_sales": ["ws_sold_date_sk", "ws_item_sk", "ws_bill_customer_sk", "ws_order_number"],
    "web_returns": [
        "wr_returned_date_sk",
        "wr_item_sk",
        "wr_returning_customer_sk",
        "wr_order_number",
    ],
    "inventory": ["inv_date_sk", "inv_item_sk"],
}
DATE_KEYS = {table: keys[0] for table, keys in FACT_KEYS.items()}
DIMENSION_KEYS = {
    "call_center": ["cc_call_center_sk"],
    "catalog_page": ["cp_catalog_page_sk"],
    "customer": ["c_customer_sk"],
    "customer_address": ["ca_address_sk"],
    "customer_demographics": ["cd_demo_sk"],
    "date_dim": ["d_date_sk"],
    "household_demographics": ["hd_demo_sk"],
    "income_band": ["ib_income_band_sk"],
    "item": ["i_item_sk"],
    "promotion": ["p_promo_sk"],
    "reason": ["r_reason_sk"],
    "ship_mode": ["sm_ship_mode_sk"],
    "store": ["s_store_sk"],
    "time_dim": ["t_time_sk"],
    "warehouse": ["w_warehouse_sk"],
    "web_page": ["wp_web_page_sk"],
    "web_site": ["web_site_sk"],
}

TPCH_PRIMARY_KEYS = {
    "region": ["r_regionkey"],
    "nation": ["n_nationkey"],
    "part": ["p_partkey"],
    "supplier": ["s_suppkey"],
    "partsupp": ["ps_partkey", "ps_suppkey"],
    "customer": ["c_custkey"],
    "orders": ["o_orderkey"],
    "lineitem": ["l_orderkey", "l_linenumber"],
}
# The foreign keys that no primary key starts with.
TPCH_FOREIGN_KEYS = [
    ("nation", ["n_regionkey"]),
    ("supplier", ["s_nationkey"]),
    ("customer", ["c_nationkey"]),
    ("partsupp", ["ps_suppkey"]),
    ("orders", ["o_custkey"]),
    ("lineitem", ["l_partkey", "l_suppkey"]),
    ("lineitem", ["l_suppkey"]),
]

# TPC-DS's date keys are Julian day numbers.
JULIAN_DAY_OF_ORDINAL_0 = 1721425


def date_key(year: int, month: int) -> int:
    return date(year, month, 1).toordinal() + JULIAN_DAY_OF_ORDINAL_0


# Partition name suffix, first key, and the key past the last.
MONTHS = [
    (f"{year}_{month:02}", date_key(year, month), date_key(year + month // 12, month % 12 + 1))
    for year in range(1998, 2004)
    for month in range(1, 13)
]


@dataclass(frozen=True)
class Layout:
    description: str
    primary_keys: dict[str, list[str]]
    partition_keys: dict[str, str] = field(default_factory=dict)
    indexes: list[tuple[str, list[str]]] = field(default_factory=list)


# A workload's first layout is its default.
LAYOUTS = {
    "tpcds": {
        "reference": Layout(
            "facts partitioned by month, no fact indexes", DIMENSION_KEYS, DATE_KEYS
        ),
        "unpartitioned": Layout("unpartitioned, no fact indexes", DIMENSION_KEYS),
        "indexed": Layout(
            "facts partitioned by month, indexed on their date, item, customer and order keys",
            DIMENSION_KEYS,
            DATE_KEYS,
            [(table, [key]) for table, keys in FACT_KEYS.items() for key in keys],
        ),
    },
    "tpch": {
        "keys": Layout(
            "unpartitioned, indexed on primary and foreign keys",
            TPCH_PRIMARY_KEYS,
            indexes=TPCH_FOREIGN_KEYS,
        ),
    },
}
