from tests.scoring.conftest import make_corpus

__all__ = ["make_corpus"]
