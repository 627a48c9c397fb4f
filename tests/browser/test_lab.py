import urllib.error
import urllib.request

import numpy as np
import pytest
from playwright.sync_api import expect

import datasim
from datasim.report.wording import cells


def expect_results(lab, report):
    """The table must show Python's numbers and verdicts."""
    expect(lab.find(".ds-verdict")).to_have_text([entry.verdict for entry in report.datasets])
    _, *columns = zip(*(cells(entry.checks[0]) for entry in report.datasets), strict=True)
    for selector, texts in zip((".ds-distance", ".ds-floor", ".ds-p"), columns, strict=True):
        expect(lab.find(selector)).to_have_text(list(texts))


def test_dragged_recipe_shows_images_and_pythons_numbers(lab):
    lab.open_example()
    lab.build("gaf", "mean", "euclidean")
    report = datasim.compare(*datasim.example(), recipe="gaf | mean | euclidean")
    expect_results(lab, report)
    assert [entry.verdict for entry in report.datasets] == ["matches", "differs"]
    shown = [float(text) for text in lab.find(".ds-distance").all_inner_texts()]
    assert shown == pytest.approx(list(report.to_frame().distance), rel=1e-3)
    expect(lab.find(".ds-shape")).to_have_text(
        [
            "(sample 3080, step 24, feature 6)",
            "(sample 3080, feature 6, step 24, step2 24)",
            "(feature 6, step 24, step2 24)",
        ]
    )
    images = lab.find(".ds-image .bqplot image.heatmap[href^='data:image/png']")
    expect(images).to_have_count(6)
    assert len({image.get_attribute("href") for image in images.all()}) == 6
    expect(lab.find(".ds-against-floor .bqplot path.dot")).to_have_count(2)
    lab.screenshot("light")
    lab.command("Use Theme: JupyterLab Dark")
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)


def test_editing_the_chain(lab):
    lab.open_example()
    lab.build("gaf")

    lab.carry(lab.chip("cov"), 1)
    assert lab.lit_slots() == []
    lab.page.mouse.up()
    expect(lab.find(".ds-recipe > .ds-problem")).to_contain_text(
        "cov takes a matrix, but gaf gives rank 4"
    )
    lab.screenshot("refused")
    lab.expect_recipe("gaf")

    lab.drag(lab.chip("mean"), 1)
    lab.expect_recipe("gaf | mean")
    lab.carry(lab.chip("euclidean"), 2)
    assert lab.lit_slots() == [2]
    lab.screenshot("dragging")
    lab.page.mouse.up()
    lab.expect_recipe("gaf | mean | euclidean")

    lab.drag(lab.card("mean").locator(".ds-name"), 0)
    lab.expect_recipe("mean | gaf | euclidean")

    lab.card("gaf").get_by_label("Parameters of gaf").click()
    size = lab.card("gaf").locator("[name=size]")
    size.fill("-3")
    size.press("Enter")
    expect(lab.find(".ds-recipe > .ds-problem")).to_contain_text("but it is -3")
    size.fill("8")
    size.press("Enter")
    lab.expect_recipe("mean | gaf(size=8) | euclidean")
    lab.card("gaf").locator("[name=method]").select_option(label="difference")
    text = 'mean | gaf(size=8, method="difference") | euclidean'
    lab.expect_recipe(text)
    expect_results(lab, datasim.compare(*datasim.example(), recipe=text))
    lab.screenshot("form")

    lab.card("mean").get_by_label("Remove mean").click()
    expect(lab.card("euclidean").locator(".ds-problem")).to_contain_text("Put mean")
    expect(lab.find(".ds-distance")).to_have_count(0)


def test_launcher_card_offers_the_notebooks_data_and_survives_a_restart(lab):
    lab.open("lab")
    lab.page.locator(".jp-LauncherCard", has_text="datasim").click()
    expect(lab.find("[name=real]")).to_have_value("example: real")
    lab.run_cell(
        "import numpy as np, pandas as pd; rng = np.random.default_rng(0); "
        "walk = pd.DataFrame(rng.normal(size=(900, 2)), columns=['<img src=x>', 'b']); "
        "wide = 2 * rng.normal(size=(700, 2))"
    )
    lab.find("[name=real]").select_option("walk")
    expect(lab.find("[name=wide]")).to_be_checked()
    lab.find("[name=window]").fill("12")
    lab.find("[name=window]").press("Enter")
    expect(lab.find(".ds-shape").first).to_have_text("(sample 889, step 12, feature 2)")
    recipe = "recurrence | mean | manhattan"
    lab.write(recipe)
    rng = np.random.default_rng(0)
    walk, wide = rng.normal(size=(900, 2)), 2 * rng.normal(size=(700, 2))
    expect_results(lab, datasim.compare(walk, wide, window=12, recipe=recipe))
    expect(lab.find(".ds-caption").last).to_contain_text("<img src=x>")
    expect(lab.find("img")).to_have_count(0)

    lab.page.locator(".jp-NotebookPanel [data-command='notebook:restart-kernel']").click()
    lab.page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(lab.find("[name=real]")).to_have_value("example: real")
    expect_results(lab, datasim.compare(*datasim.example(), recipe=recipe))


def test_builder_in_a_cell(lab):
    lab.open("lab")
    lab.command("Open the datasim Recipe Builder")
    expect(lab.find(".ds-chip").first).to_be_visible()
    lab.page.locator(".lm-TabBar-tab", has_text="datasim:").locator(
        ".lm-TabBar-tabCloseIcon"
    ).click()
    lab.builder = lab.page.locator(".jp-Notebook .ds-builder")
    lab.run_cell(
        "import datasim, datasim_widgets; b = datasim_widgets.Builder(*datasim.example()); b"
    )
    expect(lab.find(".ds-step .bqplot")).to_have_count(3)
    lab.build("autocorr", "mean")
    lab.chip("cosine").press("Enter")
    lab.expect_recipe("autocorr | mean | cosine")
    lab.chip("cosine").press("d")
    lab.chip("cosine").press("d")
    expect(lab.find(".ds-verdict")).to_have_count(2)
    lab.screenshot("cell")
    lab.run_cell("print(b.recipe, b.report.datasets[1].verdict); b.recipe = 'diff | ks'")
    expect(lab.page.locator(".jp-OutputArea-output pre")).to_have_text(
        "autocorr | mean | cosine differs"
    )
    lab.expect_recipe("diff | ks")


def test_lab_listens_on_localhost_and_wants_its_token(server):
    assert server["hostname"] == "localhost"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        direct.open(f"{server['url']}api/contents")


def test_a_report_shows_itself_in_the_notebook(lab):
    lab.open_example()
    lab.page.locator(".jp-CodeCell .cm-content").first.click()
    lab.page.keyboard.press("Control+Enter")
    report = lab.page.locator(".jp-Notebook .datasim-report")
    expect(report.locator(".verdict")).to_have_text(["matches", "differs"])
    expect(report.locator(".card").first).to_contain_text("lag-1 autocorrelation")
    expect(report.locator(".card svg").first).to_be_visible()
    report.locator("table").first.evaluate("table => table.scrollIntoView()")
