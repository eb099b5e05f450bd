"""The tables and plots of the research commands: shown on the terminal, and kept in a folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from smogcast.forecast.table import spreadsheet_text
from smogcast.support.files import replacing


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    frame: pd.DataFrame
    shown_rows: int | None = None  # the file has all rows and columns
    shown_columns: list[int] | None = None
    number_format: str = "{:.2f}"
    averages: bool = True  # whether its mean over seeds says anything

    def __str__(self) -> str:
        shown = self.frame.iloc[: self.shown_rows, self.shown_columns or slice(None)]
        rest = f"\n… and {len(self.frame) - len(shown)} more in {self.name}.csv" if len(shown) < len(self.frame) else ""
        return f"{self.title}\n{shown.to_string(float_format=self._number, na_rep='')}{rest}\n"

    def _number(self, value: float) -> str:
        return f"{value:.1e}" if 0 < abs(value) < 0.01 else self.number_format.format(value)

    def save(self, folder: Path) -> None:
        with replacing(folder / f"{self.name}.csv") as draft:
            labelled = self.frame.map(_as_text).rename(index=_as_text, columns=_as_text)
            labelled.to_csv(draft, float_format="%.6g")


@dataclass(frozen=True)
class Plot:
    name: str
    figure: Figure

    def save(self, folder: Path) -> None:
        with replacing(folder / f"{self.name}.png") as draft:
            self.figure.savefig(draft, format="png", dpi=100)


Finding: TypeAlias = Table | Plot


def present(findings: Iterable[Finding], folder: Path) -> None:
    """Each one as it comes, so that an interrupted study keeps what it has."""
    folder.mkdir(parents=True, exist_ok=True)
    for finding in findings:
        finding.save(folder)
        if isinstance(finding, Table) and finding.shown_rows != 0:
            print(finding, flush=True)
    print(f"The results are in {folder}.")


def _as_text(cell: object) -> object:
    return spreadsheet_text(cell) if isinstance(cell, str) else cell
