"""What the package promises the program around it: threads, signals, forks and a clean end."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from runyard import Sandbox


@pytest.fixture
def program(python):
    return lambda source: python("-c", textwrap.dedent(source)).splitlines()


@pytest.mark.parametrize("tier", ["namespaces", "landlock"])
def test_32_threads_share_a_sandbox(tier):
    with Sandbox(isolation=tier) as box, ThreadPoolExecutor(32) as threads:
        box.files.write("shared", "".join(f"<{n}>\n" for n in range(32)))

        def work(n):
            # No thread gets past this unless all are in a call at once, without the GIL.
            meet = f"touch {n}.here; until [ $(ls *.here | wc -l) = 32 ]; do sleep 0.2; done"
            assert box.shell(meet).exit_code == 0
            for turn in range(20):
                box.files.write(f"f{n}", f"{n} {turn}")
                assert box.files.read(f"f{n}") == f"{n} {turn}"
            box.files.replace("shared", f"<{n}>", f"[{n}]")
            return box.shell(f"cat f{n}").stdout

        assert list(threads.map(work, range(32))) == [f"{n} 19" for n in range(32)]
        assert box.files.read("shared") == "".join(f"[{n}]\n" for n in range(32))


def test_a_host_with_a_gigabyte_and_many_threads(program):
    printed = program("""
        import resource, threading, time
        from concurrent.futures import ThreadPoolExecutor
        from runyard import Sandbox

        resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, 8 << 30))
        ballast = b"x" * (1 << 30)

        def churn():
            while True:
                bytearray(200_000)
                time.sleep(0.05)

        for _ in range(200):
            threading.Thread(target=churn, daemon=True).start()

        def work(n):
            with Sandbox() as box:
                return sum(int(box.shell(f"echo {n}").stdout) for _ in range(5))

        print(sum(ThreadPoolExecutor(8).map(work, range(16))))
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >= 1 << 20)
    """)
    assert printed == [str(5 * sum(range(16))), "True"]


def test_ctrl_c_ends_the_run_and_keeps_the_sandbox(program):
    printed = program("""
        import os, signal, threading, time
        from runyard import Sandbox

        signal.signal(signal.SIGINT, signal.default_int_handler)
        box = Sandbox()

        def interrupt():
            while not box.files.exists("started"):
                time.sleep(0.01)
            print(box.shell("flock -n held true").exit_code)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        try:
            box.shell("flock held sh -c 'touch started; sleep 600'", timeout=0)
        except KeyboardInterrupt:
            print(box.shell("flock -w 30 held true").exit_code)
    """)
    assert printed == ["1", "0"]


def test_a_forgotten_sandbox_is_closed_with_its_last_part():
    box = Sandbox()
    workspace, files = box.info.workspace, box.files
    del box
    files.write("a", "")
    assert workspace.exists()
    del files
    assert not workspace.exists()


def test_a_closed_sandbox_refuses_calls_and_holds_no_descriptor(program):
    printed = program("""
        import os, time
        from runyard import Sandbox

        def settle(count):
            boxes = [Sandbox() for _ in range(count)]
            for box in boxes * 2:
                box.close()
            time.sleep(0.5)
            return boxes, len(os.listdir("/proc/self/fd"))

        (_, before), (kept, after) = settle(1), settle(20)
        print(after - before)
        try:
            kept[0].files.list()
        except ValueError as error:
            print(error.code)
    """)
    assert printed == ["0", "closed"]


def test_exit_cleans_up_even_with_calls_in_progress(program):
    [workspace] = program("""
        import asyncio, threading, time
        from runyard import AsyncSandbox, Sandbox

        async def forever():
            await (await AsyncSandbox()).shell("sleep 600")

        box = Sandbox()
        threading.Thread(target=box.shell, args=["touch started; sleep 600"], daemon=True).start()
        threading.Thread(target=asyncio.run, args=[forever()], daemon=True).start()
        while not box.files.exists("started"):
            time.sleep(0.01)
        print(box.info.workspace)
    """)
    assert not Path(workspace).exists()


def test_exit_is_clean_straight_after_an_awaited_call(program):
    source = """
        import asyncio, atexit
        atexit.register(lambda: print(asyncio.run(write())))
        from runyard import AsyncSandbox

        async def write():
            async with AsyncSandbox() as box:
                await asyncio.gather(*(box.files.write(str(n), "") for n in range(20)))
                return len(await box.files.list())

        asyncio.run(write())
    """
    assert [program(source) for _ in range(5)] == [["20"]] * 5


def test_a_fork_leaves_the_parents_sandbox_alone_and_opens_its_own(program):
    printed = program("""
        import asyncio, os, sys
        from runyard import AsyncSandbox, Sandbox

        async def own():
            async with AsyncSandbox() as box:
                return (await box.shell("echo awaited")).stdout

        box = Sandbox()
        server = box.spawn(exec="cat")
        if os.fork() == 0:
            try:
                box.shell("true")
            except ValueError as error:
                print(error.code)
            box.close()
            del box, server
            print(Sandbox().shell("echo own").stdout, asyncio.run(own()), sep="", end="")
            sys.exit()
        print(os.wait()[1])
        server.write("alive")
        print(server.read().stdout, box.shell("echo well").stdout, end="")
    """)
    assert printed == ["closed", "own", "awaited", "0", "alive well"]


def test_a_fork_installs_after_its_parent_did(index, program):
    index.add("other")
    printed = program("""
        import multiprocessing
        from runyard import Sandbox

        def install(name):
            with Sandbox() as box:
                return box.packages.add(name, timeout=15)[0].name

        print(install("helper"))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(install, ["other"]))
    """)
    assert printed == ["helper", "other"]
