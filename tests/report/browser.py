"""The system's Chromium, headless."""

import json

from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.support.tools import need


class Browser:
    # No other name resolves, so the browser's own services stay quiet too.
    resolver_rules = "MAP * ~NOTFOUND"

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = need("chromium")
        # Chromium's sandbox does not start as root.
        for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "disable-gpu"):
            options.add_argument(f"--{flag}")
        options.add_argument(f"--host-resolver-rules={self.resolver_rules}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(need("chromedriver")))
        self.run, self.devtools = self.driver.execute_script, self.driver.execute_cdp_cmd

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def open(self, path, view="", **screen):
        return self.visit(f"{path.as_uri()}#/{view}", **screen)

    def visit(self, address, *, width=1280, height=800, scheme="light"):
        self.driver.get("about:blank")
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", metrics)
        self.devtools("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.requests(), self.complaints()
        self.driver.get(address)
        return self

    def go(self, view):
        self.run("location.hash = arguments[0]", f"#/{view}")
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    def settle(self):
        """Lets the events that are queued, such as `hashchange` and `toggle`, be handled."""
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def unfold(self):
        self.run("document.querySelectorAll('details').forEach((one) => one.open = true)")
        self.settle()

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        self.settle()

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()
        self.settle()

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)", selector)

    @property
    def focused(self):
        return self.run("const one = document.activeElement; return one.id || one.textContent")

    def requests(self):
        """The addresses asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [one["params"]["request"]["url"] for one in events if one["method"] == "Network.requestWillBeSent"]

    def complaints(self):
        """Script errors and breaches of the policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
