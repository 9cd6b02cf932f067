"""Grouping, joining, sorting and windows, text in and text out."""

from dataclasses import replace

from race import Race
from tables import ORDERS, Table, draw, pick

PRODUCTS = Table(
    "products",
    (
        ("sku", "string", "'SKU-' || lpad(i::varchar, 6, '0')"),
        ("title", "string", pick(1, "Tea", "Mug", "Iron pot", "Whisk") + " || ' no. ' || i"),
        ("category", "string", pick(2, "kitchen", "food", "garden", "gifts")),
        ("weight", "int", draw(3, 5000)),
    ),
    200_000,
)


def totals_by(key):
    def query(pl, orders):
        return orders.group_by(key).agg(
            pl.len(), pl.sum("qty"), pl.sum("price"), pl.max("ordered_at")
        )

    sql = (
        f"SELECT {key}, count(*), sum(qty), sum(price), max(ordered_at) FROM orders GROUP BY {key}"
    )
    return {"tables": [ORDERS], "query": sql, "polars": query}


def latest(pl, orders):
    ordered = orders.sort("ordered_at", "order_id", descending=True)
    return ordered.unique("customer_id", keep="first")


COLUMNS = ", ".join(name for name, _, _ in ORDERS.columns)
SORT = Race(
    "Full sort",
    [ORDERS],
    "SELECT * FROM orders ORDER BY ordered_at, order_id",
    polars=lambda pl, orders: orders.sort("ordered_at", "order_id"),
    ordered=True,
)
RACES = [
    Race("GROUP BY, ten groups", **totals_by("country")),
    Race("GROUP BY, a million groups", **totals_by("customer_id")),
    Race(
        "Join to 200,000 rows",
        [ORDERS, PRODUCTS],
        "SELECT o.*, p.title, p.category FROM orders o JOIN products p ON o.sku = p.sku",
        polars=lambda pl, orders, products: orders.join(products.drop("weight"), on="sku"),
    ),
    SORT,
    Race(
        "Latest row per key",
        [ORDERS],
        f"SELECT {COLUMNS} FROM (SELECT *, row_number() OVER "
        "(PARTITION BY customer_id ORDER BY ordered_at DESC, order_id DESC) AS n FROM orders) t "
        "WHERE n = 1",
        polars=latest,
    ),
]

LIMIT_MIB = 64
SHARED_LIMIT = "256MiB"  # DuckDB can run out of memory under half of it, and Polars takes none.
LARGE = replace(ORDERS, rows=6_000_000)
SPILLING = [
    replace(SORT, name="Sort", tables=[LARGE]),
    Race(
        "Join",
        [LARGE],
        "SELECT a.order_id, b.* FROM orders a JOIN orders b ON a.order_id + 1 = b.order_id",
    ),
]


def run(bench):
    for race in RACES:
        race.run(bench)
    for race in SPILLING:
        replace(race, name=f"{race.name} of 6 million rows").run(bench)
        alike = {"job": {"memory": SHARED_LIMIT}, "duckdb_memory": SHARED_LIMIT, "polars": None}
        replace(race, name=f"{race.name} with {SHARED_LIMIT} for each", **alike).run(bench)
        name = f"{race.name} of ten times the memory limit"
        if bench.wants(name):
            assert LARGE.megabytes * 1e6 >= 10 * LIMIT_MIB * 2**20
            limited = replace(race, name=name, target=None, job={"memory": f"{LIMIT_MIB}MiB"})
            bench.figure("  Its peak memory", limited.run(bench).peak_mib, "MiB", LIMIT_MIB)
