"""What ran, as JSON for the report."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from warppiece._files import atomic_writer
from warppiece.harness.fuzz.campaign import Campaign
from warppiece.harness.fuzz.checker import PARSERS
from warppiece.harness.fuzz.findings import Finding, describe
from warppiece.harness.fuzz.hunt import Hunt
from warppiece.harness.machine import describe_machine
from warppiece.harness.targets import Target

CAMPAIGN_FORMAT = "warppiece-fuzz-campaign"
MUTANTS_FORMAT = "warppiece-fuzz-mutants"
VERSION = 1


def campaign_record(campaign: Campaign) -> dict[str, Any]:
    plan = campaign.plan
    return {
        **_heading(CAMPAIGN_FORMAT, plan.targets, plan.seed),
        "complete": campaign.is_complete,
        "seconds": round(campaign.seconds, 1),
        "workers": plan.workers,
        "sanitized": plan.sanitize,
        "backends": [tally.to_json() for tally in campaign.tallies],
        "findings": list(map(_finding, campaign.findings)),
    }


def mutants_record(hunts: Sequence[Hunt], seed: int, is_complete: bool) -> dict[str, Any]:
    return {
        **_heading(MUTANTS_FORMAT, (hunt.target for hunt in hunts), seed),
        "complete": is_complete,
        "mutants": [
            {
                "name": hunt.mutant.name,
                "bug": hunt.mutant.bug,
                "backend": hunt.target.name,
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


def _heading(kind: str, targets: Iterable[Target], seed: int) -> dict[str, Any]:
    machine = describe_machine(target for target in targets if target != PARSERS)
    return {"format": kind, "version": VERSION, "machine": machine, "seed": seed}


def _finding(finding: Finding) -> dict[str, Any]:
    about = finding.about()
    if finding.failure.fault != "mismatch":  # the rest is a traceback, with this machine's paths
        lines = finding.failure.detail.splitlines()
        about["detail"] = "\n".join(line for line in lines if not line.startswith((" ", "Trace")))
    return {**about, "case": describe(finding.case), "file": finding.path.name}
