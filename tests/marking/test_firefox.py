"""The main marking path in Firefox, in a French locale."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.marking.classroom import BLANK, WEEK, cell_of
from tests.marking.hosting import PATIENCE, comment_of, hosting

pytestmark = pytest.mark.long


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    beside_python = Path(sys.executable).parents[1] / "geckodriver" / "bin"
    driver = shutil.which("geckodriver", path=beside_python) or shutil.which("geckodriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox or geckodriver is missing")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.set_preference("intl.accept_languages", "fr-FR")
    options.set_preference("intl.locale.requested", "fr-FR")
    options.set_preference("intl.regional_prefs.use_os_locales", True)
    french = {"LANG": "fr_FR.UTF-8", "LC_ALL": "fr_FR.UTF-8", "HOME": str(tmp_path)}
    service = webdriver.FirefoxService(driver, env=os.environ | french)
    with webdriver.Firefox(options, service) as started:
        started.set_window_size(1280, 900)
        yield started


def test_a_question_is_marked_with_decimal_commas(week, firefox):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def keys(*pressed):
        ActionChains(firefox).send_keys(*pressed).perform()
        WebDriverWait(firefox, PATIENCE / 1000, 0.05).until(lambda _: find("[aria-busy=false]"))

    with hosting(week, delay=0.05) as address:
        firefox.get(f"{address}/prefix/amelie/{WEEK}")
        assert firefox.execute_script("return navigator.language") == "fr-FR"
        keys("s2,5", Keys.ENTER, "cTrès bien", Keys.ESCAPE, Keys.ENTER, "12", Keys.ENTER)
        keys(*["2", Keys.ENTER] * 7, "0b")
        assert "None of 12 waiting" in find("#roll").text
        assert find("#model math").is_displayed()
        first, second, _ = firefox.find_elements("css selector", "[data-points]")
        first.click()
        keys("0,5")
        second.click()
        keys("1,5", Keys.ENTER)
        keys("sdeux", Keys.ENTER)
        assert "'deux' is not a number" in find("#refusal").text
        keys(Keys.DELETE)
        firefox.refresh()
        keys("u")
    writers = set(week.submitters(WEEK)) - set(BLANK)
    assert sorted(cell_of(week, student).score for student in writers) == [0, *[2] * 7, 2.5, 2.5]
    assert [cell_of(week, s).score for s in writers if comment_of(week, s) == "Très bien"] == [2.5]
