import pytest

from tests.support.handed_back import HandedBack


@pytest.fixture
def quiz(site, teacher):
    return HandedBack(teacher, site.visitor)
