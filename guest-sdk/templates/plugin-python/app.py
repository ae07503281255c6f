"""Implements the world in `wit/words.wit`."""

# The build generates these two modules. A component holds only what is imported at a file's top.
import wit_world
from componentize_py_types import Err


class WitWorld(wit_world.WitWorld):
    def count(self, text: str) -> int:
        return len(text.split())

    def summarise(self, document: bytes) -> wit_world.Summary:
        try:
            text = document.decode()
        except UnicodeDecodeError:
            raise Err("the document is not UTF-8") from None
        longest = max(text.split(), key=len, default=None)
        return wit_world.Summary(self.count(text), longest, checksum(document))


def checksum(data: bytes) -> int:
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value
