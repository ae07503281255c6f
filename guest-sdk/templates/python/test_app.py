"""Runs the built agent in a real sandbox."""

import subprocess
import tempfile
import unittest
from pathlib import Path

AGENT = Path(__file__).with_name("agent.wasm")


class AgentTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.workspace = Path(folder.name)

    def run_agent(self, task):
        command = ["runyard", "run", AGENT, task, "--workspace", self.workspace, "--deny", "model"]
        return subprocess.run(command, capture_output=True, text=True)

    def test_it_formats_a_file(self):
        (self.workspace / "a.py").write_text("x=1\n")
        ran = self.run_agent("a.py")
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.assertEqual((self.workspace / "a.py").read_text(), "x = 1\n")

    def test_a_missing_file_is_a_failure(self):
        ran = self.run_agent("missing.py")
        self.assertEqual(ran.returncode, 1)
        self.assertIn("no such file", ran.stderr)
