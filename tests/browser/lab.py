"""What a person does in JupyterLab."""

from pathlib import Path

from playwright.sync_api import expect

SCREENSHOTS = Path(__file__).parents[1] / "screenshots"


class Lab:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.builder = page.locator(".datasim-panel .ds-builder")

    def open(self, path=""):
        self.page.goto(f"{self.server['url']}{path}?token={self.server['token']}")

    def open_example(self):
        self.open()
        expect(self.find(".ds-step .bqplot")).to_have_count(3)

    def find(self, selector):
        return self.builder.locator(selector)

    def chip(self, name):
        return self.find(".ds-palette").get_by_role("button", name=name, exact=True)

    def card(self, name):
        return self.find(".ds-card").filter(
            has=self.page.get_by_label(f"Remove {name}", exact=True)
        )

    def carry(self, source, slot):
        """Press on `source` and move to a slot, without letting go."""
        source.scroll_into_view_if_needed()
        self.page.mouse.move(*_middle(source))
        self.page.mouse.down()
        x, y = _middle(self.find(".ds-slot").nth(slot))
        self.page.mouse.move(x, y, steps=8)
        self.page.mouse.move(x + 1, y)
        expect(self.find(".ds-slot.ds-hovered")).to_have_count(1)

    def drag(self, source, slot):
        self.carry(source, slot)
        self.page.mouse.up()

    def build(self, *names):
        for at, name in enumerate(names):
            self.drag(self.chip(name), at)
            self.expect_recipe(" | ".join(names[: at + 1]))

    def write(self, text):
        self.find(".ds-text").fill(text)
        self.find(".ds-text").press("Enter")

    def expect_recipe(self, text):
        expect(self.find(".ds-name")).to_have_text(text.split(" | "))

    def lit_slots(self):
        return [
            at
            for at, slot in enumerate(self.find(".ds-slot").all())
            if "ds-fits" in slot.get_attribute("class")
        ]

    def run_cell(self, code):
        """Type into the notebook's last cell and run it."""
        editor = self.page.locator(".jp-Notebook .jp-CodeCell .cm-content").last
        editor.click()
        editor.fill(code)
        self.page.keyboard.press("Shift+Enter")

    def command(self, label):
        self.page.locator("#jp-top-panel").click(position={"x": 900, "y": 10})
        self.page.keyboard.press("ControlOrMeta+Shift+C")
        self.page.locator(".lm-CommandPalette-input").fill(label)
        self.page.locator(".lm-CommandPalette-item", has_text=label).first.click()

    def screenshot(self, name):
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png")


def _middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
