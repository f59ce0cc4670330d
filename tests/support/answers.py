"""Reading the Answers tab's pages without a browser."""

from selectolax.lexbor import LexborHTMLParser


def nodes(html, selector):
    return LexborHTMLParser(html).css(selector)


def texts(html, selector=".written"):
    return [node.text().strip() for node in nodes(html, selector)]


def marks(person, exam):
    return [(score["points"], score["source"]) for score in person.scores(exam)]


def prompt_path(exam, position=0):
    return f"/prompts/{exam['prompts'][position]['id']}"


def screenful(html, changes=None):
    """The form's fields as they stand, but with the key in `changes` pressed on those texts."""
    fields = {}
    for line in nodes(html, ".line"):
        key = (changes or {}).get(line.css_first(".written").text())
        wanted = "[checked]" if key is None else f"[data-key='{key}'], [data-points='{key}']"
        if choice := line.css_first(wanted):
            fields[choice.attributes["name"]] = choice.attributes["value"]
    return fields


def tick_all(person, exam, points, **filters):
    """Gives everything that Search finds these points, and returns the page."""
    path = f"/exams/{exam['id']}/answers"
    ticked = [
        box.attributes["value"] for box in nodes(person.page(path, **filters), "[name=ticked]")
    ]
    return person.submit(path, ticked=ticked, points=points).text
