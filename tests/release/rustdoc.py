"""Reads rustdoc's JSON, and prints its types as Rust. A construct that it lacks is an error."""

import copy

KEYWORDS = {"move", "type", "match", "ref", "use", "in", "loop", "async", "try"}


def split(tagged):
    """The tag and the content of one of rustdoc's enums."""
    [pair] = tagged.items()
    return pair


class Crate:
    def __init__(self, documented):
        self.index, self.paths = documented["index"], documented["paths"]
        self.root = self.item(documented["root"])

    def item(self, number):
        return self.index[str(number)]

    def defined_at(self, number):
        """The path of an item's definition, which is the same in every crate's JSON."""
        return tuple(self.paths[str(number)]["path"]), self.paths[str(number)]["kind"]

    def is_hidden(self, item):
        return "doc(hidden)" in str(item["attrs"])


class Crates:
    """The workspace's crates, among which re-exports are followed."""

    def __init__(self, documented):
        self.crates = {name: Crate(each) for name, each in documented.items()}
        self.definitions = {
            crate.defined_at(number): (crate, crate.item(number))
            for crate in self.crates.values()
            for number, summary in crate.paths.items()
            if summary["crate_id"] == 0 and number in crate.index
        }

    def exports(self, name):
        """Each public path of a crate, with its item and the crate that defines that."""
        return self.below(name, self.crates[name], self.crates[name].root)

    def below(self, prefix, crate, module):
        for (name, _), (home, item) in sorted(self.members(crate, module).items()):
            path = f"{prefix}::{Printer.name(name)}"
            yield path, home, item
            if "module" in item["inner"]:
                yield from self.below(path, home, item)

    def members(self, crate, module):
        """A module's items by name and namespace. Its own shadow those of a glob."""
        own, globbed = {}, {}
        for item in map(crate.item, module["inner"]["module"]["items"]):
            name, found = item["name"], (crate, item)
            if crate.is_hidden(item):
                continue
            if use := item["inner"].get("use"):
                name, local = use["name"], crate.index.get(str(use["id"]))
                found = (crate, local) if local else self.definitions[crate.defined_at(use["id"])]
                if use["is_glob"]:
                    globbed.update(self.members(*found))
                    continue
            if not crate.is_hidden(found[1]):
                own[name, "function" in found[1]["inner"]] = found
        return globbed | own


def foreign_path(path):
    """Where users find an item of another project, given the path of its definition."""
    crate, *_, name = path
    if crate == "wasmtime":
        return "::".join([crate, *(["component"] if "component" in path else []), name])
    if crate.startswith("wasmtime_"):
        return f"wasmtime::{name}"
    crate = {"core": "std", "alloc": "std", "serde_core": "serde"}.get(crate, crate)
    if crate.startswith("runyard"):
        raise LookupError(f"{'::'.join(path)} is not exported")
    return "::".join([crate, *path[1:-1][:1], name])


