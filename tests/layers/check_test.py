"""The layer check must be able to fail."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "scripts" / "check_layers.py"


def passes(name: str, line: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.parent.mkdir(parents=True)
        path.write_text(line + "\n")
        return subprocess.run([sys.executable, CHECK, folder], capture_output=True, check=False).returncode == 0


class LayerCheck(unittest.TestCase):
    def test_includes_run_one_way(self) -> None:
        self.assertTrue(passes("specializer/optimizer/a.cpp", '#include "specializer/ir/graph.hpp"'))
        self.assertFalse(passes("specializer/ir/a.cpp", '#include "specializer/optimizer/term.hpp"'))
        self.assertFalse(passes("specializer/service/a.cpp", '#include "specializer/inspect/hooks.hpp"'))

    def test_kernels_reach_no_private_header(self) -> None:
        self.assertFalse(passes("kernels/pixel/a.cpp", '#include "specializer/ir/graph.hpp"'))

    def test_neutral_folders_name_no_processor(self) -> None:
        for line in ("target.has(Feature::fma)", "// as on AVX2", "// one pshufb"):
            self.assertFalse(passes("specializer/vector/a.cpp", line), line)
            self.assertTrue(passes("specializer/targets/x86/a.cpp", line), line)


if __name__ == "__main__":
    unittest.main()
