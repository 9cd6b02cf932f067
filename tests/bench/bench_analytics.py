"""The other aggregates, windows, set operations and subqueries."""

from bench_queries import PRODUCTS
from race import Race
from tables import ORDERS

BY_CUSTOMER = "OVER (PARTITION BY customer_id ORDER BY order_id)"


def explode_words(pl, orders):
    words = orders.select("order_id", pl.col("note").str.split(" ")).drop_nulls()
    return words.explode("note")


RACES = [
    Race(
        "DISTINCT",
        [ORDERS],
        "SELECT DISTINCT sku, country FROM orders",
        polars=lambda pl, orders: orders.select("sku", "country").unique(),
    ),
    Race(
        "count(DISTINCT)",
        [ORDERS],
        "SELECT country, count(DISTINCT customer_id), count(DISTINCT sku) FROM orders "
        "GROUP BY country",
        polars=lambda pl, orders: orders.group_by("country").agg(pl.n_unique("customer_id", "sku")),
    ),
    Race(
        "collect_set",
        [ORDERS],
        "SELECT sku, concat_ws(',', sort_array(collect_set(country))) FROM orders GROUP BY sku",
        duckdb="SELECT sku, array_to_string(list_sort(list(DISTINCT country)), ',') FROM orders "
        "GROUP BY sku",
        polars=lambda pl, orders: (
            orders.group_by("sku")
            .agg(pl.col("country").unique().sort())
            .with_columns(pl.col("country").list.join(","))
        ),
    ),
    Race(
        "Median and deviation",
        [ORDERS],
        "SELECT country, percentile(customer_id, 0.5), round(stddev_pop(qty), 6) FROM orders "
        "GROUP BY country",
        duckdb="SELECT country, median(customer_id), round(stddev_pop(qty), 6) FROM orders "
        "GROUP BY country",
        polars=lambda pl, orders: orders.group_by("country").agg(
            pl.median("customer_id"), pl.std("qty", 0).round(6)
        ),
    ),
    Race(
        "ROLLUP",
        [ORDERS],
        "SELECT country, status, count(*), sum(price) FROM orders GROUP BY ROLLUP (country, status)",
    ),
    Race(
        "Running total and lag",
        [ORDERS],
        f"SELECT order_id, sum(qty) {BY_CUSTOMER}, lag(status) {BY_CUSTOMER} FROM orders",
        polars=lambda pl, orders: orders.select(
            "order_id",
            pl.col("qty").cum_sum().over("customer_id", order_by="order_id"),
            pl.col("status").shift().over("customer_id", order_by="order_id"),
        ),
    ),
    Race(
        "Moving maximum",
        [ORDERS],
        "SELECT order_id, max(customer_id) OVER (PARTITION BY country ORDER BY order_id "
        "ROWS BETWEEN 99 PRECEDING AND CURRENT ROW) FROM orders",
        polars=lambda pl, orders: orders.select(
            "order_id",
            pl.col("customer_id")
            .rolling_max(100, min_samples=1)
            .over("country", order_by="order_id"),
        ),
    ),
    Race(
        "Moving sum of unordered rows",
        [ORDERS],
        "SELECT order_id, sum(qty) OVER (PARTITION BY country ORDER BY ordered_at, order_id "
        "ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) FROM orders",
        polars=lambda pl, orders: orders.select(
            "order_id",
            pl.col("qty")
            .rolling_sum(7, min_samples=1)
            .over("country", order_by=["ordered_at", "order_id"]),
        ),
    ),
    Race(
        "Median of many groups",
        [ORDERS],
        "SELECT sku, percentile(qty, 0.5) FROM orders GROUP BY sku",
        duckdb="SELECT sku, median(qty) FROM orders GROUP BY sku",
        polars=lambda pl, orders: orders.group_by("sku").agg(pl.median("qty")),
    ),
    Race(
        "count(DISTINCT) of many groups",
        [ORDERS],
        "SELECT customer_id, count(DISTINCT status) FROM orders GROUP BY customer_id",
        polars=lambda pl, orders: orders.group_by("customer_id").agg(pl.n_unique("status")),
    ),
    Race(
        "The top 100",
        [ORDERS],
        "SELECT * FROM orders ORDER BY price DESC, order_id LIMIT 100",
        polars=lambda pl, orders: orders.sort("price", "order_id", descending=[True, False]).head(
            100
        ),
        ordered=True,
    ),
    Race(
        "IN a subquery",
        [ORDERS, PRODUCTS],
        "SELECT * FROM orders WHERE sku IN (SELECT sku FROM products WHERE category = 'food')",
        polars=lambda pl, orders, products: orders.join(
            products.filter(category="food"), on="sku", how="semi"
        ),
    ),
    Race(
        "EXCEPT",
        [ORDERS],
        "SELECT customer_id FROM orders WHERE gift EXCEPT "
        "SELECT customer_id FROM orders WHERE status = 'returned'",
        polars=lambda pl, orders: (
            orders.filter("gift")
            .select("customer_id")
            .unique()
            .join(orders.filter(status="returned"), on="customer_id", how="anti")
        ),
    ),
    Race(
        "Join of two large tables",
        [ORDERS],
        "SELECT a.order_id, a.email, b.sku, b.price FROM orders a "
        "JOIN orders b ON a.order_id + 1 = b.order_id",
        polars=lambda pl, orders: orders.select("order_id", "email").join(
            orders.select("sku", "price", next=pl.col("order_id") - 1),
            left_on="order_id",
            right_on="next",
        ),
    ),
    Race(
        "LATERAL VIEW explode",
        [ORDERS],
        "SELECT order_id, word FROM orders LATERAL VIEW explode(split(note, ' ')) w AS word",
        duckdb="SELECT order_id, unnest(string_split(note, ' ')) FROM orders",
        polars=explode_words,
    ),
]


def run(bench):
    for race in RACES:
        race.run(bench)
