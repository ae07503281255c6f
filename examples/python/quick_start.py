"""A tour of `Sandbox`: files, runs, a background process, the interpreter and snapshots."""

from runyard import Sandbox

with Sandbox() as box:
    box.files.write("answer.py", "print(6 * 7)")
    print(box.run("answer.py").stdout, end="")

    before = box.snapshots.take()
    box.files.replace("answer.py", "6 * 7", "1 / 0")
    print(box.run("answer.py").stderr.splitlines()[-1])
    box.snapshots.restore(before)

    with box.spawn(shell="for n in 1 2 3; do echo $n; sleep 0.1; done") as process:
        for output in process:
            print(output.stdout, end="")

    box.interpreter.run("total = sum(range(10))")
    print(box.interpreter.run("total * 2").value)

    print(box.run_agent("runner", "answer.py"))
