"""Runs cells for the host, which speaks to it on descriptor 3 in the frames of `wire.rs`.

It needs only the standard library of Python 3.10. What cells print goes to the process's own
streams, which the host reads, so the output of subprocesses and C code takes no special care.
"""

import sys

# A `token.py` in the workspace must not stand in for the module that the kernel needs.
if "" in sys.path:
    sys.path.remove("")

import __future__

import ast
import builtins
import contextlib
import fcntl
import importlib
import importlib.machinery
import io
import linecache
import os
import select
import signal
import site
import struct
import traceback
import types
import weakref
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NoReturn

# The host refuses a report that passes these.
MAX_IMAGES = 20
MAX_IMAGE_BYTES = 16 << 20
PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"

HEADER = struct.Struct("<cI")
TERMS = struct.Struct("<II")
CO_COROUTINE = 0x80
WORKSPACE = os.path.join(os.getcwd(), "")

# `signal.signal` wraps this in conversions that fail and are caught, at a tenth of a cell's time.
set_handler = importlib.import_module("_signal").signal


def frame(tag: bytes, payload: bytes) -> bytes:
    return HEADER.pack(tag, len(payload)) + payload


class Channel:
    """The line to the host."""

    def __init__(self) -> None:
        # Out of the way of cells that use low descriptors, and not handed to subprocesses.
        self.fd = fcntl.fcntl(3, fcntl.F_DUPFD_CLOEXEC, 100)
        os.close(3)
        self.poller = select.poll()
        self.poller.register(self.fd, select.POLLIN)

    def receive(self) -> tuple[bytes, bytes]:
        tag, length = HEADER.unpack(self.read(HEADER.size))
        return tag, self.read(length)

    def read(self, length: int) -> bytes:
        data = bytearray()
        while len(data) < length:
            data += os.read(self.fd, min(length - len(data), 1 << 20)) or os._exit(0)
        return bytes(data)

    def stop_requested(self) -> bool:
        """While a cell runs, the host sends nothing else."""
        return bool(self.poller.poll(0))

    def report(self, cell: int, parts: Sequence[bytes] = ()) -> None:
        data = memoryview(frame(b"R", b"".join([struct.pack("<I", cell), *parts])))
        while data:
            data = data[os.write(self.fd, data) :]


class Gallery:
    """Gathers the images of a cell as a notebook does."""

    def __init__(self) -> None:
        self.images: list[bytes] = []
        self.overflowed = False
        self.shown: weakref.WeakKeyDictionary[Any, None] = weakref.WeakKeyDictionary()

    def add(self, value: Any) -> bool:
        """Adds a value if it is a picture, and says whether it is."""
        buffer = io.BytesIO()
        if is_instance(value, "matplotlib.figure", "Figure"):
            # A figure that cannot be drawn must fail one cell, and not each one after it.
            self.shown.pop(value, None)
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close(value)
            value.savefig(buffer, format="png", bbox_inches="tight")
            value.stale = False
            self.shown[value] = None
        elif is_instance(value, "PIL.Image", "Image"):
            plain = value.mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")
            (value if plain else value.convert("RGBA")).save(buffer, format="PNG")
        elif callable(getattr(type(value), "_repr_png_", None)):
            drawn = value._repr_png_()
            buffer.write(drawn if isinstance(drawn, bytes) else b"")
        png = buffer.getvalue()
        if not png.startswith(PNG_START):
            return False
        size = sum(map(len, self.images)) + len(png)
        if len(self.images) < MAX_IMAGES and size <= MAX_IMAGE_BYTES:
            self.images.append(png)
        else:
            self.overflowed = True
        return True

    def add_figures(self) -> None:
        """Adds and closes the open figures, and adds again the closed ones that have changed."""
        figures = [figure for figure in self.shown if figure.stale]
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            figures += map(pyplot.figure, pyplot.get_fignums())
            pyplot.close("all")
        for figure in dict.fromkeys(figures):
            # A blank figure has one child: its background.
            if len(figure.get_children()) > 1:
                self.add(figure)

    def display(self, *values: object) -> None:
        """Shows each value: a picture as an image, and anything else on standard output."""
        for value in values:
            if not self.add(value):
                print(repr(value))

    def take(self) -> list[bytes]:
        images, self.images, self.overflowed = self.images, [], False
        return images


