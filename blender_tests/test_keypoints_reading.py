"""Every source of keypoints gives the same sequence, and says what it lacks."""

import json

import numpy as np
import pytest

from conftest import published
from footage import COCO, at, raw, standing, write_json
from poselab import PoseLabError, keypoints
from poselab.keypoints import JOINTS, example

VIDEO = {"fps": 30, "size": (640, 720)}
WAVE = example.wave()[10:22]
BODY_25 = [*JOINTS[:8], None, *JOINTS[8:], *[None] * 6]


def rows(frame, order, shift=0):
    return [[*(frame[JOINTS.index(name)] + (shift, 0)), 0.9] if name else [1, 1, 0.5] for name in order]


def flat(frame, order, shift=0):
    return np.ravel(rows(frame, order, shift)).tolist()


def instance(frame):
    return {"keypoints": [row[:2] for row in rows(frame, COCO)], "keypoint_scores": [0.9] * 17}


def openpose(folder, order, shifts=lambda _: [0]):
    for number, frame in enumerate(WAVE):
        people = [{"person_id": [-1], "pose_keypoints_2d": flat(frame, order, x)} for x in shifts(number)]
        write_json(folder / f"take2_{number}_keypoints.json", {"version": 1.3, "people": people})
    return folder


def refused(words):
    return pytest.raises(PoseLabError, match=words)


def test_every_source_gives_the_same_joints(tmp_path):
    names = {str(row): n.replace("l_", "left_").replace("r_", "right_") for row, n in enumerate(COCO)}
    mmpose = [{"frame_id": number + 1, "instances": [instance(frame)]} for number, frame in enumerate(WAVE)]
    alphapose = [{"image_id": f"{n}.jpg", "keypoints": flat(f, COCO), "idx": 0.0} for n, f in enumerate(WAVE)]
    coco = {"format": "coco17-sequence/1", "width": 640, "height": 720, "source": "test", "fps": 30}
    coco["frames"] = [{"t": n / 30, "keypoints": (flat, rows)[n % 2](f, COCO)} for n, f in enumerate(WAVE)]
    write_json(openpose(tmp_path / "body25", BODY_25) / "settings.json", {"model": "BODY_25"})
    (tmp_path / "utf16.json").write_text(json.dumps(coco), encoding="utf-16")
    sequences = [
        keypoints.read(openpose(tmp_path / "coco18", JOINTS), **VIDEO),
        keypoints.read(tmp_path / "body25", **VIDEO),
        keypoints.read(write_json(tmp_path / "alphapose.json", alphapose[::-1]), **VIDEO),
        keypoints.read({"meta_info": {"keypoint_id2name": names}, "instance_info": mmpose}, **VIDEO),
        keypoints.read(mmpose, layout="COCO-17", **VIDEO),
        keypoints.read(tmp_path / "utf16.json"),
        keypoints.read(raw(WAVE).save(tmp_path / "own.json")),
        keypoints.from_array(np.float32([rows(frame, COCO) for frame in WAVE]), layout="coco17", **VIDEO),
        keypoints.from_array(WAVE[:, ::-1], layout=JOINTS[::-1], **VIDEO),
    ]
    for sequence in sequences:
        assert sequence.positions == pytest.approx(WAVE, abs=0.006)
        assert sequence.times == pytest.approx(np.arange(12) / 30, abs=1e-6)
        assert (sequence.size, sequence.cleaned) == ((640, 720), None)
    with refused("which order its 17 joints.*coco17, or h36m17"):
        keypoints.read(mmpose, **VIDEO)


