"""The file from which an interrupted job resumes."""

import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch

from smogcast.support.errors import InputError, ModelError
from smogcast.support.files import replacing

_FORMAT_VERSION = 1


@dataclass
class Checkpoint:
    path: Path
    job: dict[str, Any]  # what is being fitted, in plain values
    fits: dict[str, dict[str, Any]] = field(default_factory=dict)  # the state of each fit, oldest first

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = torch.load(path, "cpu", weights_only=True)
            if content["format_version"] != _FORMAT_VERSION:
                raise ValueError(content["format_version"])
            return cls(path, content["job"], content["fits"])
        except Exception as error:  # unpickling can raise anything
            raise ModelError(
                f"{path} is no checkpoint that this Smogcast can read. Check the path, or delete it to start afresh."
            ) from error

    @classmethod
    def resume_or_start(cls, path: Path, job: dict[str, Any]) -> Self:
        checkpoint = cls.read(path) if path.exists() else cls(path, job)
        if differing := [key for key in job if checkpoint.job.get(key) != job[key]]:
            raise InputError(
                f"The checkpoint {path} is of a job with other settings ({', '.join(differing)}). "
                "Repeat that job's command to resume it, or delete the checkpoint to start afresh."
            )
        return checkpoint

    def save(self, name: str, state: dict[str, Any]) -> None:
        self.fits[name] = copy.deepcopy(state)
        with replacing(self.path) as draft:
            torch.save({"format_version": _FORMAT_VERSION, "job": self.job, "fits": self.fits}, draft)
