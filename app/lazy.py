"""A `cached_property` that makes only the users of one object wait for each other.

Python 3.11's has one lock for all objects of a class, so one big model would hold up every other.
"""

import functools
from threading import RLock
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

_locks = WeakValueDictionary[tuple[int, str], Any]()

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: object, owner: type | None = None) -> Any:
            if instance is None:
                return self
            known, name = instance.__dict__, self.attrname
            with _locks.setdefault((id(instance), name), RLock()):
                if name not in known:
                    known[name] = self.func(instance)
                return known[name]
