"""The sheets' sizes and colours. Colours are sRGB unless named linear; none relies on red against green."""

Colour = tuple[float, float, float]

TILE_WIDTH = 640
TILE_HEIGHT = 360

PAPER: Colour = (0.085, 0.092, 0.108)
PANEL: Colour = (0.135, 0.146, 0.170)
INK: Colour = (0.04, 0.045, 0.06)
TEXT: Colour = (0.95, 0.955, 0.965)
QUIET_TEXT: Colour = (0.68, 0.71, 0.76)
MARK: Colour = (1.0, 0.82, 0.16)
BONE: Colour = (1.0, 1.0, 1.0)
SEEN: Colour = (0.0, 0.93, 1.0)

# Mid grey, so that light arms and a dark weapon both stand out.
BACKDROP_TOP: Colour = (0.60, 0.63, 0.67)
BACKDROP_BOTTOM: Colour = (0.43, 0.455, 0.50)

LINEAR_CLAY: dict[str, Colour] = {"arms": (0.82, 0.59, 0.44), "weapon": (0.085, 0.112, 0.165)}

# Shallow to deep. It brightens all the way, so it reads without colour vision too.
HEAT: tuple[Colour, ...] = (
    (0.33, 0.13, 0.66),
    (0.66, 0.16, 0.62),
    (0.91, 0.35, 0.38),
    (0.99, 0.63, 0.20),
    (0.99, 0.97, 0.45),
)
