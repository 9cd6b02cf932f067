"""Publishing in an S3 bucket, where a rename is a copy and a removal."""

import re
import signal
import uuid

import pytest
import s3_server
from jobs import write_job
from test_limits import capped
from waiting import wait_until

pytestmark = pytest.mark.server


class Folder:
    def __init__(self, s3):
        self.s3, self.bucket, self.name = s3, s3["S3_BUCKET"], uuid.uuid4().hex

    @property
    def url(self):
        return f"s3a://{self.bucket}/{self.name}"

    def names(self):
        query = f"/{self.bucket}?list-type=2&prefix={self.name}%2F"
        listing = s3_server.request(self.s3, "GET", query)[1].decode()
        return re.findall(f"<Key>{self.name}/([^<]+)</Key>", listing)

    def ask(self, method, name, body=None):
        status, reply = s3_server.request(
            self.s3, method, f"/{self.bucket}/{self.name}/{name}", body
        )
        assert status == 200
        return reply


@pytest.fixture
def folder(start_server, hivefeed):
    s3 = start_server("s3")
    hivefeed.env |= {name: value for name, value in s3.items() if name.startswith("AWS_")}
    hivefeed.env["AWS_ENDPOINT_URL"] = s3["S3_ENDPOINT"]
    return Folder(s3)


def rows_of(size, count):
    return f"SELECT concat(s, repeat('x', {size})) FROM (SELECT explode(split(space({count - 1}), ' ')) AS s) n"


@pytest.mark.unsanitized
def test_a_file_too_large_to_rename_is_refused_as_it_passes_the_limit(hivefeed, folder):
    """The whole feed would be 100 GB. A dry run counts the bytes as a run does, and stores none."""
    job = write_job(hivefeed, {"directory": folder.url}, select=rows_of(20_000, 5_000_000))
    error = hivefeed("run", job, "--dry-run", status=1, **capped(1024)).err
    assert f'cannot publish a file of more than 5 GiB in "{folder.url}"' in error


def test_a_rename_that_was_cut_off_after_its_copy_is_finished(hivefeed, folder):
    """The file is uploaded in parts, so its copy has another ETag."""
    for step in range(1, 100):
        folder.name = uuid.uuid4().hex
        output = {"directory": folder.url, "file": "feed{run.sequence}"}
        job = write_job(hivefeed, output, select=rows_of(1 << 20, 17), name=f"job{step}")
        killed = hivefeed("run", job, status=-9, env={"HIVEFEED_FAULT": f"kill:{step}"})
        if "fault at rename" in killed.err:
            break
    (hidden,) = folder.names()
    content = folder.ask("GET", hidden)
    folder.ask("PUT", "feed1", content[::-1])
    assert "it exists" in hivefeed("run", job, status=1).err
    folder.ask("PUT", "feed1", content)
    hivefeed("run", job)
    assert folder.names() == ["feed1", "feed2"]


def test_an_interrupted_run_removes_what_it_had_uploaded(hivefeed, folder):
    output = {"directory": folder.url, "split": {"rows": 1}}
    with hivefeed.spawn("run", write_job(hivefeed, output, select=rows_of(1, 90_000))) as run:
        try:
            wait_until(folder.names)
        finally:
            run.send_signal(signal.SIGTERM)
    assert run.returncode == 1 and folder.names() == []