def test_a_joint_that_python_saved_as_nan_is_missing(tmp_path):
    joints = WAVE.copy()
    at(joints, "l_wrist")[3] = np.nan
    header = {"format": "coco17-sequence/1", "width": 640, "height": 720, "source": "test"}
    sources = {
        "alphapose": [{"image_id": f"{n}.jpg", "keypoints": flat(f, COCO)} for n, f in enumerate(joints)],
        "mmpose": [{"frame_id": n, "instances": [instance(f)]} for n, f in enumerate(joints)],
        "coco": header
        | {"frames": [{"t": n / 30, "keypoints": rows(f, COCO)} for n, f in enumerate(joints)]},
    }
    for name, content in sources.items():
        sequence = keypoints.read(write_json(tmp_path / f"{name}.json", content), layout="coco17", **VIDEO)
        assert sequence.positions == pytest.approx(joints, abs=0.006, nan_ok=True), name


def test_one_bad_landmark_is_missing_or_named():
    frames = [[{"x": 0.5, "y": 0.25 + row / 100} for row in range(33)] for _ in range(3)]
    frames[1][0]["x"] = None
    assert np.isnan(at(keypoints.read(frames, **VIDEO).positions, "nose")[:, 0]).tolist() == [
        False,
        True,
        False,
    ]
    frames[1][0]["x"] = "N/A"
    with refused("1: a person's keypoints are not"):
        keypoints.read(frames, **VIDEO)


def test_what_a_source_lacks_is_asked_for(tmp_path):
    with refused("'fps'.*'size'"):
        keypoints.read(openpose(tmp_path / "frames", JOINTS))
    with refused("'layout'"):
        keypoints.from_array(WAVE, **VIDEO)
    with refused("body25 has 25 joints"):
        keypoints.from_array(WAVE, layout="body25", **VIDEO)
    with refused("no score"):
        raw(np.dstack([WAVE, np.full(WAVE.shape[:2], -300)]))
    with refused("shares of the picture"):
        raw(WAVE / 720)
    with refused("shape"):
        raw(WAVE[0])
    with refused("nobody"):
        raw(WAVE * np.nan)
    write_json(tmp_path / "frames" / "other_3_keypoints.json", {"people": []})
    with refused("two videos"):
        keypoints.read(tmp_path / "frames", **VIDEO)
    with refused("from_array"):
        keypoints.read({"data": []})


def test_missing_joints_and_frames_keep_their_place():
    results = [{"image_id": f"{n}.jpg", "keypoints": flat(WAVE[n], COCO)} for n in (0, 1, 4)]
    results[1]["keypoints"][3 * COCO.index("l_shoulder") + 2] = 0
    results[2]["keypoints"][3 * COCO.index("r_shoulder") + 2] = 0.4
    sequence = keypoints.read(results, **VIDEO)
    missing = np.isnan(sequence.positions[..., 0])
    assert missing.sum(axis=1).tolist() == [0, 2, 18, 18, 0]
    assert [JOINTS[index] for index in np.flatnonzero(missing[1])] == ["neck", "l_shoulder"]
    assert at(sequence.scores, "neck")[4] == 0.4


def test_people_are_followed_as_they_cross(tmp_path):
    def shifts(number):
        both = [-150 + 28 * number, 150 - 28 * number]
        return both[::-1] if number % 3 else both[: 1 if number == 9 else 2]

    folder = openpose(tmp_path / "two", JOINTS, shifts)
    with refused("2 people.*'a', in 12 frames.*'b', in 11"):
        keypoints.read(folder, **VIDEO)
    walked = keypoints.read(folder, person="a", **VIDEO).positions - WAVE
    assert walked[:, 0, 0] == pytest.approx(-150 + 28 * np.arange(12))
    with refused("no person 'c'"):
        keypoints.read(folder, person="c", **VIDEO)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda file, _: file.update(colour=1), "unknown field 'colour'"),
        (lambda file, _: file["space"].update(y="up"), "'space' must be"),
        (lambda file, _: file["frames"][2].update(t=0), "frame 2.*rise"),
        (lambda file, _: file.update(width=0), "positive whole"),
        (lambda file, _: file.update(spec="rig-pose-film/1"), "not a keypoint sequence"),
        (lambda _, joints: joints.update(tail={"state": "missing"}), "Unknown joint 'tail'"),
        (lambda _, joints: joints["nose"].pop("at"), "nose needs 'at'"),
        (lambda _, joints: joints["nose"].update(state="missing"), "cannot have 'at'"),
    ],
)
def test_a_broken_sequence_is_refused_by_name(spoil, words):
    file = raw(standing(3)).to_dict()
    spoil(file, file["frames"][0]["people"][0]["joints"])
    with refused(words):
        keypoints.read(file)


