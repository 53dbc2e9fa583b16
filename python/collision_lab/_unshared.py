"""For the classes whose state is in the native module, where a copy would share it."""

from typing import NoReturn


class Unshared:
    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled; build another")
