"""What came of a run. The fields are those of the JSON report in docs/command-line.md."""

import json
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from . import _core


@dataclass(frozen=True)
class Site:
    """An instruction, and the threads that were executing it."""

    module: str
    line: int
    instruction: str
    source_file: str
    source_line: int
    block: list[int] | None
    warp: int | None
    lanes: list[int]
    label: str


@dataclass(frozen=True)
class Finding:
    """Something that a kernel did wrong. str() gives it as `gpusim run` prints it."""

    kind: str
    severity: Literal["error", "warning"]
    code: str
    message: str
    help: str
    count: int
    kernel: str
    sites: list[Site]
    _text: str = field(repr=False, compare=False)
    _identity: str = field(repr=False, compare=False)  # The same for one mistake in any launch.

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """It is true if it is `ok`, and prints as `gpusim run` prints it."""

    findings: list[Finding]
    counted: list[Finding]
    mismatches: list[dict[str, Any]]
    notes: list[str]
    stats: dict[str, int]
    seed: int
    printed: str
    profile: list[dict[str, Any]]
    shown: list[dict[str, Any]]
    buffers: dict[str, Any]
    _text: str
    skipped_blocks: int = 0

    @property
    def partial(self) -> bool:
        """Whether `sample` has skipped blocks. `ok` then speaks only of the others."""
        return self.skipped_blocks != 0

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def ok(self) -> bool:
        """Whether there is no error finding and no mismatch."""
        return not self.errors and not self.mismatches

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._text.rstrip("\n")


def read_report(native: _core.Report, buffers: dict[str, Any] | None = None) -> Report:
    if plain := native.plain_fields():
        notes, warps, threads, wavefronts, seed = plain
        stats = {
            "warp_instructions": warps,
            "thread_instructions": threads,
            "shared_wavefronts": wavefronts,
        }
        return Report([], [], [], notes, stats, seed, "", [], [], buffers or {}, native.text())
    absent = {"counted": [], "profile": [], "shown": [], "skipped_blocks": 0}
    data = absent | json.loads(native.json())
    listed = data["findings"] + data["counted"]
    findings = [
        _build(
            Finding,
            each,
            sites=[_build(Site, site) for site in each["sites"]],
            _text=text,
            _identity=identity,
        )
        for each, (text, identity) in zip(listed, native.finding_details(), strict=True)
    ]
    shown = len(data["findings"])
    report: Report = _build(
        Report,
        data,
        findings=findings[:shown],
        counted=findings[shown:],
        buffers=buffers or {},
        _text=native.text(),
    )
    return report


def _build(kind: Any, data: dict[str, Any], **converted: object) -> Any:
    values = data | converted
    return kind(**{each.name: values[each.name] for each in fields(kind)})
