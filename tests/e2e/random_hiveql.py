"""Seeded HiveQL queries over random_tables, each of which has one right answer."""

import random
from dataclasses import dataclass

from random_expressions import fill

PEERS = ["#k", "#g", "#b", "#n", "#dt", "#m", "#q", "#k % 2", "year(#ts)", "upper(#g)"]
KEYS = [*PEERS, "rtrim(#ch)", "#vc"]
SORTABLE = ["@int", "@dec", "@str", "@date", "@time", "@bool", "#d", "#f", "#vc", "#k", "#g"]
AGGREGATES = [
    *("count(*)", "count(@plain)", "count(DISTINCT @plain)", "count(DISTINCT #k, #g)", "sum(#i)"),
    *("sum(@small)", "sum(#m)", "sum(#m6 * #n)", "sum(#q)", "sum(DISTINCT #n)", "avg(@small)"),
    *("avg(#m)", "avg(#m6)", "avg(#m0)", "avg(#q)", "avg(DISTINCT #k)", "min(@plain)", "sum(#ti)"),
    *("max(@plain)", "min(#f)", "max(#odd + 1)", "sum(if(@bool, #m, 0))", "sum(#m) / count(*)"),
    *("sort_array(collect_list(@int))", "sort_array(collect_set(@str))", "max(#n) - min(#k)"),
    *("size(collect_set(#dt))", "round(stddev_pop(#n), 6)", "percentile(#n, 0.5)"),
]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT OUTER JOIN", "RIGHT JOIN", "FULL OUTER JOIN"]
LINKS = [
    *("a.k = b.k", "a.k = b.k", "a.g = b.g", "a.k <=> b.k", "a.k = b.n AND a.b = b.b"),
    *("a.ti = b.bi", "a.m = b.m6", "a.k + 1 = b.id", "a.vc = b.s", "a.ch = b.ch", "a.dt = b.dt"),
    *("a.n = b.q", "a.num = b.n", "a.k = b.m0", "a.ch = b.vc"),
]
FRAMES = [
    *("ROWS BETWEEN 2 PRECEDING AND CURRENT ROW", "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING"),
    *("ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "ROWS UNBOUNDED PRECEDING", "", ""),
    *("ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", "ROWS 3 PRECEDING"),
    *("ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING", "ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING"),
]
RANGES = ["", "RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING", "RANGE UNBOUNDED PRECEDING"]
FOLDS = ["count(*)", "count(#s)", "sum(#n)", "sum(#m)", "sum(#q)", "avg(#k)", "avg(#n)", "min(#s)"]
FOLDS += ["max(#dt)", "max(#m6)", "min(#d)"]


@dataclass
class Query:
    sql: str
    ordered: bool = False
    prelude: str = ""  # WITH goes before INSERT.


class Writer:
    def __init__(self, seed):
        self.r = random.Random(f"query {seed}")

    def one(self, *templates, depth=1, tables=("",)):
        return fill(self.r, self.r.choice(templates), depth, tables)

    def some(self, templates, least, most, **options):
        return [self.one(*templates, **options) for _ in range(self.r.randint(least, most))]

    def maybe(self, text, chance=0.5):
        return text if self.r.random() < chance else ""

    def table(self):
        return self.r.choices(["t", "v", "u", "e"], [12, 4, 3, 1])[0]

    def where(self, chance=0.4, **options):
        return self.maybe(self.one(" WHERE @bool", **options), chance)

    def direction(self):
        return self.one("", "", " ASC", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST")

    def expressions(self):
        items = self.some(["@any"], 8, 8, depth=self.r.choice([2, 2, 2, 3]))
        return Query(f"SELECT id, {named(items)} FROM t")

    def filtered(self):
        items = self.some(["@any"], 1, 3, depth=2)
        return Query(f"SELECT id, {named(items)} FROM {self.table()}{self.where(1, depth=3)}")

    def sorted(self):
        items = self.some(SORTABLE, 1, 3)
        order = "".join(f"c{n}{self.direction()}, " for n in range(len(items)))
        limit = self.one("", "", " LIMIT 7", " LIMIT 1", " LIMIT 100")
        rows = f"SELECT id, {named(items)} FROM {self.table()}{self.where()}"
        return Query(f"{rows} ORDER BY {order}id{limit}", ordered=True)

    def grouped(self):
        keys = list(dict.fromkeys(self.some(KEYS, 0, 2)))
        items = named(keys + self.some(AGGREGATES, 2, 5))
        sql = f"SELECT {items} FROM {self.table()}{self.where()}"
        if keys:
            sql += f" GROUP BY {', '.join(keys)}"
            if "DISTINCT" not in items:
                sql += self.one("", "", "", " WITH ROLLUP", " WITH CUBE")
            sql += self.one("", "", " HAVING count(*) > 1", " HAVING max(n) > 3 OR min(s) = ''")
        return Query(sql)

    def distinct(self):
        items = named(self.some(KEYS + SORTABLE, 1, 3))
        return Query(f"SELECT DISTINCT {items} FROM {self.table()}{self.where()}")

    def joined(self):
        both = {"tables": ("a.", "b.")}
        link = self.one(*LINKS) + self.maybe(self.one(" AND @bool", **both), 0.4)
        right = self.one("u", "u", "u", "v", "e", "(SELECT * FROM u WHERE @bool)")
        if self.r.random() < 0.15:
            return Query(f"SELECT a.id, a.s FROM t a LEFT SEMI JOIN {right} b ON {link}")
        source = f"{self.table()} a {self.one(*JOINS)} {right} b ON {link}"
        if self.r.random() < 0.1:
            source = f"{self.table()} a CROSS JOIN {right} b"
        source += self.maybe(f" {self.one(*JOINS)} u c ON {self.one('a.n', 'b.k')} = c.id", 0.25)
        source += self.where(**both)
        if self.r.random() < 0.25:
            items = named(self.some(AGGREGATES, 1, 2, **both))
            return Query(f"SELECT b.g, {items} FROM {source} GROUP BY b.g")
        items = named(self.some(["@plain"], 1, 2, **both))
        return Query(f"SELECT a.id AS l, b.id AS r, {items} FROM {source}")

    def nested(self):
        inner = (
            f"FROM {self.one('u', 'u', 'u', 'v', 'e')} b WHERE {self.one('@bool', tables=['b.'])}"
        )
        link = self.one(" AND a.k = b.k", " AND a.g = b.g", " AND a.k = b.k AND a.b = b.b")
        column, negation = self.one("k", "n", "g", "dt", "m"), self.maybe("NOT ")
        fold = self.one("max(b.n)", "count(*)", "sum(b.m)", "avg(b.n)")
        value = f"(SELECT {fold} {inner}{self.maybe(link)})"
        if self.r.random() < 0.2:
            return Query(f"SELECT a.id, {value} AS c0 FROM t a")
        condition = self.one(
            f"a.{column} {negation}IN (SELECT b.{column} {inner}{self.maybe(link, 0.3)})",
            f"{negation}EXISTS (SELECT 1 {inner}{link})",
            f"a.n {self.one('<', '=', '>=')} {value}",
        )
        more = self.maybe(self.one(" AND @bool", tables=["a."]), 0.3)
        return Query(f"SELECT a.id FROM t a WHERE {condition}{more}")

    def layered(self):
        inner = self.one("SELECT k, @int AS x, @str AS y, @dec AS z FROM t") + self.where()
        outer = self.one(
            "SELECT k, x + 1, upper(y), z * 2 FROM w WHERE x > 0 OR y < 'b'",
            "SELECT y, count(x), max(z) FROM w WHERE k <> 2 GROUP BY y",
            "SELECT w.x, o.top FROM w JOIN (SELECT k, max(y) top FROM w GROUP BY k) o ON w.k = o.k",
            "SELECT u.id, w.y, w.z FROM u LEFT JOIN w ON u.id = w.x WHERE w.k IS NULL OR w.k > 1",
        )
        return Query(outer, prelude=f"WITH w AS ({inner})")

    def combined(self):
        groups = [
            ["#k", "#n", "#ti", "#bi"],
            ["#m", "#m0", "#k"],
            ["#q", "#n"],
            ["#g", "#s", "#vc"],
        ]
        kinds = self.r.sample([*groups, ["#dt"], ["#b"], ["#ts"]], self.r.randint(1, 2))

        def branch():
            items = named([self.one(*kind) for kind in kinds])
            return f"SELECT {items} FROM {self.table()}{self.where()}"

        sql = branch()
        for _ in range(self.r.choice([1, 1, 2])):
            operation = self.one("UNION", "UNION", "INTERSECT", "EXCEPT") + self.maybe(" ALL")
            sql += f" {operation} {branch()}"
        return Query(f"SELECT * FROM ({sql}) whole")

    def windowed(self):
        partition = self.maybe(self.one("PARTITION BY #k ", "PARTITION BY #g, #b "), 0.8)
        tied = f"{partition}ORDER BY {self.one(*PEERS)}{self.direction()}"
        total = f"{tied}, id"
        calls = [
            f"row_number() OVER ({total})",
            f"{self.one('rank', 'dense_rank', 'percent_rank', 'cume_dist')}() OVER ({tied})",
            f"ntile({self.r.randint(1, 5)}) OVER ({total})",
            f"{self.one('lag', 'lead')}({self.one('@plain', '#s, 2', '#n, 1, 0')}) OVER ({total})",
            f"{self.one('first', 'last')}_value({self.one('@plain', '#n, true')}) "
            f"OVER ({total} {self.one(*FRAMES)})",
            f"{self.one(*FOLDS)} OVER ({total} {self.one(*FRAMES)})",
            f"{self.one(*FOLDS)} OVER ({self.one(tied, partition)})",
            f"{self.one(*FOLDS)} OVER ({partition}ORDER BY n {self.one(*RANGES)})",
        ]
        if self.r.random() < 0.15:
            ranked = f"SELECT id, k, {self.r.choice(calls[:2])} AS place FROM t"
            return Query(f"SELECT * FROM ({ranked}) w WHERE place <= {self.r.randint(1, 3)}")
        items = named(self.r.sample(calls, 3))
        return Query(f"SELECT id, {items} FROM {self.table()}{self.where(0.2)}")

    def exploded(self):
        view = self.one(
            "explode(@ints) w AS x",
            "explode(@strs) w AS x",
            "explode(@map) w AS x, y",
            "posexplode(@strs) w AS y, x",
            "json_tuple(js, 'a', 'b', 'c', 'e') w AS x, y, z, zz",
        )
        source = f"{self.table()} LATERAL VIEW {self.maybe('OUTER ')}{view}"
        source += self.maybe(" LATERAL VIEW explode(ai) w2 AS other", 0.2)
        if self.r.random() < 0.3:
            return Query(f"SELECT x, count(*) FROM {source} GROUP BY x")
        return Query(f"SELECT id, w.* FROM {source}{self.where()}")


def named(items):
    return ", ".join(f"{item} AS c{n}" for n, item in enumerate(items))


SHAPES = {
    Writer.expressions: 36,
    Writer.filtered: 14,
    Writer.sorted: 5,
    Writer.grouped: 9,
    Writer.distinct: 2,
    Writer.joined: 9,
    Writer.nested: 5,
    Writer.layered: 3,
    Writer.combined: 4,
    Writer.windowed: 8,
    Writer.exploded: 5,
}


def random_query(seed):
    writer = Writer(seed)
    return writer.r.choices(list(SHAPES), list(SHAPES.values()))[0](writer)
