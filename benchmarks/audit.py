"""How the audit's time grows with a document's length, without --run: python benchmarks/audit.py"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from samplerspec.audit.review import audit

PROSE = r"With step 0.1 the variance is 1/(1 − 0.1/2) ≈ 1.053, and $\sqrt{2 \times 0.1} = 0.447$. "
CODE = "x = sum(range(10))\nprint(x)"
SECTIONS = {
    ".md": f"{PROSE * 3}\n\n```python\n{CODE}\n```\n\n```text\n45\n```\n\n",
    ".rst": f"{PROSE * 3}\n\n.. code-block:: python\n\n   print(45)\n\n",
    ".tex": f"{PROSE * 3}\n\n\\begin{{minted}}{{python}}\n{CODE}\n\\end{{minted}}\n\n",
    ".html": f"<p>{PROSE * 3}</p>\n<pre><code>{CODE}</code></pre>\n",
    ".txt": f"{PROSE * 3}\n\n{CODE}\n# 45\n\n",
}
CHAPTER = 150  # sections, about 50 kB


def seconds(path: Path, text: str) -> float:
    path.write_text(text, encoding="utf-8")
    started = process_time()
    audit(path)
    return process_time() - started


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for suffix, section in SECTIONS.items():
            path = Path(folder, f"chapter{suffix}")
            _, one, ten = (seconds(path, section * n) for n in (1, CHAPTER, 10 * CHAPTER))
            print(
                f"{suffix:6} {one:5.2f} s of CPU; ten times the length: {ten / one:4.1f} times that"
            )
