"""What a route can ask for: the database session, the settings and the job queue."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from app.jobs import Jobs
from app.settings import Settings


def _session(request: Request) -> Iterator[Session]:
    with request.app.state.sessions() as db:
        request.state.db_info = db.info
        yield db


async def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


Db = Annotated[Session, Depends(_session)]
AppSettings = Annotated[Settings, Depends(_settings)]
JobQueue = Annotated[Jobs, Depends(_jobs)]
