"""The one exception type. The Rust core raises it too."""


class PoseLabError(Exception):
    """A call that cannot be carried out. The message names the cause and the way out."""


class PoseLabWarning(UserWarning):
    """Something in the input was passed over."""
