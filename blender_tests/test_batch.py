"""The gate over many files: workers, shards, reports and baselines, and job files."""

import base64
import json
import os
import pty
import shutil
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import bpy
import pytest

import crashing
import poselab
from exported_sample import curves, open_sample
from poselab.batch import baseline, pool
from poselab.batch.inputs import Input, expand, shard_of
from poselab.batch.tasks import Task
from poselab.support.chatter import Console
from test_cli import assert_refused

STORED = Path(__file__).parent / "stored" / "baseline-1.json"
HOSTILE = '<script>alert("x")</script>\x01../x'


def save_fire(path, name="fire", bent=(), accepted=False):
    """The sample with one short clip, in which some fingers are bent far back."""
    open_sample()
    bpy.data.batch_remove([bpy.data.actions[other] for other in ("faulty", "reload", "idle")])
    for curve in curves("fire"):
        if any(curve.data_path == f'pose.bones["{bone}"].rotation_quaternion' for bone in bent):
            curve.keyframe_points.clear()
            curve.keyframe_points.insert(0, (0.8, 0, 0, 0.6)[curve.array_index])
    bpy.data.actions["fire"].name = name
    lab = poselab.Lab()
    lab.attach(idle_clip=None)
    for finding in lab.findings(name) if accepted else ():
        lab.accept_finding(name, finding)
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    save_fire(folder / "rifle" / "bent.blend", HOSTILE, ["pinky_02_l"])
    save_fire(folder / "rifle" / "old" / "accepted.BLEND.blend", bent=["pinky_02_l"], accepted=True)
    (folder / "cut.blend").write_bytes((folder / "rifle" / "bent.blend").read_bytes()[:50_000])
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "prop.blend"))
    (folder / "notes.txt").touch()
    (folder / "._rifle.fbx").touch()
    return folder


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_folder_with_a_damaged_file_gives_all_three_reports(call, studio, tmp_path):
    result = call("check", studio, "--jobs", 2, "--json", "r.json", "--junit", "r.xml", "--html", "r.html")
    assert result.returncode == 2
    assert ["cut.blend" in line for line in result.stderr.splitlines()] == [True]

    report = json.loads((tmp_path / "r.json").read_text())
    names = {key: [Path(row["rig"]).name for row in report[key]] for key in ("errors", "skipped")}
    assert (names, report["passed"]) == ({"errors": ["cut.blend"], "skipped": ["prop.blend"]}, False)
    bent, quiet = report["rigs"][0]["clips"][HOSTILE], report["rigs"][1]["clips"]["fire"]
    assert (quiet["findings"], quiet["accepted"], "picture" in bent) == ([], bent["findings"], False)
    message = bent["findings"][0]["message"]
    assert result.stdout.count(message) == 1

    suites = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert [suites.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert suites.find(".//testcase[failure]").get("name") == HOSTILE.replace("\x01", "\ufffd")
    assert message in suites.find(".//failure").text

    page = Page(tmp_path / "r.html")
    assert all(text in page.text for text in (HOSTILE, message, "cut.blend"))
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.tags}
    ids = {"#" + own["id"] for _, own in page.tags if "id" in own}
    assert {own["href"] for _, own in page.tags if "href" in own} <= ids
    pictures = [base64.b64decode(own["src"].split(",")[1]) for _, own in page.tags if "src" in own]
    assert [picture[:2] for picture in pictures] == [b"\xff\xd8"] * 2
    assert sum(own.get("class", "").startswith("bar ") for _, own in page.tags) == 2 * len(bent["findings"])


def test_a_worker_that_crashes_or_hangs_takes_only_its_file(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(crashing.__file__).parent))
    tasks = [Task.calling(crashing.work, rig, {}) for rig in ("first", "crashes", "", "last")]
    outcomes = dict(pool.outcomes(tasks, 1, 120))
    assert [outcomes[place].reply["rig"] for place in (0, 3)] == ["first", "last"]
    assert "crashed on crashes (Segmentation fault)" in outcomes[1].error
    assert "ZeroDivisionError" in outcomes[2].error
    ((_, late),) = pool.outcomes([Task.calling(crashing.work, "hangs", {})], 1, 0.5)
    assert "hangs was stopped after 0.5 s" in late.error


