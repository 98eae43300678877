"""Accepted findings stay quiet, wherever the set-up is kept."""

import json

import bpy
import pytest

import poselab
from poselab import cli
from poselab.findings import stored_findings

ENTRY = {"clip": "reload", "rule": "pop", "subject": "gun", "from_s": 1.0, "to_s": 2.0}


@pytest.mark.parametrize(
    ("clip", "change", "expected"),
    [
        ("reload", {}, True),
        ("Armature|Reload", {}, True),
        ("reload", {"from_s": 2.0, "to_s": 3.0}, True),
        ("reload", {"from_s": 0.0, "to_s": 9.0}, True),
        ("reload", {"from_s": 2.01, "to_s": 3.0}, False),
        ("reload", {"rule": "slip"}, False),
        ("reload", {"subject": "hand_l"}, False),
        ("reload_fixed", {}, False),
        (None, {}, False),
    ],
)
def test_a_stored_finding_matches_by_clip_rule_subject_and_overlap(clip, change, expected):
    assert stored_findings.matches(ENTRY, clip, ENTRY | change) is expected


def test_an_accepted_finding_is_quiet_in_the_saved_file_until_reopened(sample, tmp_path):
    first, *others = sample.findings("faulty")
    for _ in range(2):
        (entry,) = sample.accept_finding("faulty", first["id"], note="Meant")["accepted"]
    assert (entry["rule"], entry["note"]) == (first["rule"], "Meant")
    assert sample.accepted_findings("faulty") == [first]
    with pytest.raises(poselab.PoseLabError, match="Unknown finding 'nothing'"):
        sample.accept_finding("faulty", "nothing")

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
    sample.load_rig(tmp_path / "kept.blend")
    assert sample.findings("faulty") == others
    assert sample.reopen_finding("faulty", first["id"]) == {"accepted": []}
    assert sample.accepted_findings("faulty") == []


def test_the_command_line_passes_what_rigs_json_accepts(sample, tmp_path):
    accepted = [stored_findings.stored("faulty", finding) for finding in sample.findings("faulty")]
    rigs = tmp_path / "rigs.json"
    for entries, code in ((accepted, 0), ([ENTRY | {"to_s": 0}], 2), ([{"rule": "pop"}], 2), ("pop", 2)):
        rigs.write_text(json.dumps({"mine": {"builtin": True, "accepted": entries}}))
        assert cli.main(["check", "mine", "--clip", "faulty", "--rigs", str(rigs)]) == code
