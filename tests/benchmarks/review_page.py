"""`review --web`, from starting the command until the first file can be read in a browser that is already open."""

import atexit

from tests.benchmarks.timing import Trial
from tests.support.passkeys import PasskeyBrowser, Serving

MANY_FILES, FEW_FILES = 500, 5
FUNCTIONS = 20
# Once a frame with the first file's changed lines has been painted.
READABLE = """
const done = arguments[0];
const look = () => (document.querySelector("ins") ? setTimeout(done) : requestAnimationFrame(look));
requestAnimationFrame(look);
"""


def review_page_growth(sandbox):
    browser = PasskeyBrowser()
    atexit.register(browser.driver.quit)
    return Trial(opening(sandbox, browser, MANY_FILES), opening(sandbox, browser, FEW_FILES))


def module(number, factor):
    """Another factor removes 20 of its lines, and adds 20."""
    function = 'def price_{0}_{1}(order):\n    """In cents."""\n    return round(order.total * {2}) + {1}\n\n\n'
    return "".join(function.format(number, place, factor) for place in range(FUNCTIONS))


def changed_repository(sandbox, files):
    paths = [f"src/part_{number // 25}/prices_{number}.py" for number in range(files)]
    before = {path: module(number, "1.19") for number, path in enumerate(paths)}
    repo = sandbox.governed(f"files-{files}", files=before, hooks=False)
    repo.git("switch", "-q", "-c", "rates")
    for number, path in enumerate(paths):
        repo.write(path, module(number, "order.tax_rate"))
    repo.commit("Take the rate from the order")
    repo.git("switch", "-q", "main")
    return repo


def opening(sandbox, browser, files):
    repo = changed_repository(sandbox, files)

    def open_review():
        with Serving(repo, "review", "rates", "--web") as command:
            browser.driver.get(command.address)
            browser.driver.execute_async_script(READABLE)
            assert browser.run("return document.querySelectorAll('.file').length") == files

    return open_review
