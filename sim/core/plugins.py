"""Users' own kinds: `file.py:Class`, and the entry points of installed packages."""

import ast
import sys
import traceback
from contextlib import ExitStack
from functools import lru_cache
from hashlib import blake2b
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from sim.core.code import is_library
from sim.core.errors import InputError, RunError, did_you_mean

_PREFIX = "oilo_plugin_"
_LOADING = RLock()  # A Dask worker may have several threads.


def is_file_kind(name: object) -> bool:
    return isinstance(name, str) and name.rpartition(":")[0].endswith(".py")


def installed(noun: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"oilo.{noun}s")}


def cause_of(error: BaseException) -> str:
    """Our own messages as they are; any other error with its type, and its line if in a user's code."""
    if isinstance(error, InputError | RunError):
        return str(error)
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [at for at in frames if not is_library(at[0].f_globals.get("__name__"))]
    cause = f"{type(error).__name__}: {error}"
    if not frames or isinstance(error, SyntaxError):  # The latter names its own line.
        return cause
    frame, line = (own or frames)[-1]
    file = frame.f_globals.get("__file__")  # A notebook has none.
    return f"{cause} ({Path(file).name if file else frame.f_code.co_qualname}, line {line})"


def from_package(name: str, noun: str) -> type:
    point = installed(noun)[name]
    try:
        return _as_class(name, point.load())
    except Exception as error:
        raise InputError(f"the installed {noun} '{name}' ({point.value}): {cause_of(error)}") from error


def from_file(name: str) -> type:
    file, _, class_name = name.rpartition(":")
    module = _run(Path(file).expanduser())
    if not hasattr(module, class_name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{file}: there is no class '{class_name}'. {did_you_mean(class_name, classes)}")
    return _as_class(name, getattr(module, class_name))


def classes_beside(kind: type) -> list[type]:
    """The classes that are defined in the same module as `kind`."""
    members = vars(sys.modules[kind.__module__]).values() if kind.__module__ in sys.modules else ()
    return [each for each in members if isinstance(each, type) and each.__module__ == kind.__module__]


def _as_class(name: str, found: object) -> type:
    if not isinstance(found, type):
        raise InputError(f"{name} must be a class, not a {type(found).__name__}")
    return found


def with_imports(path: Path) -> list[Path]:
    """A file and, if it is Python, the modules and packages beside it that it imports, however indirectly."""
    found = [path]
    for file in found if path.suffix == ".py" else ():
        for name in _imported_by(file.read_bytes()):
            beside = [*path.parent.glob(f"{name}.py"), *sorted((path.parent / name).rglob("*.py"))]
            found += [each for each in beside if each not in found]
    return found


@lru_cache(maxsize=256)
def _imported_by(source: bytes) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError, ValueError:  # Whoever runs the file reports that.
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return sorted({name.partition(".")[0] for name in names} - {"sim"})


def _run(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    sources = {file: file.read_bytes() for file in with_imports(path.absolute())}
    # Named by its place and contents, so that it runs again after an edit, and only then.
    name = _PREFIX + blake2b(repr(sources).encode(), digest_size=8).hexdigest()
    with _LOADING, ExitStack() as stack:
        if name not in sys.modules:
            helpers = _Helpers(path.absolute().parent, sources)
            helpers.forget_other_versions()
            sys.meta_path.insert(0, helpers)
            stack.callback(sys.meta_path.remove, helpers)
            sys.path.append(str(helpers.folder))  # For a module whose name it works out as it runs.
            stack.callback(sys.path.remove, str(helpers.folder))
            stack.callback(sys.set_lazy_imports_filter, sys.get_lazy_imports_filter())
            sys.set_lazy_imports_filter(helpers.may_wait)
            loader = _Source(name, str(path.absolute()))
            # The stubs still ask for `load_module`, which Python has dropped.
            spec = spec_from_file_location(name, loader.path, loader=loader)  # type: ignore[arg-type]
            assert spec is not None
            sys.modules[name] = module = module_from_spec(spec)
            try:
                loader.exec_module(module)
            except BaseException as error:
                del sys.modules[name]
                if isinstance(error, KeyboardInterrupt):
                    raise
                raise InputError(f"{path}: {cause_of(error)}") from error
        return sys.modules[name]


class _Source(SourceFileLoader):
    """Never takes cached bytecode, which misses an edit of the same size in the same second."""

    source: bytes | None = None

    def get_code(self, _: str) -> Any:
        self.source = self.get_data(self.path)
        return self.source_to_code(self.source, self.path)


class _Helpers:
    """Imports the modules beside a user's file as they are now, whatever has had their names before."""

    def __init__(self, folder: Path, sources: dict[Path, bytes]) -> None:
        self.folder, self.sources = folder, sources
        names = {file.relative_to(folder).parts[0].removesuffix(".py") for file in list(sources)[1:]}
        self.names = {name for name in names if not is_library(name) or self._is_installed_from_here(name)}

    def _is_installed_from_here(self, name: str) -> bool:
        return Path(getattr(find_spec(name), "origin", None) or "") in self.sources

    def forget_other_versions(self) -> None:
        """All or none, since they hold parts of each other."""
        loaded = {name: each for name, each in sys.modules.copy().items() if self._covers(name)}
        if not all(map(self._is_current, loaded.values())):
            for name in loaded:
                del sys.modules[name]

    def may_wait(self, importer: str | None, name: str, members: Any) -> bool:
        """Whether a `lazy import` stays lazy. A helper can be found only while its file is run."""
        return not self._covers(name)

    def _covers(self, module: str) -> bool:
        return module.partition(".")[0] in self.names

    def _is_current(self, module: ModuleType) -> bool:
        loader = getattr(module, "__loader__", None)
        return isinstance(loader, _Source) and self.sources.get(Path(loader.path)) == loader.source

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self._covers(name):
            return None
        PathFinder.invalidate_caches()
        spec = PathFinder.find_spec(name, path or [str(self.folder)])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Source(name, spec.loader.path)
        return spec
