"""Puts the ibid program into a wheel that is built in the repository, with Go at hand."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so one build serves both of Linux's C libraries.
_PLATFORM_TAGS = {
    "linux_amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux_arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin_amd64": "macosx_12_0_x86_64",
    "darwin_arm64": "macosx_12_0_arm64",
}


class ProgramHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._program = tempfile.TemporaryDirectory()
        root = Path(self.root)
        script = root.parent.parent / "scripts" / "package-program"
        if version == "editable" or not script.exists() or os.name != "posix":
            return
        built = subprocess.run([script, self._program.name], stdout=subprocess.PIPE, text=True, check=True)
        if platform := built.stdout.strip():
            build_data["tag"] = f"py3-none-{_PLATFORM_TAGS[platform]}"
            build_data["pure_python"] = False
            build_data["force_include"][self._program.name] = "ibid_dedup/program"
            build_data["shared_scripts"][str(root / "packaging" / "ibid")] = "ibid"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._program.cleanup()
