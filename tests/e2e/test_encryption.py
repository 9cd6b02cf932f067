"""Encrypted feeds, read back by a GnuPG of the partner's own."""

import gzip
import io
import json
import os
import random
import signal
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from jobs import ROWS, export, leftovers, numbered, refusal, write_job
from newer_gnupg import newer_gnupg
from pgpkit import gnupg
from waiting import wait_until

TSV = {"format": "tsv", "null_as": "\\N"}
SEALED = TSV | {"encrypt": {"recipient": "acme.asc"}}
SIGNED = {"recipient": "acme.asc", "sign_with": {"file": "ours.asc"}}
PROTECTED_DATA, AEAD_DATA = 18, 20


@pytest.fixture(scope="module")
def partner():
    with gnupg() as gpg:
        gpg.make_key("acme")
        gpg.make_key("ours", passphrase="open sesame")
        yield gpg


@pytest.fixture
def gpg(partner, hivefeed):
    hivefeed.write("acme.asc", partner.public("acme"))
    hivefeed.write("ours.asc", partner.secret("ours", "open sesame"))
    hivefeed.write("phrase", "open sesame\n")
    return partner


def noise(count):
    source = random.Random(1)
    return "".join(f"{i}\t{source.randbytes(40).hex()}\t1.25\n" for i in range(count))


def test_a_feed_is_signed_and_encrypted_with_a_keyring_of_its_own(hivefeed, gpg):
    home = hivefeed.write("home/gpg.conf", "no-such-option\n").parent
    hivefeed.env["GNUPGHOME"] = str(home)
    files = export(hivefeed, TSV | {"encrypt": SIGNED | {"passphrase": {"file": "phrase"}}})
    assert list(files) == ["000000_0.gpg"]
    assert gpg.decrypt(files["000000_0.gpg"], signer="ours").decode() == ROWS
    assert os.listdir(home) == ["gpg.conf"]


def test_the_name_inside_the_encryption_chooses_the_compression(hivefeed, gpg):
    packed = export(hivefeed, SEALED | {"file": "a.tsv.gz.pgp"})["a.tsv.gz.pgp"]
    assert gzip.decompress(gpg.decrypt(packed)).decode() == ROWS
    zipped = export(hivefeed, SEALED | {"file": "a.tsv.zip.gpg"})["a.tsv.zip.gpg"]
    assert zipfile.ZipFile(io.BytesIO(gpg.decrypt(zipped))).read("a.tsv").decode() == ROWS


def test_every_recipient_can_read_the_feed(hivefeed, gpg):
    with gnupg() as other:
        other.make_key("second")
        hivefeed.write("second.gpg", other("--export").stdout)
        output = TSV | {"encrypt": {"recipient": ["acme.asc", "second.gpg"]}}
        message = export(hivefeed, output)["000000_0.gpg"]
        assert gpg.decrypt(message).decode() == other.decrypt(message).decode() == ROWS


@pytest.mark.parametrize("armor", [False, True])
@pytest.mark.parametrize(("limit", "count"), [(3000, 80), (700_000, 20_000)])
def test_split_bytes_bounds_the_encrypted_size(hivefeed, gpg, armor, limit, count):
    encrypt = SIGNED | {"passphrase": {"file": "phrase"}, "armor": armor}
    output = TSV | {"encrypt": encrypt, "split": {"bytes": limit}}
    files = export(hivefeed, output, rows=noise(count))
    del files["_SUCCESS"]
    sizes = [len(message) for message in files.values()]
    assert limit * 0.7 < min(sizes[:-1]) and max(sizes) <= limit
    assert all(message.startswith(b"-----BEGIN PGP") == armor for message in files.values())
    assert b"".join(gpg.decrypt(m, signer="ours") for m in files.values()).decode() == noise(count)


def open_files(pid):
    """What the process's open files hold, even those with no name."""
    for link in Path(f"/proc/{pid}/fd").iterdir():
        if link.is_file():
            yield os.readlink(link), link.read_bytes()


