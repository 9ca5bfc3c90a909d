"""Which code and which libraries made a result."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

import postureops


@cache
def get_code_version() -> str:
    """The release, and a hash of the library's source, which also tells edited checkouts apart."""
    digest = hashlib.sha256()
    folder = Path(postureops.__file__).parent
    for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.safetensors")]):
        digest.update(path.read_bytes())
    return f"{postureops.__version__}+{digest.hexdigest()[:12]}"


def list_libraries() -> dict[str, str]:
    return {name: metadata.version(name) for name in ("numpy", "pandas", "scipy", "torch")}
