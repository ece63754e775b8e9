import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def output(*command, cwd, env=None):
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    shutil.copy(ROOT / ".gitattributes", tmp_path)
    return tmp_path


@pytest.fixture
def service(checkout):
    """Lore's service as Compose resolves it, given the text of `.env`. No Docker engine is needed."""
    for compose in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(compose[0])
            and not subprocess.run([*compose, "version"], capture_output=True).returncode
        ):
            break
    else:
        pytest.skip("Docker Compose is not installed")

    def resolve(settings):
        (checkout / ".env").write_text(settings, encoding="utf-8")
        env = {name: value for name, value in os.environ.items() if not name.startswith("LORE_")}
        config = output(*compose, "config", "--format", "json", cwd=checkout / "deploy", env=env)
        return json.loads(config)["services"]["lore"]

    return resolve


@pytest.mark.parametrize("path", ["instructions.txt", "./our notes/说明.txt", "/etc/lore/instructions.txt"])
def test_the_container_reads_the_instructions_file_that_env_names(service, checkout, path):
    lore = service(f"LORE_INSTRUCTIONS_FILE={path}\r\n")
    inside = lore["environment"]["LORE_INSTRUCTIONS_FILE"]
    [mount] = [volume for volume in lore["volumes"] if volume["target"] == inside]
    assert (Path(mount["source"]), mount["read_only"]) == (checkout / path, True)


def test_the_container_needs_no_instructions_file(service, checkout):
    lore = service("LORE_BUDGET=4000\n")
    assert (lore["environment"]["LORE_BUDGET"], lore["environment"]["LORE_INSTRUCTIONS_FILE"]) == ("4000", "")
    assert all(Path(volume["source"]).exists() for volume in lore["volumes"] if volume["type"] == "bind")
    assert Path(lore["build"]["context"]) == checkout


def test_the_container_mounts_the_library_read_only_and_only_if_one_is_set(service, checkout):
    lore = service("LORE_LIBRARY=./our docs\n")
    [mount] = [one for one in lore["volumes"] if one["target"] == lore["environment"]["LORE_LIBRARY"]]
    assert (Path(mount["source"]), mount["read_only"]) == (checkout / "our docs", True)
    assert service("")["environment"]["LORE_LIBRARY"] == ""


def test_the_start_script_runs_after_a_checkout_with_windows_line_endings(checkout):
    script, lore = checkout / "deploy" / "serve.sh", checkout / "lore"
    env = {"HOME": str(checkout), "PATH": f"{checkout}{os.pathsep}{os.environ['PATH']}"}
    output("git", "init", cwd=checkout, env=env)
    output("git", "add", ".", cwd=checkout, env=env)
    script.unlink()
    output("git", "-c", "core.autocrlf=true", "checkout", "--", "deploy", cwd=checkout, env=env)
    lore.write_text('#!/bin/sh\necho "lore $1"\n')
    lore.chmod(0o755)
    assert output("sh", script, cwd=checkout, env=env) == "lore run\n"
