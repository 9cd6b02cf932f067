"""Delivery to real SFTP, S3 and HDFS servers."""

import csv
import gzip
import io
import random
import shutil
import subprocess
import threading
import uuid
from pathlib import Path

import pytest
import s3_server
from conftest import ROOT, server
from jobs import ROWS, export, numbered, write_job
from pgpkit import gnupg
from test_delivery import DAILY, PARTS, TSV, configure, finish_like_a_person, states
from test_run_faults import each_step

pytestmark = pytest.mark.server


class Inbox:
    """A new folder on the SFTP server."""

    def __init__(self, sftp):
        name = uuid.uuid4().hex
        self.path = Path(sftp["SFTP_DIRECTORY"], name)
        self.path.mkdir()
        self.path.chmod(0o777)
        self.keys = {
            "url": f"{sftp['SFTP_URL']}/{name}",
            "key": {"file": sftp["SFTP_KEY"]},
            "known_hosts": sftp["SFTP_KNOWN_HOSTS"],
        }

    @property
    def files(self):
        return {path.name: path.read_bytes() for path in sorted(self.path.iterdir())}


@pytest.fixture
def inbox(start_server):
    inbox = Inbox(start_server("sftp"))
    yield inbox
    shutil.rmtree(inbox.path)


def test_the_sealed_example_is_what_the_partner_expects(hivefeed, inbox):
    example = hivefeed.directory / "sealed"
    shutil.copytree(ROOT / "config/examples/sealed", example)
    settings = example / "hivefeed.yaml"
    url = "sftp://feeds@sftp.example.com/inbox"
    assert url in settings.read_text()
    settings.write_text(settings.read_text().replace(url, inbox.keys["url"]))
    shutil.copy(inbox.keys["key"]["file"], example / "acme.key")
    shutil.copy(inbox.keys["known_hosts"], example / "acme.hosts")
    source = random.Random(1)
    orders = [[str(i), f'"{source.randbytes(30).hex()}", Ltd', f"{i}.50"] for i in range(40_000)]
    table = "".join(f"{i}\t{name}\t\\N\tEU\t{price}\n" for i, name, price in orders)
    hivefeed.write("data/orders/dt=2027-01-01/000000_0", table)
    with gnupg() as ours, gnupg() as theirs:
        ours.make_key("ours")
        theirs.make_key("acme")
        theirs("--import", stdin=ours.public("ours"))
        hivefeed.write("sealed/acme.asc", theirs.public("acme"))
        hivefeed.write("sealed/ours.asc", ours.secret("ours"))
        hivefeed("check", example / "sealed.yaml", "--config", settings)
        assert not inbox.files
        hivefeed("run", example / "sealed.yaml", "--config", settings, "--slot", "2027-01-02")
        parts = [content for name, content in inbox.files.items() if name.endswith(".pgp")]
        texts = [gzip.decompress(theirs.decrypt(part, signer="ours")).decode() for part in parts]
    assert len(parts) > 2 and max(map(len, parts)) <= 500_000
    rows = [row for text in texts for row in csv.DictReader(io.StringIO(text))]
    assert [[row["order_id"], row["customer"], row["price"]] for row in rows] == orders
    assert len(inbox.files) == 2 * len(parts) + 1
    subprocess.run(["sha256sum", "-c", *inbox.path.glob("*.sha256")], cwd=inbox.path, check=True)
    changed = {path.name: path.stat().st_ctime_ns for path in inbox.path.iterdir()}
    assert changed["ORDERS_20270102_0001.done"] == max(changed.values())


@pytest.mark.parametrize("temporary_name", [True, False])
def test_a_write_that_the_server_refuses_is_a_failure(hivefeed, inbox, temporary_name):
    configure(hivefeed, acme=inbox.keys | {"temporary_name": temporary_name})
    inbox.path.chmod(0o555)
    job = write_job(hivefeed, PARTS, deliver="acme")
    assert "Permission denied" in hivefeed("run", job, status=1).err
    assert states(hivefeed) == [(1, "acme", "pending")]
    inbox.path.chmod(0o777)
    hivefeed("resend", 1)
    assert inbox.files == hivefeed.files("out")
    assert export(hivefeed, PARTS, rows=numbered(1), deliver="acme") == inbox.files


def test_a_file_that_is_collected_at_once_is_not_sent_again(hivefeed, inbox):
    configure(hivefeed, acme=inbox.keys | {"temporary_suffix": ".part"})
    received, stop = [], threading.Event()

    def collect():
        for path in inbox.path.glob("*.tsv"):
            received.append((path.name, path.read_bytes()))
            path.unlink()

    def poll():
        while not stop.wait(0.0002):
            collect()

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        for _ in range(3):
            files = export(hivefeed, DAILY, rows=numbered(1000), deliver="acme")
    finally:
        stop.set()
        poller.join()
    collect()
    assert sorted(received) == list(files.items()) and not inbox.files


