"""A headless Chromium, for the console's tests and its screenshot."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

FLAGS = [
    "--headless=new",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    # The browser itself asks nothing of any other host.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def why_not() -> str | None:
    missing = [name for name in ("chromium", "chromedriver") if not shutil.which(name)]
    return f"{missing[0]} is not installed (Debian's chromium and chromium-driver)" if missing else None


@contextmanager
def chromium() -> Iterator[WebDriver]:
    """Both programs are named, so that Selenium downloads neither. Its logs are "browser" and "performance"."""
    if reason := why_not():
        raise RuntimeError(reason)
    options = Options()
    options.binary_location = str(shutil.which("chromium"))
    # Chromium does not start as root with its sandbox.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with WebDriver(options, Service(shutil.which("chromedriver"))) as driver:
        yield driver


def set_screen(driver: WebDriver, width: int, height: int, scheme: str = "light", scale: float = 1) -> None:
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
