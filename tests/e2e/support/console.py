"""Uses the console as a person would: by the words on the page."""

import json
import re
import time

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from support.program import TIMEOUT

SHOWN = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
CONTROLS = "a, button, summary"


class Console:
    def __init__(self, driver, refusals):
        """`refusals` are the failures of requests that the test provokes, which a browser logs."""
        self.driver = driver
        self.refusals = refusals
        self.origin = None

    def open(self, server, route):
        self.origin = server.url.rstrip("/")
        self.driver.get(f"{self.origin}/#/{route}")

    def take_logs(self):
        """The origins that were asked for anything, and what else the browser has logged."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        asked = [each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"]
        logged = [entry["message"] for entry in self.driver.get_log("browser")]
        causes = [message.partition("Failed to load resource:")[2] for message in logged]
        errors = [
            text for text, cause in zip(logged, causes, strict=True) if not any(r in cause for r in self.refusals)
        ]
        return {"/".join(url.split("/")[:3]) for url in asked}, errors

    def script(self, text, *args):
        return self.driver.execute_script(text, *args)

    def until(self, read, wanted=bool):
        """Waits until what `read` gives equals `wanted`, or satisfies it."""
        deadline = time.monotonic() + TIMEOUT
        while not (wanted(found := read()) if callable(wanted) else (found := read()) == wanted):
            assert time.monotonic() < deadline, f"the page has {found!r}, not {wanted!r}:\n{self.texts('body')[0]}"
            time.sleep(0.1)
        return found

    def texts(self, selector):
        return self.script(f"return {SHOWN}.map((each) => each.innerText ?? each.textContent)", selector)

    def shows(self, selector, wanted):
        """Waits for a text within what matches, or for the list of all its texts."""
        test = (lambda texts: wanted in "\n".join(texts)) if isinstance(wanted, str) else wanted
        self.until(lambda: self.texts(selector), test)

    def rows(self):
        return [row.split("\t") for row in self.texts(".results tbody tr")]

    def find(self, selector, text=""):
        found = f"return {SHOWN}.find((each) => each.innerText.includes(arguments[1]))"
        return self.until(lambda: self.script(found, selector, text))

    def press(self, label, selector=CONTROLS):
        self.find(selector, label).click()

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, label):
        self.find(CONTROLS, label)
        for _ in range(40):
            focused = self.driver.switch_to.active_element
            if focused.tag_name != "body" and focused.text == label:
                return
            self.keys(Keys.TAB)
        raise AssertionError(f"the Tab key does not reach {label}")

    def write(self, selector, text):
        """Replaces a field's text. It is pasted, since the driver cannot type every character."""
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})

    def choose(self, option):
        self.driver.find_element(By.XPATH, f"//option[.='{option}']").click()

    def chart(self):
        """Each line's points, as (x, y) with y upwards."""
        paths = self.script("return [...document.querySelectorAll('.line')].map((each) => each.getAttribute('d'))")
        return [[(float(x), -float(y)) for x, y in re.findall(r"([\d.]+) ([\d.]+)", path)] for path in paths]
