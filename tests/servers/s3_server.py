"""S3Proxy on a local folder. It checks every request's version 4 signature.

`server start s3` prints
    S3_ENDPOINT       http://host:port; address buckets by path
    S3_BUCKET         an empty bucket; make more with PUT /name
    AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION   may do anything
    S3_READER_KEY_ID, S3_READER_SECRET                     may only read and list; a write gets status 501

`request` signs with curl, as a reader and writer that is independent of hivefeed.
"""

import secrets
import subprocess
from collections.abc import Mapping
from pathlib import Path

import jvm
from serverkit import HOST, Server, ServerError, free_port, program

_BUCKET = "feeds"
_REGION = "us-east-1"


def request(
    settings: Mapping[str, str], method: str, path: str, body: bytes | None = None
) -> tuple[int, bytes]:
    """Returns status and body. `path` is "/bucket/key?a=1&b=": escaped, its query sorted."""
    command = [
        program("curl", "curl"),
        *("--disable", "--silent", "--show-error", "--noproxy", "*", "--max-time", "120"),
        *("--aws-sigv4", f"aws:amz:{settings['AWS_REGION']}:s3"),
        *("--user", f"{settings['AWS_ACCESS_KEY_ID']}:{settings['AWS_SECRET_ACCESS_KEY']}"),
        *("--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--write-out", "%{http_code}"),
        *(["--head"] if method == "HEAD" else ["--request", method]),
        settings["S3_ENDPOINT"] + path,
    ]
    if body is not None:
        command += ["--header", "Content-Type: application/octet-stream", "--data-binary", "@-"]
    done = subprocess.run(command, input=body or b"", capture_output=True, check=False)
    if done.returncode != 0:
        raise ServerError(f"could not {method} {path}: {done.stderr.decode().strip()}")
    return int(done.stdout[-3:]), done.stdout[:-3]


def _identity(server: Server, endpoint: str, name: str, secret: str) -> Path:
    """Each identity has a store of its own, and both stores are the one folder."""
    properties = {
        "s3proxy.endpoint": endpoint,
        "s3proxy.authorization": "aws-v4",
        "s3proxy.identity": name,
        "s3proxy.credential": secret,
        "s3proxy.read-only-blobstore": str(name == "reader").lower(),
        "jclouds.provider": "filesystem",
        "jclouds.filesystem.basedir": server.subdirectory("data"),
    }
    path = server.directory / f"{name}.properties"
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
    return path


def start(server: Server) -> dict[str, str]:
    endpoint = f"http://{HOST}:{free_port()}"
    keys = {name: secrets.token_hex(20) for name in ("writer", "reader")}
    flags = [f"--properties={_identity(server, endpoint, *key)}" for key in keys.items()]
    server.spawn(jvm.java(jvm.jars("s3"), "org.gaul.s3proxy.Main", *flags))
    settings = {
        "S3_ENDPOINT": endpoint,
        "S3_BUCKET": _BUCKET,
        "AWS_ACCESS_KEY_ID": "writer",
        "AWS_SECRET_ACCESS_KEY": keys["writer"],
        "AWS_REGION": _REGION,
        "S3_READER_KEY_ID": "reader",
        "S3_READER_SECRET": keys["reader"],
    }
    server.wait_until(lambda: request(settings, "PUT", f"/{_BUCKET}")[0] == 200)
    return settings
