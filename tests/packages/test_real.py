"""The scientific stack and a C extension, from the real index and with the defaults."""

import pytest
from support.venvs import add

STACK = ["numpy", "pandas", "matplotlib", "scikit-learn"]

EXTENSION = {
    "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\n',
    "setup.py": """\
from setuptools import Extension, setup
setup(name="answer", version="1.0", ext_modules=[Extension("answer", ["answer.c"])])
""",
    "answer.c": """\
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "answer"};
PyMODINIT_FUNC PyInit_answer(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "VALUE", 42);
    return module;
}
""",
}

ANALYSIS = """
import answer, numpy, pandas
from sklearn.linear_model import LinearRegression

table = pandas.DataFrame({"x": numpy.arange(10.0)})
table["y"] = table.x * answer.VALUE
table.plot(x="x", y="y").figure.savefig("line.png")
print(round(LinearRegression().fit(table[["x"]], table.y).coef_[0]))
"""


@pytest.mark.slow
def test_the_scientific_stack_and_a_c_extension(make_host, real_index):
    # One tier installs plainly and the other through a base, so that both ways meet real wheels.
    for host, packages in ((make_host(), []), (make_host("no_userns"), STACK)):
        (host.workspace / "answer-src").mkdir()
        for name, text in EXTENSION.items():
            (host.workspace / "answer-src" / name).write_text(text)
        box = host.open(packages=packages)
        assert box.info.isolation == host.tier
        assert ("pandas" in add(box, *STACK)) == (not packages)
        assert add(box, "./answer-src") == {"answer": "1.0"}
        outcome = box.python(ANALYSIS)
        assert (outcome.stdout, outcome.stderr) == ("42\n", "")
        assert (host.workspace / "line.png").read_bytes().startswith(b"\x89PNG")
