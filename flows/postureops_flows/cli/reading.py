"""The options of every command that reads users' files."""

import inspect
from typing import Annotated, Any

import typer

from postureops.readers.options import FACTS, ReadOptions, parse_options

_WHO, _BODIES, _SHEETS = "Who and when", "Keypoints", "Sheets"


def _option(
    name: str, panel: str, help: str, kind: Any = str | None, metavar: str | None = None
) -> inspect.Parameter:
    option = typer.Option(
        f"--{name.replace('_', '-')}", help=help, metavar=metavar, rich_help_panel=panel
    )
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


PARAMETERS = [
    *(_option(name, _WHO, f"The {name}, where the file has none.") for name in FACTS),
    _option(
        "pattern", _WHO, "Take those from the path, as in `{person}/{date}/{exercise}_{view}.mp4`."
    ),
    _option("manifest", _WHO, "Take those from a sheet with a `file` column.", metavar="FILE"),
    _option(
        "track",
        _WHO,
        "Keep this track, or name its person. Repeat it for more.",
        list[str] | None,
        "N[=NAME]",
    ),
    _option(
        "fps",
        _BODIES,
        "Frames a second, where frames have no times or a video is in slow motion.",
        float | None,
    ),
    _option("time_unit", _BODIES, "`ms` or `s`, where the times could be either."),
    _option(
        "image_size", _BODIES, "For coordinates from 0 to 1, such as `1920x1080`.", metavar="WxH"
    ),
    _option("padded", _BODIES, "`yes` if those refer to the picture padded to a square, or `no`."),
    _option(
        "layout", _BODIES, "The joints' order, such as `coco17`, or their names between commas."
    ),
    _option("axes", _BODIES, "`yx` if x and y are swapped, `x-y` if y is up, `x-zy` if z is up."),
    _option("mirror", _BODIES, "Undo a mirrored webcam: flip x and swap the sides.", bool),
    _option("stills", _BODIES, "The pictures are separate photos, not a clip's frames.", bool),
    _option("pose_models", _BODIES, "A folder with BlazePose's two model files.", metavar="DIR"),
    _option(
        "rename",
        _SHEETS,
        "Map a column or a joint to our name for it.",
        list[str] | None,
        "OLD=NEW",
    ),
    _option("sheet", _SHEETS, "Which sheet of a workbook."),
    _option("date_order", _SHEETS, "`dmy` or `mdy`, for dates like 01/02/2026."),
    _option("decimal", _SHEETS, "`.` or `,`, for numbers like 1,234."),
    _option(
        "score_scale", _SHEETS, "The scale of the scores, such as `1-10`.", metavar="WORST-BEST"
    ),
]


def take_options(arguments: dict[str, Any]) -> ReadOptions:
    """Remove the reading options from a command's `arguments`."""
    return parse_options({option.name: arguments.pop(option.name) for option in PARAMETERS})