def test_a_collecting_partner_gets_one_copy_wherever_the_transfer_is_killed(hivefeed, inbox):
    configure(hivefeed, acme=inbox.keys)
    inbox.path.chmod(0o555)
    hivefeed("run", write_job(hivefeed, TSV, deliver="acme"), status=1)
    inbox.path.chmod(0o777)
    target, questions = inbox.path / "000000_0", 0
    for _ in each_step(hivefeed, "kill", "resend", 1):
        received = {target.name: target.read_bytes()} if target.exists() else {}
        target.unlink(missing_ok=True)
        questions += finish_like_a_person(hivefeed, received)
        assert [*received.values(), *inbox.files.values()] == [ROWS.encode()]
        target.unlink(missing_ok=True)
    assert questions


def test_a_run_waits_out_a_short_outage(hivefeed, inbox):
    configure(hivefeed, acme=inbox.keys | {"retries": 10})
    job = write_job(hivefeed, TSV, deliver="acme")
    server("halt", "sftp")
    try:
        run = hivefeed.spawn("run", job, stderr=subprocess.PIPE)
        complaint = run.stderr.readline()
    finally:
        server("resume", "sftp")
    with run:
        run.stderr.read()
    assert b'trying "acme" again' in complaint and run.returncode == 0
    assert inbox.files == {"000000_0": ROWS.encode()}


@pytest.mark.parametrize("fault", ["no folder", "ssh-keyscan"])
def test_nothing_goes_to_a_misspelt_folder_or_an_unknown_host(hivefeed, inbox, fault):
    hivefeed.write("hosts", "")
    misspelt, unknown = {"url": inbox.keys["url"] + "/inbx"}, {"known_hosts": "hosts"}
    configure(hivefeed, acme=inbox.keys | (misspelt if fault == "no folder" else unknown))
    job = write_job(hivefeed, TSV, deliver="acme")
    checked = hivefeed("check", job, status=None)
    assert checked.status != 0 and fault in checked.err
    assert fault in hivefeed("run", job, status=1).err
    assert not inbox.files


def test_permissions_are_not_narrowed_by_the_servers_umask(hivefeed, inbox):
    configure(hivefeed, acme=inbox.keys | {"permissions": "0666"})
    export(hivefeed, TSV, deliver="acme")
    assert (inbox.path / "000000_0").stat().st_mode & 0o777 == 0o666


def test_s3_gets_the_files_once_its_keys_may_write(hivefeed, start_server):
    s3 = start_server("s3")
    prefix = f"{s3['S3_BUCKET']}/{uuid.uuid4().hex}"

    def log_in(access_key, secret_key):
        hivefeed.env |= {"ID": s3[access_key], "SECRET": s3[secret_key]}

    keys = {"access_key": {"env": "ID"}, "secret_key": {"env": "SECRET"}}
    configure(hivefeed, acme={"url": f"s3a://{prefix}", "endpoint": s3["S3_ENDPOINT"]} | keys)
    job = write_job(hivefeed, PARTS, deliver="acme")
    log_in("S3_READER_KEY_ID", "S3_READER_SECRET")
    hivefeed("run", job, status=1)
    assert states(hivefeed) == [(1, "acme", "pending")]
    log_in("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    files = export(hivefeed, PARTS, rows=numbered(1), deliver="acme")
    for name, content in files.items():
        assert s3_server.request(s3, "GET", f"/{prefix}/{name}") == (200, content)
    assert s3_server.request(s3, "GET", f"/{prefix}/000001_0")[0] == 404


def test_s3_is_asked_for_its_bytes_when_an_answer_was_lost(hivefeed, start_server):
    s3 = start_server("s3")
    prefix = f"{s3['S3_BUCKET']}/{uuid.uuid4().hex}"
    configure(hivefeed, acme={"url": f"s3a://{prefix}", "endpoint": s3["S3_ENDPOINT"]})
    hivefeed.env |= {name: value for name, value in s3.items() if name.startswith("AWS_")}
    export(hivefeed, TSV, rows=ROWS.upper(), deliver="acme")
    hivefeed.env["AWS_SECRET_ACCESS_KEY"] += "wrong"
    hivefeed("run", write_job(hivefeed, TSV, deliver="acme"), status=1)
    hivefeed.env["AWS_SECRET_ACCESS_KEY"] = s3["AWS_SECRET_ACCESS_KEY"]
    for _ in each_step(hivefeed, "kill", "resend", 2):
        hivefeed("resend", 2)
        assert s3_server.request(s3, "GET", f"/{prefix}/000000_0") == (200, ROWS.encode())
        s3_server.request(s3, "PUT", f"/{prefix}/000000_0", ROWS.upper().encode())


def test_hdfs_gets_the_files(hivefeed, start_server):
    hdfs = start_server("hdfs")
    url = f"{hdfs['HDFS_URL']}/tmp/{uuid.uuid4().hex}"
    hivefeed.env["HADOOP_CONF_DIR"] = hdfs["HADOOP_CONF_DIR"]
    configure(hivefeed, acme={"url": url})
    export(hivefeed, PARTS | {"manifest": "_manifest"}, rows=numbered(5), deliver="acme")
    export(hivefeed, PARTS | {"manifest": "_manifest"}, deliver="acme")
    assert subprocess.check_output([hdfs["HADOOP_FS"], "-cat", f"{url}/0*"]).decode() == ROWS
    hivefeed("verify", url)
