"""Runs tasks on Ray, each in its own copy of one prepared sandbox."""

from runyard import Sandbox
from runyard.ray import Pool


def square(box: Sandbox, number: int) -> int:
    box.files.replace("square.py", "N", str(number))
    return int(box.run("square.py").stdout)


with Sandbox() as start:
    start.files.write("square.py", "print(N ** 2)")
    pool = Pool(start, network="none")

for value in pool.map(square, range(4)):
    print(value)
