"""Imports point one way. docs/architecture.md draws the layers."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "sim"
LAYERS = [
    {"core"},
    {"sets"},
    {"geometry"},
    {"data"},
    {"worlds", "behaviours", "learners", "metrics"},
    {"scenario"},
    {"engine"},
    {"analysis", "checks"},
    {"study"},
    {"ui"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}


def part_of(name):
    return name if (PACKAGE / name).is_dir() else "core"


def imports():
    """Each (importing file, its part, imported module), wherever in the file the import stands."""
    for path in PACKAGE.rglob("*.py"):
        part = part_of(path.relative_to(PACKAGE).parts[0])
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((path, part, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_down():
    ours = [
        (path, part, part_of(name.split(".")[1])) for path, part, name in imports() if name.startswith("sim.")
    ]
    assert len(ours) > 100
    upward = {f"{path} imports {to}" for path, part, to in ours if to != part and HEIGHT[to] >= HEIGHT[part]}
    assert not upward


def test_only_the_engine_knows_simpy():
    assert {part for _, part, name in imports() if name.startswith("simpy")} == {"engine"}
