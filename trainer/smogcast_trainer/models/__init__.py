"""The architectures that `smogcast train --model` knows. A new one is a file here and a line below."""

from smogcast.errors import InputError
from smogcast_trainer.models.base import Architecture
from smogcast_trainer.models.network import Network

ARCHITECTURES: dict[str, type[Architecture]] = {
    "network": Network,
}


def architecture_named(name: str) -> type[Architecture]:
    if name not in ARCHITECTURES:
        raise InputError(f"There is no model called '{name}'. Choose one of: {', '.join(ARCHITECTURES)}.")
    return ARCHITECTURES[name]