def test_no_plain_text_reaches_a_spill_a_spool_or_a_hidden_file(hivefeed, gpg):
    def exposed(output):
        """Stops the run again and again, to look into its files."""
        select = "SELECT id, concat('top secret ', name) AS name FROM t ORDER BY name"
        output = output | {"preamble": "{count(*)}"}
        job = write_job(hivefeed, output, rows=noise(100_000), select=select, memory="1MiB")
        seen, spilled = False, False
        with hivefeed.spawn("run", job) as run:
            while run.poll() is None:
                os.kill(run.pid, signal.SIGSTOP)
                stopped = os.waitid(os.P_PID, run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                for name, content in (
                    open_files(run.pid) if stopped.si_code == os.CLD_STOPPED else []
                ):
                    spilled |= "(deleted)" in name and len(content) > 0
                    seen |= b"top secret" in content and not name.endswith(".yaml")
                os.kill(run.pid, signal.SIGCONT)
                with suppress(subprocess.TimeoutExpired):
                    run.wait(0.002)
        assert run.returncode == 0 and spilled
        return seen

    assert exposed(TSV)
    assert not exposed(SEALED)
    assert gpg.decrypt(hivefeed.files("out")["000000_0.gpg"]).count(b"top secret") == 100_000


def test_a_rejected_row_of_an_encrypted_feed_is_known_by_its_place_alone(hivefeed, gpg):
    export(hivefeed, SEALED, rows=ROWS + "hush\thush\t1\n", bad_records="reject")
    (rejects,) = (hivefeed.directory / ".state/hivefeed/rejects").iterdir()
    assert json.loads(rejects.read_text())["line"] == 4
    assert not any(b"hush" in content for content in hivefeed.files(".state").values())


def test_a_killed_run_leaves_no_keyring_and_a_failed_one_no_file(hivefeed, gpg):
    marked = hivefeed.directory / "bin"
    spy = hivefeed.write("bin/rm", f'#!/bin/sh\n/bin/rm "$@" && echo "$3" > {marked}/removed\n')
    spy.chmod(0o755)
    job = write_job(hivefeed, SEALED, rows=numbered(50_000))
    env = {"PATH": f"{marked}:{os.environ['PATH']}"}
    for step in range(1, 100):
        (marked / "removed").unlink(missing_ok=True)
        killed = hivefeed("run", job, status=-9, env=env | {"HIVEFEED_FAULT": f"kill:{step}"})
        if "fault at write" in killed.err:
            break
    home = wait_until(lambda: (marked / "removed").exists() and (marked / "removed").read_text())
    assert "hivefeed-pgp-" in home and not Path(home.strip()).exists()
    assert "is not" in refusal(hivefeed, SEALED, rows=numbered(50_000) + "x\ty\t1\n", status=1)
    assert not leftovers(hivefeed)


@pytest.mark.parametrize(
    ("encrypt", "message"),
    [
        (SIGNED, "the signing key needs a passphrase"),
        (SIGNED | {"passphrase": {"file": "job.yaml"}}, "passphrase of the signing key is wrong"),
        (SIGNED | {"sign_with": {"file": "acme.asc"}}, 'acme.asc" holds no secret PGP key'),
        ({"recipient": "phrase"}, 'phrase" holds no usable PGP key'),
        ({"recipient": "both.asc"}, 'both.asc" holds more than one PGP key'),
        ({"recipient": "none.asc"}, "none.asc"),
    ],
)
def test_a_wrong_key_is_named_before_anything_is_written(hivefeed, gpg, encrypt, message):
    hivefeed.write("both.asc", gpg.public("acme", "ours"))
    assert message in refusal(hivefeed, {"encrypt": encrypt}, status=2)
    assert message in hivefeed("check", "job.yaml", status=2).err


def test_a_name_that_promises_encryption_needs_it(hivefeed):
    assert "would not be encrypted" in refusal(hivefeed, {"file": "a.csv.pgp"}, status=2)


def test_check_reports_a_key_that_is_about_to_expire_or_has(hivefeed, gpg):
    job = write_job(hivefeed, SEALED)
    assert "expire" not in hivefeed("check", job).err
    with gnupg() as other:
        other.make_key("soon", expires="10d")
        other.make_key("gone", "--faked-system-time", "20200101T000000", expires="10d")
        hivefeed.write("acme.asc", other.public("soon"))
        assert 'acme.asc" expires on 20' in hivefeed("check", job).err
        hivefeed.write("acme.asc", other.public("gone"))
    result = hivefeed("check", job, status=None)
    assert result.status != 0 and "expired on 2020-01-11" in result.err
    assert "expired on 2020-01-11" in refusal(hivefeed, SEALED, status=1)


def test_a_revoked_key_stops_the_run(hivefeed):
    with gnupg() as other:
        other.make_key("acme")
        (certificate,) = Path(other.home, "openpgp-revocs.d").iterdir()
        other("--import", stdin=certificate.read_bytes().replace(b":-----BEGIN", b"-----BEGIN"))
        hivefeed.write("acme.asc", other.public("acme"))
    assert "has been revoked" in refusal(hivefeed, SEALED, status=1)


def test_the_daemons_runs_encrypt_too(hivefeed, daemon, gpg):
    daemon.job("feed", output={"file": "feed.pgp", "encrypt": "../acme.asc"})
    daemon.start()
    hivefeed("trigger", "feed", "--wait")
    assert gpg.decrypt(daemon.feed("feed")["feed.pgp"]) == b"row\n"


@pytest.mark.server
def test_no_aead_packet_is_written_for_a_key_that_advertises_it(hivefeed):
    programs = newer_gnupg()
    with gnupg(programs / "gpg") as new, gnupg() as old:
        new("--default-preference-list", "AES256 OCB SHA256", "--quick-gen-key", "acme", "rsa2048",
            "encr")  # fmt: skip
        assert AEAD_DATA in new.packet_tags(new("--encrypt", "-r", "acme", stdin=b"x").stdout)
        hivefeed.write("acme.asc", new.public("acme"))
        old("--import", stdin=new.secret("acme"))
        for path in (os.environ["PATH"], f"{programs}:{os.environ['PATH']}"):
            hivefeed.env["PATH"] = path
            message = export(hivefeed, SEALED)["000000_0.gpg"]
            tags = new.packet_tags(message)
            assert PROTECTED_DATA in tags and AEAD_DATA not in tags
            assert old.decrypt(message).decode() == ROWS
        assert tags.count(1) == 2, "the newer GnuPG was not used"
