"""Real headless Chromium on the console of one server."""

from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from harness import until
from harness.chromium import LAPTOP, resize

PHONE = (390, 800)
# What a document may hold. If any of it becomes markup, `check` notices.
MARKUP = ('<img id="injected" src=x onerror="window.injected=1"><script>window.injected=1</script>'
          '</td></mark><b id="injected">&amp;"\'')


class Console:
    """Each look-up waits for its element, and tries again if the page has changed under it."""

    def __init__(self, driver, server, downloads, login=None):
        self.driver, self.server, self.downloads, self.login = driver, server, downloads, login
        self.client = server.client
        self.resize(*LAPTOP)

    def open(self, place=""):
        """Loads the console afresh at a place such as `explore?index=books`, and logs in."""
        self.driver.get("about:blank")
        self.driver.get(f"{self.server.url}/_console/#/{place}")
        if self.login:
            self.log_in(*self.login)
            self.find("nav")
            self.login = None

    def log_in(self, name, password):
        self.type("[name=user]", name)
        self.type("[name=password]", password + Keys.ENTER)

    def until(self, condition):
        """Returns the first true result."""
        results = []

        def holds():
            try:
                results.append(condition())
            except WebDriverException as error:
                results.append(error.msg)
                return False
            return bool(results[-1])

        try:
            until(holds)
        except Exception as error:
            raise AssertionError(f"{results[-1:]} on a page with:\n{self.text()}") from error
        return results[-1]

    def all(self, css):
        return self.driver.find_elements(By.CSS_SELECTOR, css)

    def find(self, css):
        return self.until(lambda: self.all(css))[0]

    def texts(self, css):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", css)

    def text(self):
        return self.driver.execute_script("return document.body.innerText")

    def sees(self, words):
        self.until(lambda: words in self.text())

    def click(self, css):
        self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, css).click() or True)

    def press(self, name):
        """Clicks the first enabled button or link with this text or label."""
        script = """return [...document.querySelectorAll('button, a, summary')].find(e =>
            !e.disabled && [e.ariaLabel, e.textContent.trim()].includes(arguments[0]))"""
        self.until(lambda: (found := self.driver.execute_script(script, name))
                   and not found.click())

    def type(self, css, keys):
        """Replaces what the field holds."""
        self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, css).send_keys(
            Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, keys) or True)

    def select(self, **values):
        """By the lists' names. Typing would not do: a pause between keys starts a new word."""
        script = """const [name, value] = arguments, [list] = document.getElementsByName(name);
            if (![...list.options].some(option => option.value === value)) return false;
            list.value = value;
            return ["input", "change"].map(type => list.dispatchEvent(new Event(type)))"""
        for name, value in values.items():
            self.until(lambda: self.driver.execute_script(script, name, value))

    def downloaded(self, name):
        file = self.downloads / name
        self.until(lambda: file.exists() and not list(self.downloads.glob("*.crdownload")))
        content = file.read_bytes()
        file.unlink()
        return content

    def resize(self, width, height):
        resize(self.driver, width, height)

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))

    def check(self):
        """No text became markup, no script failed, and the content policy refused nothing."""
        faults = [entry["message"] for entry in self.driver.get_log("browser")
                  if entry["level"] == "SEVERE" and entry["source"] != "network"]
        assert not faults, faults
        assert not self.all("#injected")
        assert not self.driver.execute_script("return window.injected")

    def close(self):
        try:
            self.check()
        finally:
            if self.driver.current_url.startswith("http"):
                self.driver.execute_script("sessionStorage.clear()")
            self.driver.get("about:blank")
            # Only now, since a page saves its text as it is left.
            self.driver.execute_cdp_cmd("Storage.clearDataForOrigin", {
                "origin": self.server.url, "storageTypes": "local_storage"})
