"""What Pose Lab raises. The Rust core raises `PoseLabError` too."""


class PoseLabError(Exception):
    """A call that cannot be carried out. The message names the cause and the way out."""


class RefusedWriteError(PoseLabError):
    """What was written did not match what was asked for, so it was taken back."""


class PoseLabWarning(UserWarning):
    """Something in the input was passed over."""


def unexpected(error: Exception) -> str:
    return f"Unexpected {type(error).__name__}: {error}. Set POSELAB_VERBOSE=1 for the details."
