import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import postureops
from pose_files import (
    CHECKED,
    FORMATS,
    SIZE,
    TAKE,
    TRUTH,
    as_json,
    as_lines,
    bodies,
    flat,
    kinect,
    npy,
    openpose,
    padded,
    trc,
    yolo,
)
from postureops import InputError
from postureops.readers import limits
from postureops.skeleton.points import to_points


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_body(tmp_path, name):
    write, options = FORMATS[name]
    np.testing.assert_allclose(
        to_points(postureops.read(write(tmp_path), **options), CHECKED), TRUTH, atol=1e-6
    )


def test_frames_are_in_numeric_order_and_timed_by_the_rate(tmp_path):
    table = postureops.read(openpose(tmp_path, flat("body25")[:, None]), fps=4)
    assert (table.frame.tolist(), table.time.iloc[-1]) == (list(range(12)), 2.75)
    assert "frame" not in postureops.read(tmp_path, stills=True)
    assert postureops.read(kinect(tmp_path)).time.iloc[-1] == pytest.approx(11 / 30, abs=1e-4)


def test_normalised_angles_need_the_image_size(tmp_path):
    with pytest.raises(InputError, match="--image-size"):
        postureops.read(yolo(tmp_path))
    table = postureops.read(tmp_path, fps=30, image_size=SIZE)
    np.testing.assert_allclose(to_points(table, CHECKED), TRUTH, atol=1e-6)


def test_movenets_square_is_asked_about_unless_a_joint_lies_in_the_padding(tmp_path):
    with pytest.raises(InputError, match=r"padded to a square.*--padded yes"):
        postureops.read(as_json(tmp_path, padded()), image_size=SIZE)
    high_up = padded() - [0.3, 0, 0]
    table = postureops.read(as_json(tmp_path, high_up), image_size=SIZE)
    assert table.nose_y[0] == pytest.approx(high_up[0, 0, 0] * SIZE[1])


def test_a_trc_with_z_up_is_asked_about(tmp_path):
    path = trc(tmp_path, to_points(TAKE, CHECKED, "xzy") * [1, 1, -1])
    with pytest.raises(InputError, match=r"stand along z.*--axes x-zy"):
        postureops.read(path)
    np.testing.assert_allclose(to_points(postureops.read(path, axes="x-zy"), CHECKED), TRUTH)


def test_a_mirrored_webcam_is_put_right(tmp_path):
    seen = postureops.read(npy(tmp_path), layout="coco18", image_size=SIZE, mirror=True)
    assert seen.left_hip_x.tolist() == (SIZE[0] - TAKE.right_hip_x).tolist()
    assert seen.left_hip_y.tolist() == TAKE.right_hip_y.tolist()


@pytest.mark.parametrize(
    ("factors", "parts", "axes"),
    [([1, 1], "yx", "yx"), ([1, -1], "xy", "x-y"), ([1, 1, -1], "xzy", "x-zy")],
)
def test_other_axes_are_noticed_and_can_be_named(tmp_path, factors, parts, axes):
    np.save(tmp_path / "file.npy", bodies("coco18", parts) * factors)
    with pytest.raises(InputError, match=f"give --axes {axes} "):
        postureops.read(tmp_path / "file.npy", layout="coco18")
    np.testing.assert_allclose(
        to_points(postureops.read(tmp_path / "file.npy", layout="coco18", axes=axes), CHECKED),
        TRUTH,
    )


def test_the_corner_is_missing_whatever_its_confidence(tmp_path):
    frames = bodies("coco18")
    frames[5, 4] = 0, 0, 0.4
    table = postureops.read(openpose(tmp_path, frames.reshape(12, 1, -1)), fps=30)
    assert table.right_wrist_x.isna().tolist() == [n == 5 for n in range(12)]
    assert postureops.indicators(table).wrist_distance_range[0] < 0.01


def test_people_who_swap_places_in_the_file_keep_their_tracks(tmp_path):
    random, body = np.random.default_rng(0), bodies("coco18")[0]
    frames = [
        [
            np.add(body, [shift + 6 * n, 0, 0]).ravel()
            for shift in random.permutation([0, 300])
            if not (shift and 8 < n < 12)
        ]
        for n in range(30)
    ]
    frames[3].append(np.add(body, [2000, 0, 0]).ravel())
    table = postureops.read(openpose(tmp_path, frames))
    assert (table.nose_x - 6 * table.frame - body[0, 0]).round().groupby(table.track).agg(
        set
    ).tolist() == [{0}, {300}, {1982}]
    with pytest.raises(InputError, match=r"2 people, in tracks 1, 2.*--track"):
        postureops.read(tmp_path, person="Ana")
    assert len(postureops.read(tmp_path, person="Ana", tracks={"2": ""})) == 27
    named = postureops.read(tmp_path, tracks={"1": "Ana", "2": "Ben"})
    assert named.person.value_counts().to_dict() == {"Ana": 30, "Ben": 27}


