"""The version of every stored format. A change to one needs a migration."""

from postureops.errors import InputError

VERSIONS = {"settings": 1, "ledger entry": 1, "table": 1, "model": 1}


def check_format(kind: str, found: object, where: object) -> None:
    if found != VERSIONS[kind]:
        raise InputError(
            f"{where} has {kind} format {found!r}, and this postureops reads format "
            f"{VERSIONS[kind]}. If a newer release wrote it, upgrade postureops."
        )
