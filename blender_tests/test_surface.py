"""A program written against a release keeps working. Each release's surface is in stored/."""

import json

import pytest

import surface
from conftest import STORED

RELEASES = {path.stem: json.loads(path.read_text()) for path in sorted(STORED.glob("surface-*.json"))}


def recorded(part):
    return [(name, items) for release in RELEASES.values() for name, items in release[part].items()]


def lost(part, present):
    return {
        name: gone
        for name, items in recorded(part)
        if (gone := sorted(set(items) - set(present[name])) if name in present else "all of it")
    }


def test_a_release_is_recorded():
    assert RELEASES


def test_calls_keep_their_arguments_in_order_and_new_ones_are_optional():
    present = surface.calls()
    assert lost("calls", present) == {}
    for name, arguments in recorded("calls"):
        by_place = [each for each in arguments if not each.startswith("*")]
        assert present[name][: len(by_place)] == by_place, name
        assert all("=" in new or "**" in new for new in set(present[name]) - set(arguments)), name


def test_commands_keep_their_flags_and_need_no_new_one():
    present = surface.flags()
    # What had to be given may have become optional.
    accepted = {command: own + [f"{flag}!" for flag in own] for command, own in present.items()}
    assert lost("flags", accepted) == {}
    for command, flags in recorded("flags"):
        assert {flag for flag in present[command] if flag.endswith("!")} <= set(flags), command


def test_operators_keep_their_properties():
    assert lost("operators", surface.operators()) == {}


@pytest.mark.usefixtures("lab")
def test_replies_keep_their_keys(tmp_path):
    assert lost("replies", surface.replies(tmp_path)) == {}
