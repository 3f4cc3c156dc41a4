"""What ran, as JSON for the report."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from warppiece._staging import atomic_writer

from ..machine import describe_machine
from ..targets import Target
from .campaign import Campaign
from .checker import PARSERS
from .findings import Finding, describe
from .hunt import Hunt

CAMPAIGN_FORMAT = "warppiece-fuzz-campaign"
MUTANTS_FORMAT = "warppiece-fuzz-mutants"
VERSION = 2


def record_heading(targets: Iterable[Target], seed: int) -> dict[str, Any]:
    """Taken before the run, so that it describes the source that was run."""
    machine = describe_machine(target for target in dict.fromkeys(targets) if target != PARSERS)
    return {"version": VERSION, "machine": machine, "seed": seed}


def campaign_record(heading: dict[str, Any], campaign: Campaign) -> dict[str, Any]:
    plan = campaign.plan
    return {
        "format": CAMPAIGN_FORMAT,
        **heading,
        "complete": campaign.is_complete,
        "seconds": round(campaign.seconds, 1),
        "workers": plan.workers,
        "sanitized": plan.sanitize,
        "backends": [tally.to_json() for tally in campaign.tallies],
        "findings": list(map(_finding, campaign.findings)),
    }


def mutants_record(
    heading: dict[str, Any], hunts: Sequence[Hunt], is_complete: bool
) -> dict[str, Any]:
    return {
        "format": MUTANTS_FORMAT,
        **heading,
        "complete": is_complete,
        "mutants": [
            {
                "name": hunt.mutant.name,
                "bug": hunt.mutant.bug,
                "backend": hunt.target.name,
                "model": hunt.mutant.model,
                "mode": hunt.target.mode,
                "sanitized": hunt.is_sanitized,
                "caught": hunt.is_caught,
                "verdict": hunt.verdict,
                "cases": hunt.cases,
                "seconds": round(hunt.seconds, 1),
                "finding": hunt.finding and _finding(hunt.finding),
            }
            for hunt in hunts
        ],
    }


def write_record(record: dict[str, Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_writer(path) as file:
        file.write(f"{json.dumps(record, indent=1)}\n".encode())


def _finding(finding: Finding) -> dict[str, Any]:
    about = finding.about()
    if finding.failure.fault != "mismatch":  # the rest is a traceback, with this machine's paths
        lines = finding.failure.detail.splitlines()
        about["detail"] = "\n".join(line for line in lines if not line.startswith((" ", "Trace")))
    return {**about, "case": describe(finding.case), "file": finding.path.name}
