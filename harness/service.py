"""What a `with` block starts, and closes however it ends."""

import abc
from typing import Self


class Service(abc.ABC):
    @abc.abstractmethod
    def start(self) -> object: ...

    @abc.abstractmethod
    def close(self) -> None:
        """Also after a start that failed halfway."""

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
