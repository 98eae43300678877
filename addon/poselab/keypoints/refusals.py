"""Why nothing was written."""

from poselab.errors import RefusedWriteError
from poselab.support.plain import Reply


class RefusedError(RefusedWriteError):
    """Sound input that cannot give a sound result. `reasons` has each cause's `code` and `message`."""

    def __init__(self, reasons: list[Reply]) -> None:
        super().__init__("\n".join(f"{reason['code']}: {reason['message']}" for reason in reasons))
        self.reasons = reasons


def refuse_any(reasons: list[Reply]) -> None:
    if reasons:
        raise RefusedError(reasons)
