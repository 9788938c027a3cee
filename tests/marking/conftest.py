from tests.term.conftest import room

__all__ = ["room"]
