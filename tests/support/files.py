"""Short forms of the file calls, and of making and comparing trees."""

import base64
import contextlib
import os
import stat

import pytest

from support.box import CallError


@contextlib.contextmanager
def refused(code, *words):
    """The block must fail with this code, and with these words in its message."""
    with pytest.raises(CallError) as caught:
        yield
    assert caught.value.code == code, caught.value
    assert all(word in caught.value.message for word in words), caught.value


def put(root, files):
    """Writes files, given as text or bytes by their paths, behind the sandbox's back."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def describe(root):
    """Maps each path below `root` to its mode and its content or link target."""
    tree = {}
    for folder, folders, files in os.walk(os.fsencode(root)):
        for path in (os.path.join(folder, name) for name in folders + files):
            mode, content = os.lstat(path).st_mode, None
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            tree[os.path.relpath(path, os.fsencode(root))] = (stat.filemode(mode), content)
    return tree


def read(box, path):
    return box.call("files.read_text", path=path).content


def read_bytes(box, path):
    return base64.b64decode(box.call("files.read_bytes", path=path))


def page(box, path, **options):
    return box.call("files.read_page", path=path, options=options)


def write(box, path, content):
    box.call("files.write_text", path=path, content=content)


def replace(box, path, old, new, **more):
    return box.call("files.replace", path=path, edits=[{"old_text": old, "new_text": new, **more}])


def names(box, path="."):
    return [entry.name for entry in box.call("files.list", path=path)]


def glob(box, pattern, **options):
    return box.call("files.glob", pattern=pattern, options=options)


def find(box, pattern, **options):
    return box.call("files.find", pattern=pattern, options=options)


def grep(box, pattern, **options):
    return box.call("files.grep", pattern=pattern, options=options)


def hits(box, pattern, **options):
    return [(hit.path, hit.line, hit.text) for hit in grep(box, pattern, **options).hits]
