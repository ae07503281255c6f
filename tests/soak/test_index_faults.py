"""An index stalls or hangs up partway through a page or a file."""

import pytest
from soak.size import SIZE
from support import venvs


def partial(content, length, content_type, stalls):
    """A route that sends the first `length` bytes of what it promises."""

    def answer(handler):
        headers = {"Content_Length": len(content), "Content_Type": content_type}
        handler.reply(200, content[:length], **headers)
        handler.close_connection = True
        if stalls:
            handler.server.closing.wait()

    return answer


@pytest.mark.parametrize("installer", ["uv", "pip"])
@pytest.mark.parametrize("fault, cause", [("stall", "stalled"), ("hang-up", "cut its answer off")])
def test_an_install_fails_clearly_and_works_later(host, index, chance, installer, fault, cause):
    host.env["PIP_TIMEOUT"] = "0.5" if fault == "stall" else "30"
    box = host.open(installer=installer)
    installed = {}
    # The installers retry with pauses, so each fault takes seconds.
    for number in range(max(SIZE.faults // 8, 1)):
        name = f"package{number}"
        file = index.add(name, files={f"{name}.py": f"DATA = {chance.randbytes(50_000)!r}"})
        page = (f"/simple/{name}/", f'<a href="{file}">{file}</a>'.encode(), "text/html")
        path, content, kind = page if number % 2 else (file, index.routes[file], "application/zip")
        healthy = index.routes[path]
        index.routes[path] = partial(
            content, chance.randrange(len(content)), kind, fault == "stall"
        )

        assert cause in venvs.refused("install-failed", venvs.add, box, name)
        assert venvs.listed(box) == installed

        index.routes[path] = healthy
        installed |= venvs.add(box, name)
        assert box.output(f"import {name}; print(len({name}.DATA))") == "50000"
