"""Libraries that few runs need are loaded by their first use."""

import re

import pytest

pytestmark = pytest.mark.unsanitized  # The sanitizers bring libraries of their own.

TRACE = {"LD_DEBUG": "files"}


def loaded(result):
    return set(re.findall(r"file=(\S+) ", result.err))


def test_a_plain_feed_loads_no_library_for_networks_or_ciphers(hivefeed):
    job = hivefeed.write("job.yaml", "{query: SELECT 1, output: {directory: out}}")
    names = loaded(hivefeed("run", job, env=TRACE))
    assert any(name.startswith("libsqlite3") for name in names)
    assert [name for name in names if re.search(r"curl|crypto|ssl|krb5|xml|stdc\+\+", name)] == []


def test_a_broken_library_is_named_and_stops_only_what_needs_it(hivefeed):
    query = "SELECT md5('abc')"
    (name,) = (
        name for name in loaded(hivefeed.sql(query, env=TRACE)) if name.startswith("libcrypto")
    )
    broken = {"LD_LIBRARY_PATH": str(hivefeed.write(f"lib/{name}", "").parent)}
    assert hivefeed.sql("SELECT 1", env=broken).out == "1\n"
    assert f'could not load library "{name}"' in hivefeed.sql(query, env=broken, status=1).err