def test_a_worker_ends_with_its_parent(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(Path(crashing.__file__).parent))
    said = tmp_path / "pid"
    task = f"tasks.Task('hangs', 'crashing:work', dict(say_pid_in={str(said)!r}))"
    script = f"from poselab.batch import pool, tasks; list(pool.outcomes([{task}], 1, 300))"
    # The worker shares this stream, which therefore ends only when it does.
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        while not said.exists():
            assert parent.poll() is None
            time.sleep(0.1)
        parent.kill()
        parent.communicate(timeout=60)
    assert parent.returncode != 0


def test_shards_share_out_each_rig_once(call, studio):
    found = expand([str(studio / "rifle" / "bent.blend"), "sample", str(studio / "**" / "*")], ["sample"])
    assert [Path(rig.name).stem for rig in found] == ["bent", "sample", "cut", "prop", "accepted.BLEND"]
    assert [list(shard_of(f"{shard}/3", 5)) for shard in (1, 2, 3)] == [[0, 3], [1, 4], [2]]
    assert call("check", studio, "--shard", "5/5").returncode == 0


def test_a_baseline_passes_until_a_fault_is_planted(call, tmp_path):
    rig = tmp_path / "game" / "arms.blend"
    save_fire(rig, bent=["pinky_02_l"])
    assert call("check", rig, "--write-baseline", "game/known.json").returncode == 0
    rig = Path(shutil.move(rig.parent, tmp_path / "another checkout")) / rig.name
    arguments = ("check", rig, "--baseline", rig.with_name("known.json"), "--json", "r.json")
    assert call(*arguments).returncode == 0
    save_fire(rig, bent=["pinky_02_l", "pinky_02_r"])
    assert call(*arguments).returncode == 1
    clip = json.loads((tmp_path / "r.json").read_text())["rigs"][0]["clips"]["fire"]
    assert {(finding["side"], finding["change"]) for finding in clip["findings"]} == {("r", "new")}
    assert {finding["side"] for finding in clip["known"]} == {"l"}


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({}, None),
        ({"excess": 1.03, "to_s": 2.05}, None),
        ({"excess": 0.2, "from_s": 1.5}, None),
        ({"excess": 1.3}, "worse"),
        ({"to_s": 2.5}, "longer"),
        ({"on_screen": True}, "now on screen"),
        ({"from_s": 3, "to_s": 4}, "new"),
        ({"subject": "wrist_r"}, "new"),
    ],
)
def test_what_a_stored_baseline_of_version_1_lets_pass(change, verdict):
    entries = baseline.Baseline(STORED, must_exist=True).entries_of(Input("rifle", None))
    finding = {"rule": "wrist_line", "subject": "wrist_l", "from_s": 1, "to_s": 2, "excess": 1}
    clip = {"fps": 30, "findings": [finding | {"on_screen": False} | change]}
    failing = baseline.judged("Reload", clip, entries)["findings"]
    assert [finding["change"] for finding in failing] == [verdict] * bool(verdict)


