"""Each family of scalar functions, beside the same work in DuckDB and Polars."""

from dataclasses import replace

from bench_reading import texts
from race import Race
from tables import ORDERS, Table, draw

# For each family, (HiveQL, DuckDB's SQL if it differs, a Polars expression). In that expression a
# column is a name. A family races Polars only if it can do all of it.
ON_ORDERS = {
    "strings": [
        ("concat(sku, '/', country)", "", "sku + '/' + country"),
        ("lpad(status, 12, '*')", "", "status.str.pad_start(12, '*')"),
        ("replace(email, '.', '_')", "", "email.str.replace_all('.', '_', literal=True)"),
        ("instr(email, '@')", "", "email.str.find('@', literal=True) + 1"),
        ("upper(trim(note))", "", "note.str.strip_chars(' ').str.to_uppercase()"),
        ("concat_ws('-', country, status)", "", "pl.concat_str(country, status, separator='-')"),
    ],
    "more strings": [
        ("reverse(sku)", "", "sku.str.reverse()"),
        ("translate(email, '@.', '#_')", "", "email.str.replace_many(['@', '.'], ['#', '_'])"),
        ("initcap(status)", "upper(status[1]) || status[2:]", "status.str.to_titlecase()"),
        ("substring_index(email, '@', 1)", "split_part(email, '@', 1)",
         "email.str.split_exact('@', 0).struct[0]"),
    ],
    "levenshtein": [("levenshtein(status, 'shipping')", "", "")],
    "patterns": [
        ("email LIKE '%@mail%'", "", "email.str.contains('@mail', literal=True)"),
        ("regexp_extract(email, '([0-9]+)@', 1)", "", "email.str.extract('([0-9]+)@')"),
        ("regexp_replace(sku, '-0*', '')", "regexp_replace(sku, '-0*', '', 'g')",
         "sku.str.replace_all('-0*', '')"),
        ("split(email, '@')[1]", "string_split(email, '@')[2]", "email.str.split('@').list[1]"),
    ],
    "dates": [
        ("date_format(ordered_at, 'dd/MM/yyyy HH:mm')", "strftime(ordered_at, '%d/%m/%Y %H:%M')",
         "ordered_at.dt.strftime('%d/%m/%Y %H:%M')"),
        ("date_add(ordered_at, qty)", "ordered_at::date + qty",
         "ordered_at.dt.date() + pl.duration(days=qty)"),
        ("year(ordered_at)", "", "ordered_at.dt.year()"),
        ("unix_timestamp(ordered_at)", "epoch(ordered_at)::bigint", "ordered_at.dt.epoch('s')"),
        ("last_day(ordered_at)", "", "ordered_at.dt.date().dt.month_end()"),
    ],
    "time zones": [
        ("from_utc_timestamp(ordered_at, 'America/New_York')",
         "timezone('America/New_York', timezone('UTC', ordered_at))",
         "ordered_at.dt.convert_time_zone('America/New_York').dt.replace_time_zone(None)"),
        ("from_unixtime(order_id)", "make_timestamp(order_id * 1000000)",
         "pl.from_epoch(order_id, 's')"),
    ],
    "intervals": [
        ("ordered_at + INTERVAL '90' MINUTE", "", "ordered_at + pl.duration(minutes=90)"),
        ("datediff(ordered_at, '2020-01-01')", "ordered_at::date - date '2020-01-01'",
         "(ordered_at.dt.date() - pl.date(2020, 1, 1)).dt.total_days()"),
        ("trunc(ordered_at, 'MM')", "date_trunc('month', ordered_at)::date",
         "ordered_at.dt.date().dt.month_start()"),
        ("weekofyear(ordered_at)", "", "ordered_at.dt.week()"),
    ],
    "numbers": [
        ("round(price * qty * 1.19, 2)", "", ""),
        ("sqrt(customer_id)", "", ""),
        ("customer_id % 97", "", ""),
        ("floor(price)", "", ""),
        ("greatest(qty, 10)", "", ""),
    ],
    "mathematics": [
        ("round(ln(customer_id + 1), 6)", "", "(customer_id + 1).log().round(6)"),
        ("round(pow(1.01, qty), 6)", "", "(1.01 ** qty).round(6)"),
        ("customer_id / qty", "", "customer_id / qty"),
        ("abs(qty - 10)", "", "(qty - 10).abs()"),
    ],
    "decimal division": [("round(price / qty, 2)", "round((price / qty)::decimal(18,8), 2)", "")],
    "casts and conditions": [
        ("CAST(substr(sku, 5) AS INT)", "", "sku.str.slice(4).cast(pl.Int32)"),
        ("CAST(price AS DOUBLE)", "", "price.cast(pl.Float64)"),
        ("CASE WHEN country IN ('DE', 'FR', 'ES', 'GB') THEN 'EU' ELSE country END", "",
         "pl.when(country.is_in(['DE', 'FR', 'ES', 'GB'])).then(pl.lit('EU')).otherwise(country)"),
        ("coalesce(note, status)", "", "note.fill_null(status)"),
    ],
    "formatting": [
        ("printf('%s:%08d', country, customer_id)", "", ""),
        ("format_number(customer_id, 0)", "format('{:,}', customer_id)", ""),
        ("hex(sku)", "", ""),
    ],
    "masking": [
        ("mask_show_last_n(sku, 2)", "'XXX-nnnn' || right(sku, 2)", ""),
        ("mask(status)", "regexp_replace(status, '[a-z]', 'x', 'g')", ""),
    ],
    "base64": [
        ("base64(encode(email, 'UTF-8'))", "base64(encode(email))",
         "email.cast(pl.Binary).bin.encode('base64')"),
    ],
    "md5": [("md5(email)", "", "")],
    "sha2": [("sha2(email, 256)", "sha256(email)", "")],
    "JSON": [
        ("""get_json_object(concat('{"a":{"q":', qty, '},"e":"', email, '"}'), '$.e')""",
         """json_extract_string(concat('{"a":{"q":', qty, '},"e":"', email, '"}'), '$.e')""",
         """pl.concat_str(pl.lit('{"a":{"q":'), qty, pl.lit('},"e":"'), email, pl.lit('"}'))"""
         ".str.json_path_match('$.e')"),
    ],
    "URLs": [
        ("parse_url(concat('https://example.com/', sku, '?c=', country), 'QUERY', 'c')",
         "regexp_extract(concat('https://example.com/', sku, '?c=', country), '[?&]c=([^&]*)', 1)",
         "('https://example.com/' + sku + '?c=' + country).str.extract('[?&]c=([^&]*)')"),
    ],
    "arrays and maps": [
        ("concat_ws(',', sort_array(array(status, country, sku)))",
         "array_to_string(list_sort([status, country, sku]), ',')",
         "pl.concat_list(status, country, sku).list.sort().list.join(',')"),
        ("array_contains(array(qty, 3, 5), 7)", "list_contains([qty, 3, 5], 7)",
         "pl.concat_list(qty, 3, 5).list.contains(7)"),
        ("map('US', 'dollar', 'GB', 'pound')[country]",
         "map {'US': 'dollar', 'GB': 'pound'}[country]",
         "country.replace_strict({'US': 'dollar', 'GB': 'pound'}, default=None)"),
    ],
}  # fmt: skip

