"""What `/proc` says of a process."""

from pathlib import Path


def read(pid, name):
    """One of its files, which is empty if the process is gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def kibibytes(pid, name, field):
    """A line such as `Pss: 12 kB` of one of its files."""
    lines = read(pid, name).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def descendants(pid):
    """Every process below it, parents first, zombies too."""
    try:
        tasks = [task.name for task in Path(f"/proc/{pid}/task").iterdir()]
    except (FileNotFoundError, ProcessLookupError):
        return []
    children = [child for task in tasks for child in read(pid, f"task/{task}/children").split()]
    return [each for child in children for each in (int(child), *descendants(child))]


def is_running(pid):
    return read(pid, "stat").rpartition(") ")[2][:1] not in ("", "Z")


def has_waiting_python(pid):
    """Whether a Python below it has been started ahead of a run."""
    return any("posix').read" in read(each, "cmdline") for each in descendants(pid))


def descriptors(pid):
    """How many it has open."""
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))
