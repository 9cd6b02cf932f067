"""GnuPG 2.4 from Debian 13, unpacked with its libraries and not installed. Debian 12 has 2.2."""

from pathlib import Path
from tempfile import TemporaryDirectory

from serverkit import HERE, cached, note, program, run

_SUITE = "trixie"

# Debian changes the default compliance, under which GnuPG's own builds write AEAD.
_GPG = """\
#!/bin/sh
root=$(dirname "$0")/../root
libraries=$(echo "$root"/usr/lib/*-linux-gnu)
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries" "$root/usr/bin/gpg" \\
    --compliance=gnupg "$@"
"""

# GPGME asks gpgconf where gpg is.
_GPGCONF = """\
#!/bin/sh
/usr/bin/gpgconf "$@" | sed "s|:/usr/bin/gpg$|:$(dirname "$0")/gpg|"
"""


def _download(folder: Path) -> None:
    """With lists and a cache of its own, so that the machine's apt is left as it is."""
    mirror = run([HERE.parent / "debian-mirror"]).strip()
    (folder / "sources.list").write_text(f"deb {mirror} {_SUITE} main\n")
    (folder / "lists").mkdir()
    places = {
        "Etc::SourceList": folder / "sources.list",
        "Etc::SourceParts": "/dev/null",
        "State::Lists": folder / "lists",
        "State::Status": "/dev/null",
        "Cache": folder,
    }
    apt = [program("apt-get", "apt"), "--yes", "-oDebug::NoLocking=true"]
    apt += [f"-oDir::{name}={place}" for name, place in places.items()]
    run([*apt, "update", "--error-on=any"])
    run([*apt, "install", "--download-only", "--no-install-recommends", "gpg"])


def _unpack(folder: Path) -> None:
    note(f"fetching GnuPG from Debian {_SUITE}")
    with TemporaryDirectory() as downloads:
        _download(Path(downloads))
        for package in Path(downloads).glob("archives/*.deb"):
            run(["dpkg-deb", "--extract", package, folder / "root"])
    (folder / "bin").mkdir()
    for name, script in (("gpg", _GPG), ("gpgconf", _GPGCONF)):
        (folder / "bin" / name).write_text(script)
        (folder / "bin" / name).chmod(0o755)


def newer_gnupg() -> Path:
    """A folder for the front of PATH. Its gpg uses the machine's own agent."""
    return cached("gnupg", Path(__file__).read_bytes(), _unpack) / "bin"
