"""The REST reference: the OpenAPI document, made from the routes' docstrings and schemas."""

import re
from typing import Any

from fastapi import FastAPI

INTRODUCTION = """
Send a token from **Account** as `Authorization: Bearer TOKEN`. Ids are opaque strings, and
`student` is the school's own id. Follow a list's `next` as it is. An unknown parameter is refused.
The manual's guide to the API, `docs/api.md`, has examples and the other conventions.
"""
TAGS = {
    "exams": "Finding, renaming and reusing exams",
    "uploads": "Making an exam, and adding responses to it",
    "prompts": "Wording, scales, keys and rubrics",
    "grading": "The teaching queue, grades, comments and flags",
    "predictions": "Marks for new text",
    "marks": "Scores, the feed of changes, totals and files",
    "students": "One student's record, and regrades",
    "readers": "Evidence from a language model, or from a system of your own",
    "overall grades": "Weights, bands and points from elsewhere",
    "review": "Readiness, and grading until the exam is ready",
    "audits": "Blind samples, and what they prove",
    "releases": "Marks as students are told them",
    "handing back": "Students' links and requests",
    "teams": "Assignments and second marking",
    "courses": "Courses and their members",
    "record": "Who did what",
    "privacy": "Export, erasure and the trash",
}


class DocumentedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """A docstring's first sentence is its call's summary, and the rest its description."""
        if self.openapi_schema:
            return self.openapi_schema
        document = super().openapi()
        document["info"]["description"] = INTRODUCTION.strip()
        document["tags"] = [{"name": name, "description": text} for name, text in TAGS.items()]
        for call in (call for path in document["paths"].values() for call in path.values()):
            summary, *rest = re.split(r"\.(?:\s+|$)", call.pop("description", ""), maxsplit=1)
            call["summary"] = " ".join(summary.replace("`", "").split())
            if any(rest):
                call["description"] = rest[0]
        return document
