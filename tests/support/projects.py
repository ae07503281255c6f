"""Projects from `runyard new`, and the commands in their READMEs."""

import os
import re
import subprocess
from pathlib import Path

from support.host import BUILD


class Project:
    """`commands` has the README's shell blocks, in order."""

    def __init__(self, host, programs, lang, *flags):
        self.folder = host.folder / "my project"
        host.cli("new", self.folder, "--lang", lang, *flags, check=True)
        self.env = {name: value for name, value in host.env.items() if name != "CARGO_TARGET_DIR"}
        self.env["PATH"] = f"{Path(programs('runyard')).parent}{os.pathsep}{self.env['PATH']}"
        # Cargo keeps the built dependencies here, so that a later run is quick.
        self.env["CARGO_BUILD_BUILD_DIR"] = str(BUILD.parent / "templates")
        self.commands = self.blocks("sh")
        if lang == "rust":
            # As the README says. Without rustup, the build tells whether the target is there.
            self.shell("rustup target add wasm32-wasip2 || true")

    def blocks(self, language):
        readme = (self.folder / "README.md").read_text()
        return re.findall(rf"```{language}\n(.*?)\n```", readme, re.S)

    def shell(self, script):
        options = {"cwd": self.folder, "env": self.env, "capture_output": True, "text": True}
        ran = subprocess.run(["bash", "-ec", script], **options)
        assert ran.returncode == 0, f"{script}\n{ran.stdout}{ran.stderr}"
        return ran.stdout

    def insert(self, name, before, text):
        """Puts `text` above a file's first line that holds `before`, and returns its number."""
        lines = (self.folder / name).read_text().splitlines()
        index = next(index for index, line in enumerate(lines) if before in line)
        (self.folder / name).write_text("\n".join([*lines[:index], text, *lines[index:], ""]))
        return index + 1
