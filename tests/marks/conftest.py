from tests.answers.conftest import quiz

__all__ = ["quiz"]