def test_who_and_when_come_from_a_manifest_a_pattern_or_options(tmp_path):
    folder = tmp_path / "Ana Ruiz/14.03.2026"
    folder.mkdir(parents=True)
    path = as_json(folder, bodies("mediapipe33", "xyz")).rename(
        folder / "spinal_extension_side.json"
    )
    options = {"pattern": "{person}/{date}/{exercise}_{view}.json", "group": "7B", "view": "front"}
    facts = postureops.read(path, **options).loc[0, ["person", "date", "exercise", "view", "group"]]
    assert facts.tolist() == ["Ana Ruiz", "2026-03-14", "spinal_extension", "side", "7B"]
    manifest = as_lines(
        tmp_path, [["File", "Student", "Date"], ["Spinal_Extension_side", "Ben", "3/15/26"]], ";"
    )
    assert postureops.read(path, manifest=manifest, **options).loc[
        0, ["person", "date"]
    ].tolist() == ["Ben", "2026-03-15"]
    with pytest.raises(InputError, match="does not match --pattern"):
        postureops.read(path, pattern="{person}-{view}.mp4")
    with pytest.raises(InputError, match="no row for it"):
        postureops.read(npy(tmp_path), layout="coco18", manifest=manifest)


def test_limits_and_pickles_are_refused(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    with pytest.raises(InputError, match=r"deep\.json: it is nested over 32"):
        postureops.read(tmp_path / "deep.json")
    with (tmp_path / "deep.json").open("ab") as file:
        file.truncate(limits.MAX_JSON_BYTES + 1)
    with pytest.raises(InputError, match="limit is 256 MB"):
        postureops.read(tmp_path / "deep.json")
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="not a plain array"):
        postureops.read(tmp_path / "objects.npy", layout="coco17")
    with pytest.raises(InputError, match="--layout"):
        postureops.read(npy(tmp_path))


EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 40),
        st.sampled_from(
            [b"", b"[", b"]", b",", b'"', b"null", b"\n", b"{}", b"e999", b"-", b"\xff", b"\t"]
        ),
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=12)
@given(edits=EDITS)
def test_a_damaged_file_gives_a_table_or_our_own_error(tmp_path_factory, name, edits):
    write, options = FORMATS[name]
    path = write(tmp_path_factory.mktemp("damaged"))
    file = min(path.iterdir()) if path.is_dir() else path
    content = file.read_bytes()
    for share, length, insert in edits:
        start = int(share**3 * len(content))
        content = content[:start] + insert + content[start + length :]
    file.write_bytes(content)
    with contextlib.suppress(InputError):
        assert isinstance(postureops.read(path, **options), pd.DataFrame)


KEYS = st.sampled_from(
    [
        "people",
        "pose_keypoints_2d",
        "annotations",
        "keypoints",
        "image_id",
        "instances",
        "instance_info",
        "x",
        "y",
        "name",
    ]
)
VALUES = st.none() | st.floats() | st.integers() | st.text(max_size=2) | st.just([1.0] * 51)


@settings(max_examples=200)
@given(
    st.recursive(
        VALUES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3)
    )
)
def test_any_json_gives_a_table_or_our_own_error(tmp_path_factory, content):
    with contextlib.suppress(InputError):
        assert len(postureops.read(as_json(tmp_path_factory.getbasetemp(), content)))


def test_legs_that_mediapipe_only_guessed_are_unseen(tmp_path):
    values = bodies("mediapipe33", "xyzc")
    values[:, 25:, 3] = 0.55
    seen = np.isfinite(to_points(postureops.read(as_json(tmp_path, values)), CHECKED))
    assert seen.all((0, 2)).tolist() == [True, True, True, False]


def test_each_track_takes_its_own_row_of_the_manifest(tmp_path):
    body = bodies("coco18")[0]
    (tmp_path / "clip").mkdir()
    clip = openpose(tmp_path / "clip", [[body.ravel(), np.add(body, [300, 0, 0]).ravel()]] * 4)
    (clip / "meta.json").write_text("{}")
    rows = [
        ["file", "track", "person", "label"],
        ["clip", 1, "Ana", "up"],
        ["clip", 2, "Ben", "down"],
    ]
    table = postureops.read(clip, manifest=as_lines(tmp_path, rows))
    assert table[["person", "label"]].drop_duplicates().to_numpy().tolist() == [
        ["Ana", "up"],
        ["Ben", "down"],
    ]


def test_a_pattern_splits_known_exercises_and_refuses_to_guess(tmp_path):
    def read(name):
        TAKE.to_csv(tmp_path / name, index=False)
        return (
            postureops.read(tmp_path / name, pattern="{person}_{exercise}")
            .loc[0, ["person", "exercise"]]
            .tolist()
        )

    assert read("Ana_Ruiz_spinal_extension.csv") == ["Ana_Ruiz", "spinal_extension"]
    with pytest.raises(InputError, match="several ways"):
        read("Ana_arm_lift.csv")


def test_a_trackers_numbers_are_not_people_and_milliseconds_not_seconds(tmp_path):
    path = tmp_path / "take.csv"
    TAKE.assign(person_id=0, time=TAKE.time * 250).to_csv(path, index=False)
    with pytest.raises(InputError, match="--time-unit"):
        postureops.read(path)
    table = postureops.read(path, fps=120, person="Ana")
    assert (set(table.person), table.time.diff().median()) == ({"Ana"}, pytest.approx(1 / 120))
    TAKE.assign(person="Ben", timestamp_ms=TAKE.time * 1000).drop(columns="time").to_csv(
        path, index=False
    )
    assert postureops.read(path).time.tolist() == pytest.approx(TAKE.time.tolist())
    with pytest.raises(InputError, match="names the person 'Ben', not 'Ana'"):
        postureops.read(path, person="Ana")


@pytest.mark.parametrize("index", [False, True])
def test_pandas_own_header_is_no_body(tmp_path, index):
    pd.DataFrame(flat("coco17")).to_csv(tmp_path / "file.csv", index=index)
    np.testing.assert_allclose(to_points(postureops.read(tmp_path / "file.csv"), CHECKED), TRUTH)