NAMES = Table("t", texts("Größe", "привет", "Ελλάδα", "東京都", "señor", length=4), 1_000_000)
ON_NAMES = {
    "non-ASCII strings": [
        ("lower(note0)", "", "note0.str.to_lowercase()"),
        ("length(note1)", "", "note1.str.len_chars()"),
        ("substr(note1, 3, 10)", "", "note1.str.slice(2, 10)"),
        ("rpad(note2, 30, '.')", "", "note2.str.pad_end(30, '.')"),
    ],
}

MOMENT = f"timestamp '2024-01-01' + to_seconds({draw(1, 366 * 86400)})"
STAMPS = replace(
    ORDERS, name="t", columns=(("written", "string", f"strftime({MOMENT}, '%d/%m/%Y %H:%M:%S')"),)
)
ON_STAMPS = {
    "parsing dates": [
        ("unix_timestamp(written, 'dd/MM/yyyy HH:mm:ss')",
         "epoch(strptime(written, '%d/%m/%Y %H:%M:%S'))::bigint",
         "written.str.to_datetime('%d/%m/%Y %H:%M:%S').dt.epoch('s')"),
    ],
}  # fmt: skip


def race_of(family, table, calls):
    def in_polars(pl, frame):
        names = {name: pl.col(name) for name, _, _ in table.columns} | {"pl": pl}
        return frame.select(eval(code, names).alias(code) for _, _, code in calls)

    def select(expressions):
        return f"SELECT {', '.join(expressions)} FROM {table.name}"

    return Race(
        f"Functions: {family}",
        [table],
        select(hive for hive, _, _ in calls),
        duckdb=select(duckdb or hive for hive, duckdb, _ in calls),
        polars=in_polars if all(code for _, _, code in calls) else None,
    )


def run(bench):
    for table, families in ((ORDERS, ON_ORDERS), (NAMES, ON_NAMES), (STAMPS, ON_STAMPS)):
        for family, calls in families.items():
            race_of(family, table, calls).run(bench)
