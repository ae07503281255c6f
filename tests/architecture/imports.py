"""Which files of a Rust crate import which others.

A name that a file only passes on with `pub use` counts as an import of the file that defines it.
"""

import graphlib
import re

NOT_CODE = re.compile(r'//[^\n]*|r#".*?"#|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'', re.DOTALL)
TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL | re.MULTILINE)
USE = re.compile(r"(pub(?:\([^)]*\))? )?\buse ([^;]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")


def flatten(tree):
    """The paths of a `use` tree, each with the name that it binds."""
    prefixes, path, words = [[]], [], iter(re.findall(r"\w+|[{},*]", tree + ","))
    alias = None
    for word in words:
        if word == "{":
            prefixes.append(prefixes[-1] + path)
        elif word in ",}":
            if path:
                whole = prefixes[-1] + path
                whole = whole[:-1] if whole[-1] == "self" else whole
                yield whole, alias or whole[-1]
            if word == "}":
                prefixes.pop()
        elif word == "as":
            alias = next(words)
            continue
        else:
            path = [*path, word]
            continue
        path, alias = [], None


class Module:
    def __init__(self, file):
        self.file = file
        code = NOT_CODE.sub("", TESTS.sub("", file.read_text()))
        self.uses = [
            (path, name, bool(public))
            for public, tree in USE.findall(code)
            for path, name in flatten(tree)
        ]
        self.body = USE.sub("", code)

    def defines(self, name):
        kinds = "struct|enum|trait|type|fn|const|static|union|macro_rules!"
        return re.search(rf"\b(?:{kinds}) {name}\b", self.body)


class Crate:
    def __init__(self, source):
        self.modules = {}
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            is_root = parts[-1] in ("mod", "lib") or parts == ("main",)
            key = parts[:-1] if is_root else parts
            if key not in self.modules or file.name == "lib.rs":
                self.modules[key] = Module(file)

    def resolve(self, within, path, depth=0):
        """The module that defines what `path` names, or None if that is in another crate."""
        at = within
        for place, name in enumerate(path):
            if name == "crate":
                at = ()
            elif name == "super":
                at = at[:-1]
            elif (*at, name) in self.modules:
                at = (*at, name)
            elif name != "self":
                return self.find(at, name, path[place + 1 :], depth, is_first=place == 0)
        return None

    def find(self, at, name, rest, depth, is_first):
        module = self.modules[at]
        if module.defines(name):
            return at
        for path, bound, _ in module.uses if depth < 6 else []:
            if bound == name and path != [name]:
                return self.resolve(at, path + rest, depth + 1)
        for path, bound, _ in module.uses if depth < 6 and not is_first else []:
            found = bound == "*" and self.resolve(at, [*path[:-1], name], depth + 3)
            if found and self.modules[found].defines(name):
                return found
        return None

    def imports(self, key):
        module = self.modules[key]
        paths = [path.split("::") for path in PATH.findall(module.body)]
        for path, name, is_public in module.uses:
            if not is_public or re.search(rf"\b{re.escape(name)}\b", module.body):
                paths.append(path)
        return {self.resolve(key, path) for path in paths} - {None, key}

    def circle(self):
        """Some files that import each other in a circle, if any do."""
        try:
            graphlib.TopologicalSorter({key: self.imports(key) for key in self.modules}).prepare()
        except graphlib.CycleError as error:
            return [str(self.modules[key].file) for key in reversed(error.args[1])]
        return None
