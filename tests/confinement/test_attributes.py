"""Extended attributes can be read in the sandbox's own files, and in no others."""

import os

from support.host import require

# Prints the calls that gave the attribute or its name.
READ = """
import ctypes, os, struct, sys
path, link = sys.argv[1:]
libc, buffer = ctypes.CDLL(None, use_errno=True), ctypes.create_string_buffer(100)
def at(*args):
    ctypes.memset(buffer, 0, 100)
    length = libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in args))
    return buffer.raw[:max(length, 0)]
# Landlock does not judge a file that is opened for neither reading nor writing.
opened = lambda: os.open(path, os.O_ACCMODE)
where = struct.pack("QII", ctypes.addressof(buffer), 100, 0)
for name, probe in {
    "get": lambda: os.getxattr(path, "user.note"),
    "get-link": lambda: os.getxattr(link, "user.note"),
    "lget": lambda: os.getxattr(path, "user.note", follow_symlinks=False),
    "fget": lambda: os.getxattr(opened(), "user.note"),
    "list": lambda: os.listxattr(path),
    "llist": lambda: os.listxattr(path, follow_symlinks=False),
    "flist": lambda: os.listxattr(opened()),
    "getat": lambda: at(464, -100, path.encode(), 0, b"user.note", where, 16),
    "listat": lambda: at(465, -100, path.encode(), 0, buffer, 100),
}.items():
    try:
        if "note" in str(probe()):
            print(name)
    except OSError:
        pass
"""


def mark(file, value=b"note"):
    file.write_text("x")
    try:
        os.setxattr(file, "user.note", value)
    except OSError:
        require(False, "this file system has no extended attributes")


def test_an_outside_files_attributes_are_out_of_reach(each_machine):
    outside, inside = each_machine.folder / "outside", each_machine.workspace / "inside"
    for file in (outside, inside):
        mark(file)
        (each_machine.workspace / f"to-{file.name}").symlink_to(
            os.path.relpath(file, inside.parent)
        )
    box, unconfined = each_machine.open(), each_machine.open(isolation="none")
    every_call = unconfined.output(READ, args=[outside, "to-outside"]).split()
    # The last two came with Linux 6.13.
    assert len(every_call) >= 7
    assert box.output(READ, args=[outside, "to-outside"]) == ""
    assert box.output(READ, args=["inside", "to-inside"]).split() == every_call


TOOLS = """
import os, shutil
assert os.getxattr("long", "user.note") == b"n" * 1000
assert os.listxattr("link", follow_symlinks=False) == []
shutil.copy2("long", "second")
shutil.copytree(os.path.dirname(shutil.__file__) + "/json", "tree")
"""


def test_tools_that_read_attributes_work(each_machine):
    mark(each_machine.workspace / "long", b"n" * 1000)
    (each_machine.workspace / "link").symlink_to("long")
    box = each_machine.open()
    box.output(TOOLS)
    outcome = box.shell(
        "set -e; ls -la . /usr/bin > /dev/null; cp -a long link tree $TMPDIR; "
        "tar --xattrs -cf t.tar long link tree; tar -xf t.tar -C $HOME; grep -ac user.note t.tar"
    )
    assert (outcome.stderr, outcome.stdout) == ("", "1\n")
