"""The proof that the fuzzer works: an ordinary campaign on a backend with a planted bug."""

import re
from dataclasses import dataclass, replace

from ..emulators import sanitizer
from ..mutants import Mutant, Needs
from ..targets import Mode, Target, find_target
from .campaign import Campaign, Plan
from .findings import NOT_REPRODUCED, Finding

_BADLY_PLANTED = re.compile(r"\b(NameError|PlantingError)\b")


@dataclass(frozen=True)
class Hunt:
    mutant: Mutant
    target: Target
    is_sanitized: bool
    verdict: str
    cases: int = 0
    seconds: float = 0.0
    """Until the first failure, with starting and compiling but not shrinking."""
    finding: Finding | None = None

    @property
    def is_caught(self) -> bool:
        return self.verdict == "caught"

    def __str__(self) -> str:
        how = f"{self.target.mode}{' + ASan' * self.is_sanitized}"
        fault = f" ({self.finding.failure.fault})" if self.finding else ""
        figures = f"{self.cases:>6,} cases {self.seconds:>6.1f} s"
        return f"{self.mutant.name:<28} {how:<15} {figures}  {self.verdict}{fault}"


def plan_for(mutant: Mutant, plan: Plan, *, emulate: bool) -> Plan:
    """`plan` with the mutant, on its backend, run in a way that can show its bug."""
    sanitize = plan.sanitize or mutant.needs is Needs.SANITIZER
    emulate = emulate or sanitize or mutant.needs is Needs.EMULATOR
    target = find_target(mutant.backend, emulate=emulate)
    if sanitize and (reason := sanitizer.unavailable_reason()):
        target = Target(mutant.backend, Mode.SKIPPED, reason)
    return replace(
        plan, targets=[target], models=[mutant.model], mutant=mutant.name, sanitize=sanitize
    )


def hunt(mutant: Mutant, plan: Plan, *, emulate: bool = False) -> Hunt:
    plan = plan_for(mutant, plan, emulate=emulate)
    (target,) = plan.targets
    result = Hunt(mutant, target, plan.sanitize, f"NOT RUN: {target.reason}")
    if target.mode is Mode.SKIPPED:
        return result
    campaign = Campaign(plan, report=lambda _: None)
    campaign.run()
    cases = campaign.tallies[0].cases
    if campaign.compile_errors:
        verdict = f"INVALID: the mutant does not compile\n{campaign.compile_errors[0]}"
        return replace(result, verdict=verdict, cases=cases, seconds=campaign.seconds)
    if not campaign.findings:
        return replace(result, verdict="MISSED", cases=cases, seconds=campaign.seconds)

    (finding,) = campaign.findings
    with replace(plan, mutant="").new_worker() as control:
        if _BADLY_PLANTED.search(finding.failure.detail):
            verdict = "INVALID: the mutant does not build"
        elif finding.note == NOT_REPRODUCED:
            verdict = "INVALID: the case does not fail again"
        elif control.check(finding.case, target).failure:
            verdict = "INVALID: the case fails without the mutant too"
        else:
            verdict = "caught"
    return Hunt(mutant, target, plan.sanitize, verdict, finding.cases, finding.seconds, finding)
