"""A script that exits with 0 if this Linux machine can give Blender an OpenGL context with no display.

It runs in a process of its own, since a broken driver may crash, and needs nothing but ctypes.
"""

import ctypes
import sys

_PLATFORM_SURFACELESS = 0x31DD
_OPENGL_API = 0x30A2
_MAJOR_VERSION, _MINOR_VERSION, _PROFILE, _CORE, _END = 0x3098, 0x30FB, 0x30FD, 1, 0x3038


def _has_context() -> bool:
    egl = ctypes.CDLL("libEGL.so.1")
    for function in (egl.eglGetDisplay, egl.eglGetPlatformDisplay, egl.eglCreateContext):
        function.restype = ctypes.c_void_p
    # The same two displays that Blender tries, in its order, and the OpenGL version it needs.
    display = ctypes.c_void_p(egl.eglGetDisplay(None))
    if not egl.eglInitialize(display, None, None):
        display = ctypes.c_void_p(egl.eglGetPlatformDisplay(_PLATFORM_SURFACELESS, None, None))
        if not egl.eglInitialize(display, None, None):
            return False
    wanted = (ctypes.c_int * 7)(_MAJOR_VERSION, 4, _MINOR_VERSION, 3, _PROFILE, _CORE, _END)
    return bool(egl.eglBindAPI(_OPENGL_API) and egl.eglCreateContext(display, None, None, wanted))


if __name__ == "__main__":
    sys.exit(0 if _has_context() else 1)
