"""A user at Blender's window. Each step is a generator, and Blender handles events whenever it yields."""

import os
import shutil
import sys
import time
import traceback
from pathlib import Path

import bpy
import numpy as np

WORK = Path(__file__).parents[1]
ROW = 20
"""The height of a button."""
clicks = []
_marked = []
_shots = []
_mouse = [0, 0]


def run(steps):
    def step():
        try:
            return next(steps) or 0.01
        except StopIteration:
            (WORK / "passed").touch()
        except BaseException:
            traceback.print_exc()
            shutil.copy(WORK / "Xvfb_screen0", WORK / "failed.xwd")
        sys.stdout.flush()
        os._exit(0)

    preferences = bpy.context.preferences.view
    preferences.show_splash, preferences.smooth_view, preferences.show_tooltips = False, 0, False
    preferences.filebrowser_display_type = "SCREEN"
    bpy.context.preferences.system.viewport_aa = "FXAA"
    _make_headers_findable()
    bpy.app.timers.register(step, first_interval=1, persistent=True)


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next((one for one in window().screen.areas if one.type == kind), None)


def region(kind="UI", of="VIEW_3D"):
    return next(one for one in area(of).regions if one.type == kind)


def state():
    return bpy.context.window_manager.poselab


def settle(turns=4):
    for _ in range(turns):
        yield 0.08


def until(is_so, what, seconds=600):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        yield 0.2
    yield from settle()


def is_busy():
    return any(operator and "POSELAB" in operator.bl_idname for operator in window().modal_operators)


def finish():
    yield from until(lambda: not is_busy(), "the work to end")


def move(x, y):
    _mouse[:] = round(x), round(y)
    window().event_simulate("MOUSEMOVE", "NOTHING", x=_mouse[0], y=_mouse[1])
    yield


def press(key, **held):
    clicks.extend([tuple(_mouse)] * (key == "LEFTMOUSE"))
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=_mouse[0], y=_mouse[1], **held)
        yield
    yield from settle()


def write(text):
    for letter in text:
        window().event_simulate("A", "PRESS", unicode=letter, x=_mouse[0], y=_mouse[1])
        window().event_simulate("A", "RELEASE", x=_mouse[0], y=_mouse[1])
    yield from settle()


def click(x, y):
    yield from move(x + 1, y)
    yield from move(x, y)
    yield from press("LEFTMOUSE")


def drag(start, end, steps=4):
    yield from move(start[0] + 1, start[1])
    yield from move(*start)
    yield from settle()
    window().event_simulate("LEFTMOUSE", "PRESS", x=_mouse[0], y=_mouse[1])
    for place in np.linspace(start, end, steps + 1)[1:]:
        yield from settle(2)
        yield from move(*place)
    window().event_simulate("LEFTMOUSE", "RELEASE", x=_mouse[0], y=_mouse[1])
    yield from settle()


def over_view():
    view = region("WINDOW")
    yield from move(view.x + 150, view.y + 150)


def in_view():
    return bpy.context.temp_override(window=window(), area=area(), region=region("WINDOW"))


def invoke(operator, how="INVOKE_DEFAULT", **options):
    """As its button does, without looking for that."""
    with in_view():
        getattr(bpy.ops.poselab, operator)(how, True, **options)


def arms():
    return next((thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE"), None)


def playing():
    return arms().animation_data.action.name


def under_mouse():
    """The call that the sidebar's button under the mouse makes, or the property that it sets."""
    with bpy.context.temp_override(window=window(), area=area(), region=region()):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return bpy.context.window_manager.clipboard
        return bpy.context.property[1] if bpy.context.property else ""


def find(*words, across=(0.3, 0.65)):
    """Blender does not say where its buttons are, so the mouse goes down the sidebar until it is on one."""
    sidebar = region()
    for share in across:
        for y in range(sidebar.y + sidebar.height - ROW, sidebar.y, -(ROW - 4)):
            yield from move(sidebar.x + share * sidebar.width, y)
            if not all(word in under_mouse() for word in words):
                continue
            # Blender may still be naming the button that the mouse has just left.
            for above in (0, ROW - 4):
                yield from move(_mouse[0], y + above)
                yield from settle()
                if all(word in under_mouse() for word in words):
                    return tuple(_mouse)
    raise AssertionError(f"The sidebar has no button for {words}")


def fold(name):
    """Opens or closes a panel. Its header is found by a button that is drawn there for the while."""
    _marked[:] = [name]
    area().tag_redraw()
    yield from settle()
    x, y = yield from find("wm.url_open", across=(0.14, 0.18))
    _marked.clear()
    yield from click(x + 100, y)


def _make_headers_findable():
    def draw_header(panel, _context):
        if panel.bl_label in _marked:
            panel.layout.operator("wm.url_open", text="", icon="BLANK1")

    panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("POSELAB_PT_")]
    in_order = sys.modules["poselab.ui.panels"].CLASSES
    for panel in (panel for panel in reversed(in_order) if panel in panels):
        bpy.utils.unregister_class(panel)
    for panel in (panel for panel in in_order if panel in panels):
        panel.draw_header = draw_header
        bpy.utils.register_class(panel)


def push(*words, **where):
    yield from find(*words, **where)
    yield from press("LEFTMOUSE")


def open_sidebar():
    view = region("WINDOW")
    yield from move(view.x + 300, view.y + 300)
    if not area().spaces.active.show_region_ui:
        yield from press("N")
    yield from until(lambda: region().width > 1, "the sidebar")
    yield 0.5
    region().active_panel_category = "Pose Lab"
    area().tag_redraw()
    yield from settle()


def new_file():
    yield from press("ESC")
    bpy.ops.wm.read_homefile(use_empty=True)
    yield from settle()
    yield from open_sidebar()


def import_rig(path, **options):
    yield from new_file()
    yield from over_view()
    yield from press("F3")
    yield from write("Import glTF")
    yield from press("RET")
    yield from choose_file(path, **options)
    yield from until(arms, "the rig")


def choose_file(path, **options):
    """In the file browser that is opening."""
    yield from until(lambda: area("FILE_BROWSER"), "the file browser")
    path.parent.mkdir(exist_ok=True)
    for name, value in options.items():
        setattr(area("FILE_BROWSER").spaces.active.active_operator.properties, name, value)
    chosen = area("FILE_BROWSER").spaces.active.params
    chosen.directory, chosen.filename = os.fsencode(path.parent) + b"/", path.name
    yield from settle()
    yield from shot("browser")
    buttons = region("EXECUTE", "FILE_BROWSER")
    yield from click(buttons.x + buttons.width - 60, buttons.y + buttons.height / 2)
    yield from until(lambda: not area("FILE_BROWSER"), "the file browser to close")


def shot(name):
    """Keeps the screen, and returns its pixels from the top down."""
    yield from settle()
    _shots.append(name)
    file = Path(shutil.copy(WORK / "Xvfb_screen0", WORK / f"{len(_shots):02}-{name}.xwd"))
    width, height = np.fromfile(file, ">u4", 6)[4:].astype(int)
    return (
        np.fromfile(file, np.uint8)[-4 * width * height :].reshape(height, width, 4)[..., 2::-1].astype(int)
    )
