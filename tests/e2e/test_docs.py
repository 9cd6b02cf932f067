"""The manual's examples, run as they are printed but for their hosts and absolute paths."""

import re
import socket
import subprocess
import textwrap
from dataclasses import dataclass

import pytest
from conftest import PROGRAM, ROOT
from pgpkit import gnupg
from waiting import wait_until

PAGES = sorted(ROOT.glob("docs/*.md"))
WALK = ROOT / "docs" / "first-feed.md"

# What the examples take for granted.
TABLES = {
    "sales.orders": "(id INT, order_id BIGINT, email STRING, total INT, price INT)"
    " PARTITIONED BY (dt DATE)",
    "orders": "(customer INT, sku STRING, price INT, at TIMESTAMP) PARTITIONED BY (dt STRING)",
    "customers": "(id INT, name STRING, country STRING)",
    "clicks": "(user_id BIGINT, url STRING, country STRING, __topic STRING, __partition INT,"
    " __offset BIGINT, __timestamp BIGINT, __key BINARY, __headers MAP<STRING,STRING>)",
    "click_log": "(topic STRING, part INT, at BIGINT, time BIGINT, key BINARY, country STRING,"
    " url STRING)",
    "staged": "(user_id BIGINT, page STRING, user_key STRING)",
}
ROWS = """SELECT 1L AS order_id, line, 1.5 AS price, 2 AS debit, 2 AS credit
    FROM (SELECT posexplode(split(space(1000), ' ')) AS (line, gap)) lines"""
PAYMENTS = """SELECT 'D' AS kind, 1.50 AS amount, 7 AS company_id, 'Acme' AS company_name,
    'EU' AS region"""
ACCOUNTS = "SELECT 7 AS account, 'Ann' AS name, 1.50 AS amount"


@dataclass
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def keys(self):
        return set(re.findall(r"^(\w+):", self.text, re.M))


def blocks(*languages, pages=PAGES):
    found = []
    for page in pages:
        text = page.read_text()
        for match in re.finditer(r"^```(\w+)\n(.*?)^```$", text, re.M | re.S):
            line = text.count("\n", 0, match.start()) + 1
            found.append(Block(page.name, line, *match.groups()))
    return [block for block in found if block.language in languages]


def keys_in(command, hivefeed):
    """The top-level keys of `reference`'s first table."""
    first = hivefeed("reference", command).out.split("|---", 1)[1].split("\n\n")[0]
    return set(re.findall(r"^\| `(\w+)`", first, re.M))


