"""Imports point one way. docs/architecture.md draws the layers."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "sim"
LAYERS = [
    {"core"},
    {"sets"},
    {"geometry"},
    {"data"},
    {"worlds", "behaviours", "learners", "metrics"},
    {"operators"},
    {"fitting"},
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
        (path, part, part_of(name.split(".")[1]))
        for path, part, name in imports()
        if name.startswith("sim.") and path != PACKAGE / "__init__.py"  # It lists the public names.
    ]
    assert len(ours) > 100
    upward = {f"{path} imports {to}" for path, part, to in ours if to != part and HEIGHT[to] >= HEIGHT[part]}
    assert not upward


def test_only_the_engine_knows_simpy():
    assert {part for _, part, name in imports() if name.startswith("simpy")} == {"engine"}


def module_of(name):
    """The file that holds a module or, failing that, the one that it is a name in."""
    path = PACKAGE.parent.joinpath(*name.split("."))
    found = [each for each in (path.with_suffix(".py"), path / "__init__.py") if each.exists()]
    return found[0] if found and found[0].name in {each.name for each in found[0].parent.iterdir()} else None


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter()
    for path, _, name in imports():
        if name.startswith("sim."):
            order.add(path, module_of(name) or module_of(name.rpartition(".")[0]))
    assert len(list(order.static_order())) > 100


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef) and node.name not in ("Params", "Changes")
    )
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
