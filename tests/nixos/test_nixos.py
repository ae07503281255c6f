"""Binary wheels' libraries on NixOS."""

from pathlib import Path

import pytest
from support.box import OpenError

LOAD = "import ctypes; ctypes.CDLL({!r})"
CPP = LOAD.format("libstdc++.so.6")


def test_wheels_find_their_libraries(nixos, each_tier):
    assert "cannot open shared object file" in nixos.run("python3", "-c", CPP).stderr
    box = nixos.adopt(each_tier).open()
    assert box.info.isolation == each_tier.tier, box.info.notices
    box.output(CPP)
    assert "cannot open shared object file" in box.python(CPP, env=[["LD_LIBRARY_PATH", ""]]).stderr
    assert box.shell("/usr/bin/env cat $SSL_CERT_FILE").stdout == "certificates"
    assert box.shell("mkdir /nix/store/new").exit_code != 0
    assert box.shell("cat /nix/var/nix/db/schema").exit_code != 0
    assert nixos.run("cat", "/nix/var/nix/db/schema").returncode == 0


def test_the_loader_is_the_one_of_nixpkgs(nixos, host):
    same = f"import os; print(os.path.samefile('{nixos.loader}', os.environ['NIX_LD']))"
    assert nixos.adopt(host).open().output(same) == "True"
    assert host.open(isolation="none").output(same) == "False"


def test_a_users_packages_give_programs_and_libraries(nixos, each_tier):
    sodium = LOAD.format("libsodium.so.23")
    plain = nixos.adopt(each_tier).open()
    assert plain.shell("greet").exit_code == 127 and plain.python(sodium).exit_code == 1
    box = each_tier.open(nix_packages=["tools.greeter"])
    assert box.shell("greet").stdout == "hello\n"
    box.output(sodium)


@pytest.mark.parametrize("name", ["absent", '${throw "evaluated"}"; $(mkdir /ran)'])
def test_a_package_name_stays_text(nixos, host, name):
    with pytest.raises(OpenError) as refusal:
        nixos.adopt(host).open(nix_packages=[name])
    assert f"nixpkgs has no package {name}" in str(refusal.value).replace("\\", "")
    assert not nixos.at("/ran").exists()


def test_the_workspace_has_no_say_in_the_expression(nixos, host):
    untouched = host.folder / "untouched"
    untouched.mkdir()
    for name in ["default.nix", "shell.nix"]:
        for folder in host.workspace, untouched:
            (folder / name).write_text('throw "planted"')
    nixos.adopt(host).env["NIX_PATH"] = f"nixpkgs={host.workspace}"
    host.open().output(CPP)
    host.env["NIX_PATH"] = f"nixpkgs={untouched}"
    with pytest.raises(OpenError, match="planted"):
        host.open(workspace=host.folder / "elsewhere")


def test_one_evaluation_lasts_until_its_paths_or_the_system_change(nixos, host):
    libraries = nixos.adopt(host).open().shell("printf %s $LD_LIBRARY_PATH").stdout
    host.close()
    delete = ("nix-store", "--delete", Path(libraries).parent)
    assert "still alive" in nixos.run(*delete).stderr
    host.open().output(CPP)
    host.close()
    assert nixos.evaluations == 1

    for root in host.folder.glob("home/cache/nix-1/*/root*"):
        root.unlink()
    assert nixos.run(*delete).returncode == 0
    host.open().output(CPP)
    assert nixos.evaluations == 2

    nixos.link("/run/next-system", nixos.at("/run/current-system").readlink())
    nixos.link("/run/current-system", "/run/next-system")
    nixos.write("/etc/nix/nix.conf", "broken")
    host.open().output(CPP)
    assert nixos.evaluations == 3
