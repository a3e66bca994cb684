"""Reading and steering a report as its user would."""

import subprocess

import xai_prune as xp

HOSTILE = (
    "{{ 7*7 }}",
    "{% b",
    "<b>x</b>",
    "</script><script>alert(1)",
    "a\\u",
    "$x_{1",
    "\"é`'",
    "=1+1",
    "&lt;#",
    "${x}{#",
)
LONG_NAME = "Estación de vigilancia <del> aire en la Avenida_del_Manzanares_esquina_con_la_Calle"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def linear_study(out, data, **options):
    cheap = {"model": "linear", "keep": 2, "seeds": 1, "methods": "greedy", "quiet": True}
    return xp.analyze(data, out, **cheap | options)


def choose_size(page, kept):
    page.get_by_label("Sensors kept", exact=True).fill(str(kept))
    page.keyboard.press("Enter")


def choose(page, menu, label):
    page.get_by_label(menu, exact=True).select_option(label=label)


def rows(page, table="#sensors"):
    """A dictionary per row, by the table's own headers."""
    headers, *cells = page.locator(f"{table} tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    )
    return [dict(zip(headers, each, strict=True)) for each in cells]


def kept_in_table(page):
    return {row["Sensor"] for row in rows(page) if row.get("Status") == "kept"}


def of_markers(page, attribute, frame="#map"):
    """By id."""
    return dict(
        page.locator(f"{frame} path.sensor").evaluate_all(
            "(all, name) => all.map(each => [each.dataset.sensor, each.getAttribute(name)])",
            attribute,
        )
    )


def kept_on_map(page, frame="#map"):
    return {sensor for sensor, line in of_markers(page, "stroke", frame).items() if line == "black"}


def row_of(page, sensor):
    return page.locator("#sensors").get_by_role("button", name=sensor, exact=True)


def is_within(inner, outer):
    return all(
        outer[start] <= inner[start] and inner[start] + inner[size] <= outer[start] + outer[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def is_on_screen(page, selector):
    return is_within(page.locator(selector).bounding_box(), {"x": 0, "y": 0} | page.viewport_size)


def printed_pages(page):
    """The text of each page of the PDF, without its spaces."""
    text = subprocess.run(
        ["pdftotext", "-raw", "-", "-"], input=page.pdf(format="A4"), capture_output=True
    ).stdout.decode()
    return [squeezed(each) for each in text.split("\f")]


def squeezed(text):
    return "".join(text.split())
