"""Reports opened in Chromium, and workbooks read back."""

from contextlib import contextmanager

import openpyxl

from screen_platform.features.reports import write_report, write_workbook
from screen_platform_tests.browser import watch_errors


@contextmanager
def opened(browser, delivery, folder, width=1400, **options):
    """The report, offline. On leaving, it must have logged no error and asked for nothing."""
    path = folder / f"{delivery.screen}.html"
    write_report(delivery, path)
    viewport = {"width": width, "height": 900}
    with browser.new_context(offline=True, viewport=viewport, **options) as context:
        page = context.new_page()
        errors, requests = watch_errors(page), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert errors == []
        assert {
            url.partition("#")[0] for url in requests if not url.startswith(("data:", "blob:"))
        } == {path.as_uri()}


def drawn(page, name):
    """A section, once it is drawn."""
    section = page.locator(f"section#{name}")
    section.evaluate("node => node.scrollIntoView()")
    page.wait_for_selector(f"section#{name}[data-state]")
    assert section.get_attribute("data-state") == "drawn"
    return section


def section_names(page):
    return page.eval_on_selector_all("main > section", "nodes => nodes.map(node => node.id)")


def traces(section, plot):
    """What Plotly was given for the `data-plot` of that name."""
    return section.locator(f"[data-plot={plot}]").evaluate("node => node.data")


def shown_rows(holder):
    """The rows in view in a table, as text by column name."""
    return holder.locator("tbody tr:has([data-column])").evaluate_all(
        """rows => rows.map(row => Object.fromEntries(
            [...row.querySelectorAll("[data-column]")]
                .map(c => [c.dataset.column, c.textContent])))"""
    )


def illegible_labels(section):
    """The labels in its plots that cover one another, or are cut off by the plot's edge."""
    return section.evaluate(
        """section => [...section.querySelectorAll(".js-plotly-plot")].flatMap(plot => {
            const frame = plot.getBoundingClientRect();
            const labels = [...plot.querySelectorAll("text")].filter(text =>
                text.textContent.trim() && text.getBoundingClientRect().width
                && !text.closest(".hoverlayer, .scrollbox")
            ).map(text => {
                const box = text.getBBox(), placed = text.getScreenCTM();
                const inside = [0.02, 0.25, 0.5, 0.75, 0.98].flatMap(x => [0.25, 0.75].map(y =>
                    new DOMPoint(box.x + x * box.width, box.y + y * box.height)
                        .matrixTransform(placed)));
                const holds = point => {
                    const {x, y} = point.matrixTransform(placed.inverse());
                    return x > box.x && x < box.x + box.width
                        && Math.abs(y - box.y - box.height / 2) < 0.4 * box.height;
                };
                return {name: text.textContent, inside, holds};
            });
            const isOut = ({x, y}) =>
                x < frame.left || x > frame.right || y < frame.top || y > frame.bottom;
            return labels.flatMap((a, i) => [
                ...(a.inside.some(isOut) ? [`${a.name} is cut off`] : []),
                ...labels.slice(0, i)
                    .filter(b => a.inside.some(b.holds) || b.inside.some(a.holds))
                    .map(b => `${a.name} covers ${b.name}`),
            ]);
        })"""
    )


def workbook(delivery, folder):
    path = folder / f"{delivery.screen}.xlsx"
    write_workbook(delivery, path)
    return openpyxl.load_workbook(path)


def sheet_rows(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]
