"""What is shipped."""

import subprocess
import sys
import zipfile

from tests.support.cli import ROOT


def test_wheel_holds_every_source_and_data_file_and_nothing_else(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    present = {
        path.relative_to(ROOT).as_posix()
        for package in ("adapters", "bot", "memory")
        for path in (ROOT / package).rglob("[!.]*.*")
        if path.suffix != ".pyc"
    }
    assert "bot/cli/demo/fictional_team.jsonl" in shipped
    assert shipped == present
