"""Calls the built plugin."""

import json
import subprocess
import unittest
from pathlib import Path

PLUGIN = Path(__file__).with_name("words.wasm")


def call(function, **arguments):
    command = ["runyard", "plugin", "call", PLUGIN, function, json.dumps(arguments)]
    return subprocess.run(command, capture_output=True, text=True)


class WordsTest(unittest.TestCase):
    def test_it_counts_words(self):
        ran = call("count", text="one two  three")
        self.assertEqual(ran.stdout, "3\n", ran.stderr)

    def test_a_binary_document_is_a_failure(self):
        ran = call("summarise", document="/w==")
        self.assertEqual(ran.returncode, 1)
        self.assertIn("not UTF-8", ran.stderr)
