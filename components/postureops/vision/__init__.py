"""Finding bodies in pictures with BlazePose. It needs the `video` extra."""

from importlib.util import find_spec

from postureops.errors import InputError

if not (find_spec("av") and find_spec("ai_edge_litert")):
    raise InputError(
        "videos and photos need the video extra: pip install '.[video]' in the checkout"
    )
