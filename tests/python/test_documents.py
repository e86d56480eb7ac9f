"""The Python in the README, the manual and examples/ runs."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PEERS = ("PIL", "av", "cv2")
BLOCKS = {
    f"{page.name}-{number}": code
    for page in (ROOT / "README.md", ROOT / "docs" / "python.md")
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_of_the_manual(name: str) -> None:
    for peer in PEERS:
        if re.search(rf"^(import|from) {peer}\b", BLOCKS[name], re.MULTILINE):
            pytest.importorskip(peer)
    exec(compile(BLOCKS[name], name, "exec"), {"__name__": "manual"})


def test_the_example(capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(ROOT / "examples" / "python" / "heat.py"))
    assert capsys.readouterr().out.endswith("the centre is at 25 degrees\n")
