"""The base class and column types of every table."""

import enum
import re
import secrets
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Enum,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedColumn, mapped_column

from app.points import from_units, to_units

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


Ref = tuple[type, int]
"""A row's class and id."""


def now() -> datetime:
    return datetime.now(UTC)


def random_stamp() -> int:
    """A seed, or a version. Unlike a counter's, a rolled-back version is never used again."""
    return secrets.randbits(62)


class StorableText(TypeDecorator[str]):
    """Postgres rejects NUL and half a surrogate pair, so both databases get U+FFFD."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else _UNSTORABLE.sub("\ufffd", value)


class ExactPoints(TypeDecorator[Decimal]):
    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        return None if value is None else to_units(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else from_units(value)


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInteger().with_variant(Integer, "sqlite"),
        str: StorableText,
        Decimal: ExactPoints,
        datetime: UtcTime,
        dict[str, Any]: JSON,
        list[Any]: JSON,
        enum.Enum: Enum(
            enum.Enum,
            native_enum=False,
            length=20,
            values_callable=lambda members: [member.value for member in members],
        ),
    }


class Numbered(Base):
    """A table whose ids rise and are never reused, so that an old link can't reach a new row."""

    __abstract__ = True

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)

    @property
    def ref(self) -> Ref:
        return type(self), self.id

    @classmethod
    def __table_cls__(cls, *args: Any, **kwargs: Any) -> Table:
        return Table(*args, sqlite_autoincrement=True, **kwargs)


def part_of(table: str, *, primary_key: bool = False, index: bool = True) -> MappedColumn[Any]:
    """A reference to the row that this one is deleted with."""
    key = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return mapped_column(key, primary_key=primary_key, index=index and not primary_key)
