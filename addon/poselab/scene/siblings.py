"""What one clip is compared with: the first and last poses of the set's other clips."""

from collections.abc import Iterable

from poselab import _core
from poselab.animation.catalogue import ClipSource
from poselab.scene.live_rig import LiveRig

Sibling = tuple[str, _core.Pose, _core.Pose, bool]
"""A clip's name, its ends, and whether it is a witness to how the set is posed."""

_COPIES = ("mended", "shifted", "fitted")


def siblings_of(rig: LiveRig, sources: Iterable[ClipSource]) -> list[Sibling]:
    """An artist's clip is compared with the artist's others, and a mended or fitted one with its like."""
    sources = list(sources)
    clips = [rig.player.clips[name] for name in rig.player.played]
    lineage = rig.lineage()
    original = {clip: lineage.original_of(clip.name, _COPIES) for clip in (*clips, *sources)}
    is_mended = any(source.source in ("mended", "shifted") for source in sources)
    latest = {original[clip]: clip for clip in clips if clip.source not in _COPIES}
    if is_mended:
        latest |= {original[clip]: clip for clip in clips if clip.source == "mended"}
    fitted = {clip: original[clip] for clip in clips if clip.source == "fitted"}
    variants = {clip.name.removeprefix(fitted[clip]) for clip in sources if clip in fitted}
    latest |= {old: clip for clip, old in fitted.items() if clip.name.removeprefix(old) in variants}
    own = {original[source] for source in sources}
    witnesses = [
        clip
        for name, clip in latest.items()
        if name not in own and not any(is_range_of(clip, source) for source in sources)
    ]
    return [(clip.name, *rig.ends(clip), clip in witnesses) for clip in clips if clip not in sources]


def is_range_of(clip: ClipSource, take: ClipSource) -> bool:
    is_within = take.first <= clip.first and clip.last <= take.last and clip.seconds < take.seconds
    return is_within and clip.bindings == take.bindings