class Printer:
    """Prints the types of one crate. `exported` maps definitions to their public paths."""

    def __init__(self, crate, exported):
        self.crate, self.exported = crate, exported
        self.owner, self.more_bounds = None, []

    def within(self, owner):
        """A printer that writes `owner` for `Self`."""
        printer = copy.copy(self)
        printer.owner = owner
        return printer

    def sending(self):
        """A printer whose type parameters can all be sent to other threads."""
        printer = copy.copy(self)
        printer.more_bounds = ["Send", "Sync"]
        return printer

    @staticmethod
    def name(name):
        return f"r#{name}" if name in KEYWORDS else name

    def argument(self, name):
        return "this" if name == "self" else self.name(name.lstrip("_"))

    def is_exported(self, kind):
        path = kind.get("resolved_path")
        return bool(path) and self.crate.defined_at(path["id"]) in self.exported

    def path(self, path, more=()):
        defined = self.crate.defined_at(path["id"])
        form, given = split(path["args"] or {"angle_bracketed": {"args": [], "constraints": []}})
        name = self.exported.get(defined) or self.unaliased(path) or foreign_path(defined[0])
        if form == "parenthesized":
            return f"{name}({', '.join(map(self.type, given['inputs']))}){self.output(given)}"
        arguments = [it.get("lifetime") or self.type(it["type"]) for it in given["args"]]
        for it in given["constraints"]:
            if bounds := it["binding"].get("constraint"):
                arguments.append(f"{it['name']}: {self.bounds(bounds)}")
            else:
                arguments.append(f"{it['name']} = {self.type(it['binding']['equality']['type'])}")
        arguments += more
        return f"{name}<{', '.join(arguments)}>" if arguments else name

    def unaliased(self, path):
        """What a private alias stands for."""
        alias = self.crate.index.get(str(path["id"]), {}).get("inner", {}).get("type_alias")
        return alias and self.type(alias["type"])

    def type(self, kind, elided=None):
        match split(kind):
            case "resolved_path", path:
                return self.path(path)
            case "generic", "Self":
                return self.owner or "Self"
            case (("generic" | "primitive"), name):
                return name
            case "tuple", items:
                return f"({''.join(f'{self.type(it)},' for it in items)})"
            case "slice", item:
                return f"[{self.type(item, elided)}]"
            case "array", array:
                return f"[{self.type(array['type'])}; {array['len']}]"
            case "borrowed_ref", it:
                lifetime = it["lifetime"] or (f"'{elided}" if elided else "")
                return f"&{lifetime} {'mut ' * it['is_mutable']}{self.type(it['type'], elided)}"
            case "impl_trait", bounds:
                return f"impl {self.bounds(bounds, self.more_bounds)}"
            case "dyn_trait", it:
                traits = [self.path(each["trait"]) for each in it["traits"]]
                return f"dyn {' + '.join(filter(None, [*traits, it['lifetime']]))}"
            case "qualified_path", it:
                return f"{self.type(it['self_type'])}::{it['name']}"
        raise NotImplementedError(kind)

    def bounds(self, bounds, more=()):
        printed = [it.get("outlives") or self.path(it["trait_bound"]["trait"]) for it in bounds]
        return " + ".join(dict.fromkeys([*printed, *more]))

    def output(self, signature):
        return f" -> {self.type(signature['output'])}" if signature["output"] else ""

    def names(self, parameters, *more):
        names = [it["name"] for it in parameters] + list(more)
        return f"<{', '.join(names)}>" if names else ""

    def generics(self, levels, extra=None):
        """The parameter list and the `where` clause of several levels of generics together."""
        lifetimes, others, clauses = [], [], []
        for generics in levels:
            for parameter in generics["params"]:
                name, (kind, inner) = parameter["name"], split(parameter["kind"])
                if kind == "lifetime":
                    lifetimes += [name] * (name != "'_")
                elif kind == "const":
                    others.append(f"const {name}: {self.type(inner['type'])}")
                elif not inner["is_synthetic"]:
                    others.append(f"{name}: {self.bounds(inner['bounds'], self.more_bounds)}")
            for clause in (it["bound_predicate"] for it in generics["where_predicates"]):
                clauses.append(f"{self.type(clause['type'])}: {self.bounds(clause['bounds'])}")
        declared = [it.removesuffix(": ") for it in [*lifetimes, *others, extra] if it]
        where = f"where {', '.join(clauses)}" if clauses else ""
        return (f"<{', '.join(declared)}>" if declared else ""), where

    def signature(self, name, function, outer=(), extra=None, is_free=False):
        """A function's head. A free one has `this` for `self`, and names the lifetime of that."""
        inputs, output = [], self.output(function["sig"])
        levels = [*outer, function["generics"]]
        for argument, kind in function["sig"]["inputs"]:
            borrowed = kind.get("borrowed_ref", {"lifetime": True})
            if is_free and argument == "self" and not borrowed["lifetime"]:
                kind = {"borrowed_ref": {**borrowed, "lifetime": "'this"}}
                output = output.replace("'_", "'this").replace("& ", "&'this ")
                own = {"name": "'this", "kind": {"lifetime": {}}}
                levels.append({"params": [own], "where_predicates": []})
            inputs.append(f"{self.argument(argument) if is_free else argument}: {self.type(kind)}")
        generics, where = self.generics(levels, extra)
        keyword = "async fn" if function["header"]["is_async"] else "fn"
        return f"{keyword} {name}{generics}({', '.join(inputs)}){output} {where}"
