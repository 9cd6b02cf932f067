"""The tree keeps to the layers that docs/architecture.md lists."""

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    ("parent", "others"), [("exporters", ["config", "daemon"]), ("daemon", [])]
)
def test_includes_point_one_way(parent, others):
    manual = (ROOT / "docs" / "architecture.md").read_text()
    folders = [f"{parent}/{path.name}" for path in (ROOT / parent).iterdir() if path.is_dir()]
    layers = sorted(folders + others, key=lambda layer: manual.index(f"\n| `{layer}` |"))
    upward = [
        f"{path.relative_to(ROOT)} includes {later}"
        for place, layer in enumerate(layers)
        for path in (ROOT / layer).rglob("*.[ch]")
        for later in layers[place + 1 :]
        if f'#include "{later.removeprefix("exporters/")}/' in path.read_text()
    ]
    assert upward == []
