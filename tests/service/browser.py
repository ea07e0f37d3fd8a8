"""A real browser, and the inspector as a user sees it there."""

import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from tests.service.waiting import wait_for


def chromium(*arguments):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = (
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    )
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--window-size=1280,900",
        *quiet,
        *arguments,
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # With the driver's path given, Selenium neither downloads one nor reports its use.
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


class Page:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        return [each.get_property("textContent") for each in self.all(selector)]

    def after(self, action, *arguments):
        """Does what leads to another view, and waits until that is whole."""
        before = self.all("main > div")
        action(*arguments)
        wait_for(lambda: self.all("main > div") not in ([], before) and not self.all("[aria-busy]"), 60)

    def within(self, action):
        """Does what changes a part of the view, and waits until that is whole."""
        action()
        wait_for(lambda: not self.all("[aria-busy]"), 60)

    def js(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def point_at(self, element):
        ActionChains(self.driver, duration=0).scroll_to_element(element).move_to_element(element).perform()

    def open(self, client, view=""):
        self.driver.get("about:blank")
        self.after(self.driver.get, f"{client.base_url}/#/{view}")

    def type(self, name, text):
        self.after(self.one(f"[name={name}]").send_keys, text + Keys.ENTER)

    def press(self, text):
        """Reaches the link or button with this text by Tab alone, and presses Enter."""
        self.js("document.querySelector('main').focus()")
        for _ in range(300):
            ActionChains(self.driver).send_keys(Keys.TAB).perform()
            if self.js("document.activeElement.textContent").startswith(text):
                return ActionChains(self.driver).send_keys(Keys.ENTER).perform()
        raise AssertionError(f"Tab never reaches {text}")

    def fits(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        fits = self.js("document.documentElement.scrollWidth <= innerWidth")
        self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        return fits

    def choose(self, name, option):
        self.after(Select(self.one(f"[name={name}]")).select_by_visible_text, option)
