"""Rebuild the example reports and the README's picture: python reports/rebuild.py

The picture needs Chromium on the PATH, and the `test` extra.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]


def rebuild():
    os.chdir(ROOT)  # Each page shows its own command, so the paths must be relative.
    for name in ("airline", "co2", "nile", "sunspots"):
        subprocess.run(
            [sys.executable, "-m", "autokernel", "report", "--example", name, "-o", f"reports/{name}.html"],
            check=True,
        )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 940, "height": 900}, device_scale_factor=1.5)
        page.goto((ROOT / "reports/airline.html").as_uri())
        box = page.locator("#summary").bounding_box()
        page.screenshot(
            path="docs/report.png",
            clip={"x": 0, "y": 0, "width": 940, "height": box["y"] + box["height"] + 20},
        )


if __name__ == "__main__":
    rebuild()
