"""A person's work on the page, in a real browser."""

import json
import os
import tomllib

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
BY_COUNTRY = "SELECT country, {} FROM flat WHERE date LIKE '{}%' GROUP BY 1"


def asked(page, question):
    """By the keyboard alone."""
    count = page.locator("article").count()
    page.locator("#question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(count + 1)
    return page.locator(f"#{page.locator('article').first.get_attribute('id')}")


def rows_in(card):
    lines = card.locator("tbody tr").all_inner_texts()
    return [line.split("\t") for line in lines]


def as_shown(rows):
    return [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows]


def press(place, name):
    place.get_by_role("button", name=name, exact=True).first.press("Enter")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def saved(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).first.click()
    return download.value


@pytest.mark.parametrize(("kind", "widths"), [("sqlite", (1280, 390)), ("xlsx", (390, 1280))])
def test_asking_correcting_learning_keeping_restarting_and_exporting(
    browser, opened, make_shop, tmp_path, prefect_url, kind, widths
):
    shop, page, faults, requests = make_shop(tmp_path, kind), browser.new_page(), [], []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": widths[0], "height": 800})
    with opened(shop.file, env=os.environ | {"PREFECT_API_URL": prefect_url}) as address:
        page.goto(address)
        expect(page.locator("#data")).to_contain_text("400 rows")
        assert ("customer_id → customers.id" in page.inner_text("#data")) == (kind == "sqlite")
        example = page.locator("#examples button").first
        example.press("Enter")
        expect(page.locator("article .reading")).to_contain_text("The sum of")

        page.keyboard.type("What is the total amount in Ger")
        expect(page.get_by_role("option", name="Germany")).to_be_visible()
        page.keyboard.press("Tab")
        expect(page.locator("#question")).to_have_value("What is the total amount in Germany ")

        card = asked(page, "What was the total amount for each country in 2024?")
        assert rows_in(card) == as_shown(shop.rows(BY_COUNTRY.format("sum(amount)", 2024)))
        assert card.locator("svg rect").count() == 3 and "SELECT" in card.inner_text()
        card = asked(page, "and in 2023?")
        expect(card.locator(".reading")).to_contain_text("country, where")
        assert rows_in(card) == as_shown(shop.rows(BY_COUNTRY.format("sum(amount)", 2023)))
        press(card, "Keep in the review")
        expect(page.locator("#review li")).to_have_count(1)

        card = asked(page, "How big was each country in 2024?")
        card.get_by_text("Other readings").press("Enter")
        other = card.locator("li > div").first.inner_text().partition("\n")[0]
        press(card, "Use this")
        expect(card.locator(".reading")).to_have_text(other)

        card = asked(page, "What was the total amount for each country in 2024?")
        card.get_by_text("Correct it").press("Enter")
        card.get_by_label("Statistic").select_option("count")
        assert fits(page)
        press(card.locator("form", has_text="Statistic"), "Try")
        expect(card).to_contain_text("not yet saved")
        counts = shop.rows(BY_COUNTRY.format("count(*)", 2024))
        assert rows_in(card) == as_shown(counts)
        press(card, "This is right")
        expect(card).to_contain_text("Saved as the right reading")
        press(card, "Keep in the review")
        expect(page.locator("#review li")).to_have_count(2)

        card = asked(page, "What is the total moolah in Kenya?")
        expect(card.locator("p").first).to_contain_text("Not sure")
        expect(card.locator("h2 mark")).to_have_text("moolah")
        card.get_by_text("Correct it").press("Enter")
        card.get_by_label("means").select_option("orders." * (kind == "sqlite") + "quantity")
        press(card, "Save the word")
        [[total]] = shop.rows("SELECT sum(quantity) FROM flat WHERE country = 'Kenya'")
        expect(card.locator(".figure")).to_have_text(f"{total:,}")

        card = asked(page, "How many orders came back?")
        [[returned]] = shop.rows("SELECT count(*) FROM flat WHERE status = 'returned'")
        card.get_by_text("Correct it").press("Enter")
        card.get_by_label("The right answer").fill(str(returned))
        page.keyboard.press("Enter")
        expect(card).to_contain_text("Saved as the right reading")
        expect(card.locator(".reading")).to_contain_text("status is returned")

        press(page, "Learn from them")
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(asked(page, "What is the average quantity?").locator(".figure")).to_be_visible()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator("#teaching")).to_contain_text("Learned.", timeout=400_000)
        assert fits(page)

    lessons = (tmp_path / "shop.questions.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["answer"] for line in lessons[1:]] == [counts, returned]
    assert "moolah" in (tmp_path / "shop.progsmith.toml").read_text("utf-8")
    page.set_viewport_size({"width": widths[1], "height": 800})
    with opened(shop.file) as address:
        page.goto(address)
        expect(page.locator("#teaching")).to_contain_text("3 taught")
        assert "pretrained" not in page.inner_text("#teaching")
        expect(asked(page, "how many orders came back").locator(".figure")).to_have_text(
            str(returned)
        )
        press(page.locator("#review"), "Up")
        expect(page.locator("#review li").first).to_contain_text("What was the total amount")
        assert len(tomllib.loads((tmp_path / "shop.review.toml").read_text("utf-8"))["item"]) == 2

        assert saved(page, "CSV").path().read_text("utf-8-sig").split() == ["count", str(returned)]
        (workbook := saved(page, "Workbook")).save_as(tmp_path / "out.xlsx")
        assert workbook.suggested_filename == "shop.review.xlsx"
        sheets = load_workbook(tmp_path / "out.xlsx").worksheets
        assert [*map(list, sheets[1].values)][-3:] == counts
        saved(page, "Web page").save_as(tmp_path / "out.html")
        assert fits(page)
    page.goto((tmp_path / "out.html").as_uri())
    items = page.locator("article")
    assert rows_in(items.last) == as_shown(shop.rows(BY_COUNTRY.format("sum(amount)", 2023)))
    assert items.locator("svg").count() == items.locator("pre").count() == 2 and fits(page)
    assert faults == []
    assert all(url.startswith(("http://127.0.0.1:", "file:", "blob:")) for url in requests)
    page.close()


def test_text_stays_text_and_a_large_result_is_paged(browser, opened, tmp_path):
    name, odd = "<img src=x onerror=alert(1)>", "=1+1</td><script>alert(2)</script>"
    lines = [f"town,sales,{name}", f"{odd},1000,a", *(f"t{n:03},{n},b" for n in range(120))]
    (file := tmp_path / "odd & end.csv").write_text("\n".join(lines))
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.on("dialog", lambda _: pytest.fail("The data's script ran."))
    with opened(file) as address:
        page.goto(address)
        card = asked(page, "What is the total sales for each town?")
        assert rows_in(card)[0] == [odd, "1,000"] and len(rows_in(card)) == 50
        assert name in page.inner_text("#data") and page.locator("img").count() == 0
        press(card, "Next")
        expect(card).to_contain_text("Rows 51 to 100 of 121")
        page.keyboard.press("Enter")
        expect(card).to_contain_text("Rows 101 to 121 of 121")
        assert rows_in(card)[-1] == ["t119", "119"] and fits(page)
        lines = saved(page, "CSV").path().read_text("utf-8-sig").splitlines()
        assert lines[1] == f"'{odd},1000" and len(lines) == 122
    page.close()
