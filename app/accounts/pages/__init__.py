"""The form fields that these pages share."""

import shlex
from typing import Annotated

from fastapi import Form

from app.accounts.service import MAX_PASSWORD, MIN_PASSWORD
from app.web.pages import templates

Typed = Annotated[str, Form(max_length=MAX_PASSWORD)]

templates.globals["min_password"] = MIN_PASSWORD
templates.filters["for_shell"] = shlex.quote