def is_instance(value: object, module: str, name: str) -> bool:
    """As `isinstance`, for a class whose module need not be imported or even installed."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


class Adapter:
    """An import hook that fits libraries to a place with no screen, right after they load."""

    def __init__(self, gallery: Gallery) -> None:
        def show_all(*_: object, **__: object) -> None:
            gallery.add_figures()

        def show(picture: object, *_: object, **__: object) -> None:
            gallery.add(picture)

        self.changes: dict[str, Callable[[Any], object]] = {
            "matplotlib.pyplot": lambda module: setattr(module, "show", show_all),
            "matplotlib.figure": lambda module: setattr(module.Figure, "show", show),
            "PIL.Image": lambda module: setattr(module.Image, "show", show),
            "pandas": self.widen,
        }

    @staticmethod
    def widen(pandas: Any) -> None:
        """pandas would hide the columns that do not fit a terminal of 80."""
        pandas.set_option("display.width", 200)
        pandas.set_option("display.max_columns", 50)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = name in self.changes and importlib.machinery.PathFinder.find_spec(name, path, target)
        if not spec or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return None
        load = spec.loader.exec_module

        def load_and_change(module: types.ModuleType) -> None:
            load(module)
            # The module may be the user's own, under a library's name.
            with contextlib.suppress(AttributeError):
                self.changes[name](module)

        vars(spec.loader)["exec_module"] = load_and_change
        return spec


class SitePackages:
    """Lets cells import what was installed since the kernel started."""

    def __init__(self) -> None:
        self.folder = site.getsitepackages()[0]
        self.changed = 0
        self.known: set[str] = set()
        self.new_path_files()
        # Newer Pythons import `email`, `csv` and more for this. The workspace is not yet searched.
        importlib.invalidate_caches()

    def new_path_files(self) -> list[str]:
        with contextlib.suppress(OSError):
            if (changed := os.stat(self.folder).st_ctime_ns) != self.changed:
                names = {name for name in os.listdir(self.folder) if name.endswith(".pth")}
                new, self.known, self.changed = names - self.known, names, changed
                return sorted(new)
        return []

    def refresh(self) -> None:
        importlib.invalidate_caches()
        for name in self.new_path_files():
            site.addpackage(self.folder, name, set(sys.path))


class Evaluator:
    """The variables of the cells, and their event loop."""

    def __init__(self) -> None:
        # As `__main__`, what cells define can be pickled. The kernel's own module must stay alive.
        self.own_module = sys.modules["__main__"]
        self.module = sys.modules["__main__"] = types.ModuleType("__main__")
        self.flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self.loop: Any = None

    def evaluate(self, source: str, name: str) -> object:
        """Runs a cell, and returns the value of its last expression."""
        lines = io.StringIO(source, newline=None).readlines()
        linecache.cache[name] = (len(source), None, lines, name)
        tree = compile(source, name, "exec", self.flags | ast.PyCF_ONLY_AST)
        last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        steps = []
        if tree.body or not last:
            steps.append(compile(tree, name, "exec", self.flags))
            self.flags |= steps[0].co_flags & __future__.annotations.compiler_flag
        if last:
            steps.append(compile(ast.Expression(last), name, "eval", self.flags))
        if any(step.co_flags & CO_COROUTINE for step in steps):
            value = self.complete(self.evaluate_in_loop(steps))
        else:
            value = [eval(step, vars(self.module)) for step in steps][-1]
        if value is None or source.rstrip().endswith(";"):
            return None
        vars(builtins)["_"] = value
        return value

    async def evaluate_in_loop(self, steps: list[types.CodeType]) -> object:
        for step in steps:
            value = eval(step, vars(self.module))
            if step.co_flags & CO_COROUTINE:
                value = await value
        return value

    def complete(self, coroutine: Coroutine[Any, Any, object]) -> object:
        """The loop runs only for cells that await, so that the others can use `asyncio.run`."""
        import asyncio

        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(coroutine)
        try:
            return self.loop.run_until_complete(task)
        except KeyboardInterrupt as interrupt:
            # Left alone, the cell would go on during the next one that awaits.
            if task.cancel():
                try:
                    self.loop.run_until_complete(task)
                except asyncio.CancelledError as cancelled:
                    # Python 3.10 raises a new error, with the cell's own as its context.
                    own = sys.version_info < (3, 11) and cancelled.__context__ or cancelled
                    raise interrupt.with_traceback(own.__traceback__) from None
            raise


def describe(error: BaseException) -> str:
    """A traceback of the frames in cells and in the workspace's files."""
    summary = traceback.TracebackException.from_exception(error)
    pending = [summary]
    while pending:
        link = pending.pop()
        link.stack[:] = [f for f in link.stack if f.filename.startswith(("<cell ", WORKSPACE))]
        members = getattr(link, "exceptions", None) or ()
        pending += filter(None, [link.__cause__, link.__context__, *members])
    return "".join(summary.format()).rstrip("\n")


