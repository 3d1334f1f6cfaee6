"""One crowded report through the real Quarto, in a real browser and as a PDF."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import shotstats

WORDINGS = [
    "plain",
    "будьте вежливы",
    "كن مهذبا",
    "请礼貌地回答",
    "$5 #1 @me a_b *** <b> {{< env HOME >}}",
    "think about the review with great care and then answer in exactly one word " * 2,
    "x" * 150,
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    names = ["model", "wording", "set", "order", "item"]
    design = [["org/small", "org/large"], WORDINGS, range(6), range(6), range(12)]
    frame = pd.MultiIndex.from_product(design, names=names).to_frame(index=False)
    classes, label = np.array(["<0.001", "[6-7)"]), frame["item"].to_numpy() % 2
    odds = np.random.default_rng(0).normal(0.5, 1, len(frame))
    frame = frame.assign(
        shots=3,
        label=classes[label],
        prediction=classes[label ^ (odds < 0)],
        correct=1 * (odds > 0),
        correct_calibrated=1 * (odds > -0.2),
        log_odds=odds,
        pattern=np.where(frame["order"] % 2, "'<0.001' '[6-7)'", "'[6-7)' '<0.001'"),
    )
    folder = tmp_path_factory.mktemp("report")
    shotstats.report(frame, baseline="plain", margin=0.02, output=folder)
    return folder


@pytest.mark.parametrize("font", ["system-ui", "DejaVu Sans", "DejaVu Serif", "monospace"])
def test_the_page_fits_the_screen_in_any_font(folder, browser, font):
    page = browser.new_page()
    page.goto((folder / "report.html").as_uri())
    page.add_style_tag(content=f"body, body * {{ font-family: {font} !important; }}")
    tables = "[...document.querySelectorAll('table')]"
    for width in (1280, 641, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        spare = f"{tables}.map(t => t.parentNode.clientWidth - t.parentNode.scrollWidth)"
        assert set(page.evaluate(spare)) == {0}
        sizes = f"{tables}.map(t => parseFloat(getComputedStyle(t).fontSize))"
        assert min(page.evaluate(sizes)) >= 10


def test_the_page_works_offline(folder, browser):
    page, problems, requests = browser.new_page(), [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: requests.append(request.url))
    address = (folder / "report.html").as_uri()
    page.goto(address)  # On a busy machine the network is idle before the page is all parsed.
    page.wait_for_load_state("networkidle")
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    images = page.evaluate("[...document.images].map(i => [i.naturalWidth, i.alt.length])")
    assert len(images) == len(list(folder.glob("figures/*.svg"))) >= 6
    assert all(map(all, images))
    assert all(name.strip() in page.inner_text("body") for name in WORDINGS)


def test_the_changed_items_can_be_filtered(folder, browser):
    page, whole = browser.new_page(), pd.read_csv(folder / "tables/changes.csv")
    page.goto((folder / "report.html").as_uri())
    table = page.locator(".filterable")
    items = table.locator("tbody td:first-child")
    assert (items.count(), len(whole) > 100) == (50, True)
    table.get_by_role("button").click()
    assert items.count() == len(whole)
    table.get_by_label("wording").select_option(WORDINGS[4])
    table.get_by_label("change").select_option("worse")
    wanted = whole[(whole["level"] == WORDINGS[4]) & (whole["change"] == "worse")]
    assert sorted(map(int, items.all_inner_texts())) == sorted(wanted["item"])
    table.get_by_label("search").fill("LARGE")
    large = wanted[wanted["model"] == "org/large"]["item"]
    assert list(map(int, items.all_inner_texts())) == list(large)
    assert table.get_by_role("status").inner_text() == f"{len(large)} of {len(whole)} rows"


def test_the_pdf_keeps_its_text_inside_the_margins(folder):
    starts = []
    for page in PdfReader(folder / "report.pdf").pages:
        text = page.extract_text(
            visitor_text=lambda text, cm, tm, *_: text.strip() and starts.append((cm[4], cm[5]))
        )
        assert len(text) > 100
    across, up = np.transpose(starts)
    assert across.max() < 595 - 70
    assert up.min() > 30
