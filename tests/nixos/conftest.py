"""An imitation of NixOS: a bubblewrap root with no `/usr/lib`, real nix, and a stand-in nixpkgs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.host import require

PYTHON = Path("/usr/bin/python3").resolve()
LIBRARY = Path("/usr/lib", PYTHON.name)
SYSTEM, ETC, LIBRARIES, NIX, PREFIX = (
    Path("/nix/store", f"{digit * 32}-{name}")
    for digit, name in zip("12345", ["system", "etc", "libraries", "nix", "python3"], strict=True)
)
CHANNEL = "/nix/var/nix/profiles/per-user/root/channels/nixos"
PROGRAMS = ["bash", "cat", "cp", "env", "mkdir", "rm"]


def needed_by(*programs):
    """The shared libraries that programs load, the loader among them."""
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    return {Path(path) for path in re.findall(r"(/\S+) \(0x", listing)}


class NixOS:
    """The imitation's files. Paths are those seen inside it."""

    def __init__(self, root, shared):
        self.root, self.shared = root, shared
        self._add_programs()
        self._add_nix()
        self.write("/etc/NIXOS", "")
        self.write("/etc/passwd", "root:x:0:0::/tmp:/bin/sh\n")
        self.write(ETC / "ssl/certs/ca-certificates.crt", "certificates")
        self.link("/etc/static", ETC)
        self.link("/etc/ssl/certs/ca-certificates.crt", "/etc/static/ssl/certs/ca-certificates.crt")
        self.link("/run/current-system", SYSTEM)
        self.link("/bin/sh", SYSTEM / "sw/bin/bash")
        self.link("/usr/bin/env", SYSTEM / "sw/bin/env")
        self.at("/tmp").mkdir()

    def _add_programs(self):
        programs = [shutil.which(name) for name in PROGRAMS]
        for program in programs:
            self.copy(program, SYSTEM / "sw/bin")
        self.copy(PYTHON, PREFIX / "bin")
        self.link(SYSTEM / "sw/bin/python3", PREFIX / "bin" / PYTHON.name)
        libraries = needed_by(*programs, PYTHON, *LIBRARY.glob("lib-dynload/_ctypes.*"))
        [self.loader] = {path for path in libraries if path.name.startswith("ld-")}
        [unwinder] = {path for path in needed_by(shutil.which("nix")) if "libgcc_s" in path.name}
        for library in [*libraries, unwinder]:
            self.copy(library, LIBRARIES)
        # This machine's programs have no store paths built in. A link and a cache stand for those.
        self.link(self.loader, LIBRARIES / self.loader.name)
        self.at("/etc").mkdir()
        subprocess.run(["ldconfig", "-r", self.root, LIBRARIES], check=True, capture_output=True)

    def _add_nix(self):
        nix = shutil.which("nix")
        for path in [nix, *needed_by(nix)]:
            self.copy(path, NIX)
        for name in ["nix-shell", "nix-store", "build-remote"]:
            start = f'LD_LIBRARY_PATH={NIX} exec -a {name} {NIX}/nix "$@"'
            self.write(SYSTEM / "sw/bin" / name, f"#!/bin/sh\necho {name} >>/calls\n{start}\n")
        settings = ["build-users-group =", "sandbox = false", "substituters ="]
        settings.append(f"build-hook = {SYSTEM}/sw/bin/build-remote")
        self.write("/etc/nix/nix.conf", "\n".join(settings))
        self.write(f"{CHANNEL}/default.nix", Path(__file__).with_name("nixpkgs.nix").read_text())
        self.copy(self.at(NIX / "libstdc++.so.6"), "/packages/gcc/lib")
        self.copy(self.loader, "/packages/glibc/lib")
        self.copy(shutil.which("bash"), "/packages/bashInteractive/bin")
        self.copy(self.at(NIX / "libsodium.so.23"), "/packages/greeter/lib")
        self.write("/packages/greeter/bin/greet", "#!/usr/bin/env bash\necho hello\n")

    def at(self, path):
        """Where the tests see a path of the imitation."""
        return self.root / Path(path).relative_to("/")

    def _new(self, path):
        self.at(path).parent.mkdir(parents=True, exist_ok=True)
        self.at(path).unlink(missing_ok=True)
        return self.at(path)

    def copy(self, source, folder):
        shutil.copy(source, self._new(Path(folder, Path(source).name)))

    def link(self, path, target):
        self._new(path).symlink_to(target)

    def write(self, path, text):
        self._new(path).write_text(text)
        self.at(path).chmod(0o755)

    @property
    def evaluations(self):
        return self.at("/calls").read_text().split().count("nix-shell")

    @property
    def env(self):
        return {"PATH": "/run/current-system/sw/bin", "HOME": "/tmp"}

    @property
    def enter(self):
        """The start of a command line that runs in the imitation."""
        return [
            *(
                shutil.which("bwrap"),
                "--bind",
                self.root,
                "/",
                "--dev",
                "/dev",
                "--bind",
                "/proc",
                "/proc",
            ),
            *(
                "--ro-bind",
                LIBRARY,
                PREFIX / "lib" / PYTHON.name,
                "--bind",
                self.shared,
                self.shared,
            ),
        ]

    def run(self, *command):
        return subprocess.run([*self.enter, *command], env=self.env, capture_output=True, text=True)

    def adopt(self, host):
        """Moves a host into the imitation, with a cache of its own."""
        outside = host.command

        def command(*args):
            whole = outside(*args)
            return [*whole[: -len(args)], *self.enter, *whole[-len(args) :]]

        host.command = command
        host.env = {**self.env, "RUNYARD_HOME": str(host.folder / "home")}
        return host


@pytest.fixture
def nixos(tmp_path, base):
    require(shutil.which("nix") and shutil.which("bwrap"), "needs nix-bin and bubblewrap")
    require(os.geteuid() == 0, "only root can imitate this machine")
    return NixOS(tmp_path / "root", base)