@pytest.fixture
def localise(hivefeed):
    """Points hosts at a port that refuses connections, and paths into the scratch directory."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"

        def rewrite(text):
            text = text.replace("s3a://", "inbox/")
            text = re.sub(r"[\w.]+\.example\.com(:\d+)?|\b[a-z]\w*:\d{4}\b", address, text)
            return re.sub(r"(?<![\w/])/(srv|data|var|run|etc)/", rf"{hivefeed.directory}/\1/", text)

        yield rewrite


def defined_by(text):
    return re.findall(r"CREATE (?:EXTERNAL )?TABLE ([\w.]+)", text)


def is_remote(block):
    return "STORED BY" in block.text


def declare_tables(hivefeed, localise, block):
    """Returns whether the block uses a table on a server, which its page then defines."""
    remote = {
        name: localise(re.search(r"CREATE .*?;$", other.text, re.M | re.S)[0])
        for other in blocks("sql")
        if other.page == block.page and is_remote(other)
        for name in defined_by(other.text)
    }
    for name, text in remote.items():
        hivefeed.write(f"tables/{name}.hql", text)
    for name in TABLES.keys() - remote.keys() - set(defined_by(block.text)):
        (hivefeed.directory / name).mkdir()
        ddl = f"CREATE EXTERNAL TABLE {name} {TABLES[name]} LOCATION '../{name}'"
        hivefeed.write(f"tables/{name}.hql", ddl)
    hivefeed.env["HIVEFEED_CONFIG"] = str(hivefeed.write("hivefeed.yaml", "tables: tables"))
    hivefeed.env |= dict.fromkeys(re.findall(r"env: ?(\w+)", "".join(remote.values())), "secret")
    return bool(remote)


def is_grammar(block):
    return block.text.startswith("[")


@pytest.mark.parametrize("block", [b for b in blocks("sql") if not is_grammar(b)], ids=str)
def test_each_sql_example_runs(hivefeed, localise, block):
    if not declare_tables(hivefeed, localise, block):
        hivefeed.sql(localise(block.text))
    elif is_remote(block):
        for name in defined_by(block.text):
            assert name.split(".")[-1] in hivefeed.sql(f"SHOW CREATE TABLE {name}").out
    else:
        hivefeed.write("example.hql", block.text)
        output = "" if block.text.startswith("INSERT") else "output: {directory: out}"
        job = hivefeed.write("job.yaml", f"query_file: example.hql\n{output}")
        hivefeed("check", "--offline", job)


def whole_job(hivefeed, block, text):
    """An example may show only some keys of a job, or of its `output`."""
    if not block.keys <= keys_in("jobs", hivefeed):
        text = "output:\n" + textwrap.indent(text, "  ")
    if not block.keys & {"query", "query_file"}:
        table = re.search(r"incremental: \{table: (\w+)", text)
        query = ACCOUNTS if "account" in text else ROWS if "checks" in block.keys else PAYMENTS
        text += (
            f"query: |\n{textwrap.indent(f'SELECT * FROM {table[1]}' if table else query, '  ')}\n"
        )
    if "directory" not in text and "INSERT" not in text:
        hivefeed.write("profiles/somewhere.yaml", "output: {directory: ../out}")
        text += "extends: somewhere\n"
    return text


def provide_partner(hivefeed, localise, block):
    """The settings on the block's page, and the keys and secrets that the two name."""
    page = [other.text for other in blocks("yaml") if other.page == block.page]
    settings = next(text for text in page if "destinations:" in text)
    hivefeed.write("hivefeed.yaml", localise(settings) + "tables: tables\n")
    hivefeed.env |= dict.fromkeys(re.findall(r"env: (\w+)", settings), "secret")
    hivefeed.env["CREDENTIALS_DIRECTORY"] = str(hivefeed.directory)
    for name in re.findall(r"(?:credential|file|known_hosts): ([\w.]+)", settings + block.text):
        hivefeed.write(name, "secret")
    with gnupg() as gpg:
        gpg.make_key("acme", passphrase="secret")
        hivefeed.write("acme.asc", gpg.public("acme"))
        hivefeed.write("ours.asc", gpg.secret("acme", "secret"))


@pytest.mark.parametrize("block", blocks("yaml"), ids=str)
def test_each_yaml_example_is_a_sound_job_or_settings_file(hivefeed, localise, block):
    text = localise(block.text)
    if block.keys <= keys_in("settings", hivefeed):
        for folder in ("jobs", "tables"):
            (hivefeed.directory / folder).mkdir()
        hivefeed.sql("SELECT 1", "--config", hivefeed.write("hivefeed.yaml", text))
        return
    needs_server = declare_tables(hivefeed, localise, block)
    if "deliver" in block.keys:
        provide_partner(hivefeed, localise, block)
    for other in blocks("yaml"):
        if profile := re.match(r"# (profiles/\S+)", other.text):
            hivefeed.write(profile[1], other.text)
    for name in re.findall(r"query_file: (\S+)", text):
        hivefeed.write(name, PAYMENTS)
    for name in re.findall(r"\./\S+\.sh", text):
        hivefeed.write(name, "#!/bin/sh\n").chmod(0o755)
    hivefeed.env |= dict.fromkeys(re.findall(r"env: (\w+)", text), "secret")
    job = hivefeed.write("job.yaml", whole_job(hivefeed, block, text))
    hivefeed("check", "--offline", job)
    if not needs_server:
        hivefeed("run", job, "--dry-run")


def test_the_first_feed_goes_as_its_page_says(hivefeed):
    env = hivefeed.env | {"PATH": f"{PROGRAM.parent}:{hivefeed.env['PATH']}"}
    printed, daemon = "", None
    try:
        for block in blocks("sh", "text", pages=[WALK]):
            if block.language == "text":
                assert printed.endswith(block.text), block
            elif block.text == "hivefeed daemon\n":
                daemon = hivefeed.spawn("daemon", env=env)
                wait_until(lambda: hivefeed("status", env=env, status=None).status == 0)
            else:
                shell = ["sh", "-euc", block.text]
                printed = subprocess.check_output(shell, cwd=hivefeed.directory, env=env, text=True)
                for name, value in re.findall(r"^export (\w+)=(.*)", block.text, re.M):
                    env[name] = value.replace("$PWD", str(hivefeed.directory))
    finally:
        if daemon:
            daemon.terminate()
            daemon.wait()
    assert daemon.returncode == 0


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *PAGES], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+\.md)(?:#([\w-]+))?\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
        anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
        assert not anchor or anchor in anchors, f"{target}#{anchor}"
