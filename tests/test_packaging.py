import shutil
import subprocess
import sys
import zipfile

PACKAGES = ("core", "audit_app", "sample_data")


def test_the_wheel_holds_every_file_of_the_packages(pytestconfig, tmp_path):
    source = tmp_path / "source"
    for package in PACKAGES:
        shutil.copytree(
            pytestconfig.rootpath / package,
            source / package,
            ignore=shutil.ignore_patterns("__pycache__", ".DS_Store"),
        )
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(pytestconfig.rootpath / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        assert wanted - set(wheel.namelist()) == set()