def shorten(text: str, limit: int) -> tuple[bytes, bool]:
    """`text` as UTF-8 of at most `limit` bytes, and whether its middle had to go."""
    data = text.encode(errors="backslashreplace")
    if len(data) <= limit:
        return data, False
    half = limit // 2 - 32
    head, tail = (end.decode(errors="ignore").encode() for end in (data[:half], data[-half:]))
    dropped = len(data) - len(head) - len(tail)
    return b"%s\n[... %d bytes dropped ...]\n%s" % (head, dropped, tail), True


def flush() -> None:
    """A cell may have put a buffer, or anything else, in a stream's place."""
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(Exception):
            stream.flush()


def leave(error: BaseException | None) -> NoReturn:
    """Ends a fork that reached the end of its cell, as the end of a script would."""
    status = error.code if isinstance(error, SystemExit) else error and describe(error)
    try:
        if not isinstance(status, int | None):
            print(status, file=sys.stderr)
        flush()
    finally:
        os._exit(status & 0xFF if isinstance(status, int) else int(status is not None))


class Kernel:
    def __init__(self) -> None:
        self.channel, self.gallery = Channel(), Gallery()
        self.packages, self.evaluator = SitePackages(), Evaluator()
        self.pid = os.getpid()
        self.in_cell = False
        # Whether the SIGINT that was meant for the last cell may still be on its way.
        self.after_stop = False
        sys.meta_path.insert(0, Adapter(self.gallery))
        sys.path.insert(0, "")
        sys.argv = [""]
        vars(builtins)["display"] = self.gallery.display

    def serve(self) -> NoReturn:
        set_handler(signal.SIGINT, self.on_interrupt)
        self.channel.report(0)
        while True:
            tag, payload = self.channel.receive()
            if tag == b"C":
                cell, limit = TERMS.unpack_from(payload)
                texts = self.run(payload[TERMS.size :].decode(), f"<cell {cell}>")
                self.channel.report(cell, self.parts(texts, limit))
            self.after_stop = tag == b"S"

    def on_interrupt(self, *_: object) -> None:
        if self.in_cell and (not self.after_stop or self.channel.stop_requested()):
            raise KeyboardInterrupt

    def run(self, source: str, name: str) -> dict[bytes, str]:
        """Runs a cell, and returns its value and traceback by their tags."""
        texts: dict[bytes, str] = {}

        def evaluate() -> None:
            self.packages.refresh()
            value = self.evaluator.evaluate(source, name)
            if value is not None:
                texts[b"v"] = repr(value)
                self.gallery.add(value)

        error = self.attempt(evaluate)
        # After an interrupt there is no time to draw, so the figures wait for the next cell.
        if "matplotlib" in sys.modules and not isinstance(error, KeyboardInterrupt):
            drawing_error = self.attempt(self.gallery.add_figures)
            error = drawing_error if error is None else error
        if error is not None:
            texts[b"e"] = describe(error)
        flush()
        return texts

    def attempt(self, work: Callable[[], None]) -> BaseException | None:
        """Does work that an interrupt may end, and returns what it raised."""
        error = None
        try:
            try:
                self.in_cell = True
                if self.channel.stop_requested():
                    raise KeyboardInterrupt
                work()
            finally:
                self.in_cell = False
        except BaseException as raised:
            self.in_cell, error = False, raised
        if os.getpid() != self.pid:
            leave(error)
        # The cell may have set a handler of its own.
        set_handler(signal.SIGINT, self.on_interrupt)
        return error

    def parts(self, texts: dict[bytes, str], limit: int) -> list[bytes]:
        truncated = self.gallery.overflowed
        parts = [frame(b"p", image) for image in self.gallery.take()]
        for tag, text in texts.items():
            data, cut = shorten(text, limit)
            parts.append(frame(tag, data))
            truncated |= cut
        return [*parts, frame(b"t", b"")] if truncated else parts


Kernel().serve()
