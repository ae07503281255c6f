"""langchain-tests' own suite for sandbox backends, in both tiers."""

import pytest
from langchain_tests.integration_tests import SandboxIntegrationTests
from runyard.deepagents import RunyardSandbox

# `test_deepagents.py` tests what 0.7 does in their place.
EXPECT_DEEPAGENTS_06 = {
    "test_write_existing_file_fails",
    "test_glob",
    "test_glob_basic_pattern",
    "test_glob_hidden_files_explicitly",
    "test_glob_with_character_class",
    "test_glob_with_question_mark",
    "test_glob_with_directories",
}


class TestStandard(SandboxIntegrationTests):
    @pytest.fixture(scope="class", params=["namespaces", "landlock"])
    @classmethod
    def sandbox(cls, request, base):
        with RunyardSandbox(isolation=request.param, home=base / "python") as backend:
            cls.root = f"{backend.sandbox.info.workdir}/suite"
            yield backend

    @property
    def sandbox_root_dir(self):
        return self.root

    @pytest.fixture(autouse=True)
    def sandbox_test_root(self, request, sandbox):
        if request.node.originalname in EXPECT_DEEPAGENTS_06:
            reason = "it expects deepagents 0.6, and 0.7's own BaseSandbox fails it"
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        return self.sandbox_path(request.node.originalname)
