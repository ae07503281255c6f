"""The file tools' own guard tests, unchanged, with a plugin making every file call."""

import functools

import pytest
from confinement import test_grants, test_host_paths, test_limits, test_replaced_paths
from files import conftest, test_view, test_write
from support.wasi_box import WasiBox

REUSED = {
    test_view: [name for name in vars(test_view) if name.startswith("test_")],
    test_write: [
        "test_write_create_and_make_directory",
        "test_modes_stay_and_no_temporary_file_remains",
        "test_links_stay_links",
        "test_move",
        "test_move_to_another_file_system",
        "test_git_is_read_only_by_any_route",
        "test_a_missing_git_cannot_be_made",
        "test_the_tools_can_do_what_a_script_can_and_no_more",
    ],
    test_grants: [
        "test_a_mount_can_be_read_and_only_if_granted_written",
        "test_a_whole_workspace_can_be_read_only",
        "test_a_read_only_path_cannot_be_changed_or_moved_away",
        "test_git_is_read_only_unless_granted",
    ],
    test_host_paths: [
        "test_the_file_tools_take_the_hosts_path_for_the_workspace",
        "test_the_hosts_path_grants_no_more",
        "test_a_link_of_the_hosts_to_the_workspace_is_taken_or_refused",
        "test_the_same_holds_for_the_venv_and_mounts_shown_elsewhere",
        "test_a_mount_beneath_the_hosts_path_leaves_the_rest_to_the_workspace",
    ],
    test_limits: ["test_the_disk_limit_ends_runs_and_refuses_writes"],
    test_replaced_paths: [
        "test_a_replaced_path_is_protected_before_the_next_run",
        "test_an_outside_mount_outlasts_its_mount_point",
        "test_a_workspace_file_mounted_elsewhere_follows_saves_but_no_link",
        "test_the_file_tools_follow_a_replaced_git_in_each_tier",
    ],
}
globals().update({name: getattr(file, name) for file, names in REUSED.items() for name in names})
canary, data = conftest.canary, test_grants.data


@pytest.fixture
def make_host(make_host):
    def make(*traits):
        host = make_host(*traits)
        host.open = functools.partial(WasiBox, host)
        return host

    return make


@pytest.fixture
def box(each_tier):
    return each_tier.open()
