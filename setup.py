"""The package for pip, with its messages built in. colcon builds from CMakeLists.txt instead."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
STANDALONE = ROOT / "standalone"


class BuildWithBundle(build_py):
    """See aol_ros/common/bundle.py."""

    def run(self) -> None:
        super().run()
        bundle = Path(self.build_lib, "aol_ros", "bundled").resolve()
        shutil.rmtree(bundle, ignore_errors=True)
        for source in (ROOT, *STANDALONE.glob("*_msgs")):
            with TemporaryDirectory() as build:
                self._cmake(source, build, bundle)
        shutil.copytree(STANDALONE / "python", bundle / "python", dirs_exist_ok=True)
        shutil.rmtree(bundle / "include")

    def _cmake(self, source: Path, build: str, prefix: Path) -> None:
        site_packages = Path(str(distribution("ros-ament-cmake").locate_file("")))
        wheels = str(site_packages.parents[2])
        options = {
            "BUILD_TESTING": "OFF",
            "CMAKE_INSTALL_PREFIX": prefix,
            "CMAKE_INSTALL_RPATH": "$ORIGIN",
            "CMAKE_PROJECT_INCLUDE": STANDALONE / "drop_missing_includes.cmake",
            "Python3_EXECUTABLE": sys.executable,
            "PYTHON_INSTALL_DIR": "python",
            "WITH_PYTHON_SOURCE": "OFF",
        }
        env = {**os.environ, "AMENT_PREFIX_PATH": wheels, "CMAKE_PREFIX_PATH": wheels}
        env["MAKEFLAGS"] = f"-j{os.cpu_count()}"
        configure = ["-S", source, "-B", build, *(f"-D{k}={v}" for k, v in options.items())]
        for arguments in (configure, ["--build", build], ["--install", build, "--strip"]):
            subprocess.run(["cmake", *map(str, arguments)], check=True, env=env)


class Compiled(Distribution):
    def has_ext_modules(self) -> bool:
        return True


manifest = ElementTree.parse(ROOT / "package.xml")
setup(
    **{key: manifest.findtext(key) for key in ("name", "version", "description", "license")},
    cmdclass={"build_py": BuildWithBundle},
    distclass=Compiled,
)