def test_a_baseline_takes_own_checks_and_keeps_what_was_not_checked(call, tmp_path):
    shutil.copy(STORED, tmp_path / "known.json")
    (tmp_path / "checks.json").write_text('[{"type": "pop", "max_cm_per_s": 1}]')
    arguments = ("check", "sample", "--clip", "fire", "--checks", "checks.json")
    assert call(*arguments, "--baseline", "known.json").returncode == 1
    assert call(*arguments, "--write-baseline", "known.json").returncode == 0
    assert call(*arguments, "--baseline", "known.json").returncode == 0
    rigs = json.loads((tmp_path / "known.json").read_text())["rigs"]
    assert rigs["rifle"] == json.loads(STORED.read_text())["rigs"]["rifle"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"spec": "poselab-baseline/2"}', "version 2"),
        ('{"spec": "poselab-report/1", "rigs": []}', "not a baseline"),
        ("[]", "not a baseline"),
        ('{"spec": "poselab-baseline/1", "rigs": {"a": [{"clip": "x"}]}}', "entry 1"),
    ],
)
def test_a_file_that_is_no_baseline_of_ours_is_neither_used_nor_replaced(call, tmp_path, text, cause):
    (tmp_path / "known.json").write_text(text)
    for flag in ("--baseline", "--write-baseline"):
        assert_refused(call("check", "sample", flag, "known.json"), "known.json", cause)
    assert (tmp_path / "known.json").read_text() == text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "sample", "--shard", "0/2"], "2/4"),
        (["check", "sample", "--jobs", "0"], "--jobs"),
        (["check", "sample", "--baseline", "absent.json"], "--write-baseline"),
        (["check", "sample", "--json", "r", "--html", "r"], "Name another file"),
        (["check", "."], "holds no"),
        (["mend", "sample", "a.fbx", "--out", "b.fbx"], "must be a folder"),
    ],
)
def test_a_bad_call(call, arguments, cause):
    assert_refused(call(*arguments), cause)


def test_a_folder_is_mended_into_another(call, studio, tmp_path):
    result = call("mend", studio / "rifle", "--out", "mended", "--format", "glb", "-j", 1, "--json", "r.json")
    written = sorted(path.relative_to(tmp_path / "mended").as_posix() for path in tmp_path.rglob("*.glb"))
    assert written == ["bent.glb", "old/accepted.BLEND.glb"]
    entry = json.loads((tmp_path / "r.json").read_text())["rigs"][0]
    clip = entry["clips"][HOSTILE]
    assert (result.returncode, result.stderr) == (int(bool(clip["findings"])), "")
    assert len(clip["findings"]) + len(clip["mended"]) == len(clip["before"]) == 1
    assert clip["changed_frames"] > 0
    assert entry["saved"]["verified"]["joint_cm"] < 0.01


def test_a_terminal_gets_a_bar_that_clears_itself():
    screen, terminal = pty.openpty()
    console = Console(terminal, terminal)
    console.show_progress(1, 3, seconds=4)
    console.say("done")
    shown = b""
    while b"done" not in shown:
        shown += os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    bar, blank, text = shown.decode().split("\r")[:3]
    assert (bar, blank, text) == (f"[{'#' * 10}{'-' * 20}] 1/3, about 8 s left", " " * len(bar), "done")


def test_a_job_file_prints_a_reply_for_each_step(call, tmp_path):
    steps = [
        {"tool": "load_rig", "args": {"rig": "sample"}},
        {"tool": "move_part", "args": {"part": "carrier", "cm": 3}, "_note": "A comment."},
        {"tool": "arm_ranges"},
        {"tool": "pose_clip", "args": {"clip": "jump", "seconds": 0}},
    ]
    (tmp_path / "job.json").write_text(json.dumps(steps), encoding="utf-16")
    result = call("run", "job.json")
    loaded, moved, ranges = map(json.loads, result.stdout.splitlines())
    assert (loaded["rig"], moved, "joints" in ranges) == ("sample", {"part": "carrier", "back_cm": 3}, True)
    assert (result.returncode, "step 4 (pose_clip): Unknown clip" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"tool": "load_rigg"}, "load_rig"),
        ({"tool": "_rig"}, "Unknown tool"),
        ({"tool": "reach", "args": {"side": "l"}}, "target"),
        ({"tool": "anatomy", "args": {"sides": "l"}}, "It takes side, fingers"),
        ({"tool": "anatomy", "arguments": {}}, "Unknown key"),
        ("anatomy", "must be like"),
    ],
)
def test_a_slip_in_a_job_file_is_found_before_any_step_runs(call, tmp_path, step, cause):
    (tmp_path / "job.json").write_text(json.dumps([{"tool": "list_rigs"}, step]))
    assert_refused(call("run", "job.json"), "step 2", cause)
