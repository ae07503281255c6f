"""A Python that waits for one command line, and then does what `python` would have done with it.

Its arguments are the time at which it was started, and the modules to preload. The command line
comes on descriptor 3, and one byte back accepts it. To decline, it exits, and the run starts cold:
so every failure to start, such as a missing file or a syntax error, is Python's own.

It imports only modules that every Python has loaded, so that the program finds no others.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, TracebackType

CHANNEL = 3
# File times lag the clock by up to a tick of the kernel.
CLOCK_SLACK_NS = 10_000_000

main = sys.modules["__main__"].__dict__
implicit_path = sys.path[:1] == [""]


def preload(modules: list[str]) -> None:
    """Imports what can be imported, from the venv and not from the workspace."""
    import gc

    path = sys.path[:implicit_path]
    del sys.path[:implicit_path]
    for module in modules:
        try:  # noqa: SIM105 (contextlib is not loaded)
            __import__(module)
        except ImportError:
            pass
    sys.path[:0] = path
    # At exit, the collector would otherwise take longer over these modules than the run took.
    gc.freeze()


def sources_of_state() -> list[str]:
    """The files and folders that decided what this Python has loaded."""
    folders = [folder for folder in sys.path if folder.startswith(sys.prefix)]
    paths = [sys.prefix + "/pyvenv.cfg", sys.prefix + "/bin", *folders]
    for folder in filter(os.path.isdir, folders):
        paths += [f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(".pth")]
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and not file.startswith(sys.base_prefix + "/lib"):
            paths.append(file)
    return list(filter(os.path.exists, paths))


def receive() -> list[str]:
    with open(CHANNEL, "rb", closefd=False) as channel:
        request = channel.read(int.from_bytes(channel.read(4), "little"))
    return os.fsdecode(request).split("\0")


def prepare(arguments: list[str]) -> "CodeType | None":
    """Sets `sys` and `__main__` up, and returns the program's code unless it is a module."""
    if arguments[0] == "-m":
        sys.argv[:] = ["-m", *arguments[2:]]
        sys.path[:implicit_path] = [os.getcwd()][:implicit_path]
        return None
    if arguments[0] == "-c":
        sys.argv[:] = ["-c", *arguments[2:]]
        code = compile(arguments[1] + "\n", "<string>", "exec", dont_inherit=True)
        # From 3.13 on, tracebacks show the lines of such code.
        if register := getattr(sys.modules.get("linecache"), "_register_code", None):
            by_code = hasattr(sys.modules["linecache"], "_interactive_cache")
            register(code if by_code else "<string>", arguments[1] + "\n", "<string>")
        return code
    path = os.path.join(os.getcwd(), arguments[0])
    if not os.path.isfile(path):
        raise FileNotFoundError(path)
    with open(path, "rb") as file:
        source = file.read()
    # Python is stricter about a file's encoding than `compile` is.
    source.decode()
    sys.argv[:] = arguments
    sys.path[:implicit_path] = [os.path.dirname(os.path.realpath(path))][:implicit_path]
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader("__main__", path)
    main.update(__file__=path, __cached__=None, __loader__=loader)
    if linecache := sys.modules.get("linecache"):
        linecache.clearcache()
    return compile(source, path, "exec", dont_inherit=True)


def hide_own_frames() -> None:
    """Has the exception that is on its way out reported without this file's frames."""
    hook = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, _: object) -> None:
        sys.excepthook = hook
        trace: TracebackType | None = error.__traceback__
        # The first is the loader's.
        trace = trace and trace.tb_next
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        hook(kind, error.with_traceback(trace), trace)

    sys.excepthook = report


try:
    started = int(sys.argv[1]) - CLOCK_SLACK_NS
    if sys.argv[2:]:
        preload(sys.argv[2:])
    sources = sources_of_state()
    no_input, merge_output, *arguments = receive()
    if any(os.stat(path).st_ctime_ns >= started for path in sources):
        os._exit(0)
    for finder in sys.path_importer_cache.values():
        getattr(finder, "invalidate_caches", tuple)()
    if no_input:
        os.dup2(null := os.open(os.devnull, os.O_RDONLY), 0)
        os.close(null)
    if merge_output:
        os.dup2(1, 2)
    sys.orig_argv[1:] = arguments
    program = prepare(arguments)
except BaseException:
    os._exit(0)

os.write(CHANNEL, b"1")
os.close(CHANNEL)
try:
    if program:
        exec(program, main)
    else:
        __import__("runpy")._run_module_as_main(arguments[1])
except BaseException as error:
    if not isinstance(error, SystemExit):
        hide_own_frames()
    raise
