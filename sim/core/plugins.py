"""Users' own kinds: `file.py:Class`, and the entry points of installed packages."""

import importlib.util
import sys
import traceback
from hashlib import blake2b
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from sim.core.errors import InputError, RunError, did_you_mean

_PREFIX = "oilo_plugin_"


def is_file_kind(name: str) -> bool:
    return name.rpartition(":")[0].endswith(".py")


def installed(noun: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"oilo.{noun}s")}


def cause_of(error: BaseException) -> str:
    """Our own messages as they are; any other error with its type, and its line if in a user's file."""
    if isinstance(error, InputError | RunError):
        return str(error)
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [at for at in frames if at[0].f_globals.get("__name__", "").startswith(_PREFIX)]
    cause = f"{type(error).__name__}: {error}"
    if not frames or isinstance(error, SyntaxError):  # The latter names its own line.
        return cause
    frame, line = (own or frames)[-1]
    return f"{cause} ({Path(frame.f_code.co_filename).name}, line {line})"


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


def _run(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    source = path.read_bytes()
    # Named by its place and content, so that an edited file runs again and an unchanged one does not.
    name = _PREFIX + blake2b(bytes(path.absolute()) + source, digest_size=8).hexdigest()
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        sys.path.append(folder := str(path.absolute().parent))  # It may import the files beside it.
        try:
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise InputError(f"{path}: {cause_of(error)}") from error
        finally:
            sys.path.remove(folder)
    return sys.modules[name]
