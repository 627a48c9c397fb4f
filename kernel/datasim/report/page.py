"""A report as HTML that needs no network and no scripts."""

from collections.abc import Sequence

from datasim.report import drawing, pairs, wording
from datasim.verdict.judgement import Judgement


def render_fragment(datasets: Sequence[Judgement]) -> str:
    return _render("fragment.html", datasets)


def render_page(datasets: Sequence[Judgement]) -> str:
    return _render("page.html", datasets)


def _render(template: str, datasets: Sequence[Judgement]) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("datasim.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template(template).render(
        datasets=datasets, wording=wording, drawing=drawing, pairs=pairs
    )