def test_a_published_sequence_and_later_versions_are_written_as_they_came():
    file = json.loads(published("pose-rigc-walk/pose.json").read_text())
    assert keypoints.read(file).to_dict() == file
    file.update(spec="rig-pose-sequence/1.1", pelvisSource="outline")
    file["frames"][3]["pelvisTilt"] = 4.5
    assert keypoints.read(file).to_dict() == file


def test_todays_estimators_give_the_same_joints_and_keys(tmp_path, call):
    size = np.array(VIDEO["size"])
    mediapipe = [None] * 33
    for name, row in zip(COCO, (0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28), strict=True):
        mediapipe[row] = name

    def canvas(frame):
        return {
            "people": [{"pose_keypoints_2d": flat(frame, JOINTS)}],
            "canvas_width": 640,
            "canvas_height": 720,
        }

    def yolo(frame):
        return [
            {
                "name": "person",
                "keypoints": dict(
                    zip(("x", "y", "visible"), np.transpose(rows(frame, COCO)).tolist(), strict=True)
                ),
            }
        ]

    def marks(frame):
        return [[x / 640, y / 720, -0.4, score] for x, y, score in rows(frame, mediapipe)]

    def folder(name, content):
        for number, frame in enumerate(WAVE):
            write_json(tmp_path / name / f"frame_{number}.json", content(frame))
        return tmp_path / name

    named = [[dict(zip(("x", "y", "z", "visibility"), mark, strict=True)) for mark in marks(f)] for f in WAVE]
    sequences = [
        keypoints.read([canvas(frame) for frame in WAVE], fps=30),
        keypoints.read([canvas(frame / size) for frame in WAVE], fps=30),
        keypoints.read(folder("comfy", lambda frame: [canvas(frame)]), fps=30),
        keypoints.read(folder("yolo", yolo), **VIDEO),
        keypoints.read(
            folder("cmu", lambda f: {"version": "AlphaPose v0.3", "bodies": [{"joints": flat(f, JOINTS)}]}),
            **VIDEO,
        ),
        keypoints.read([marks(frame) for frame in WAVE], **VIDEO),
        keypoints.read([{"pose_landmarks": [person]} for person in named], **VIDEO),
        keypoints.read(folder("mediapipe", marks), **VIDEO),
        keypoints.from_array([marks(frame) for frame in WAVE], **VIDEO),
        keypoints.from_array(np.array([marks(frame) for frame in WAVE])[..., :3], **VIDEO),
        keypoints.read(openpose(tmp_path / "25b", [*COCO, *[None] * 8]), **VIDEO),
    ]
    files, motions = keypoints.write_example(tmp_path / "doll"), set()
    for sequence in sequences:
        assert sequence.positions == pytest.approx(WAVE, abs=0.006)
        keypoints.retarget(
            files["rig"], keypoints.clean(sequence), files["map"], out=tmp_path / "motion.json"
        )
        motions.add((tmp_path / "motion.json").read_text())
    assert len(motions) == 1

    line = "keypoints convert --pose yolo --fps 30 --size 640x720 --out raw.json"
    assert call(*line.split()).returncode == 0
    assert keypoints.read(tmp_path / "raw.json").cleaned is None
    heap = np.random.default_rng(1).uniform(100, 200, (20, 75)).tolist()
    with refused("--layout.*body25, or body25b"):
        keypoints.read([{"people": [{"pose_keypoints_2d": frame}]} for frame in heap], **VIDEO)
