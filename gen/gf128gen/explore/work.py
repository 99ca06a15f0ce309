"""One worker's job: build one design, and perhaps prove it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

from gf128gen.errors import Gf128Error
from gf128gen.generator.building import Build, flash_of
from gf128gen.generator.kernel import subject_of
from gf128gen.generator.naming import read_design
from gf128gen.generator.plan import Plan
from gf128gen.generator.request import keeps
from gf128gen.generator.user_code import blaming_user_code
from gf128gen.isa import backend_for
from gf128gen.strategy.design import Design
from gf128gen.target import LEAKAGE_CLASSES, Leakage, Target

_ONE_AT_A_TIME = Lock()
"""An executor may use threads, and Z3 must not be entered by two."""


@dataclass(frozen=True)
class Job:
    design: str | Design
    target: Target
    leakage: Leakage
    """A design of a weaker class is not built."""
    prove: bool


@dataclass(frozen=True)
class Outcome:
    report: Mapping[str, Any] | None = None
    """The class and the costs, as fields of a Point."""
    one_block_call: int = 0
    error: str | None = None
    lasting: bool = True
    """Whether another run would give the same. A proof that ran out of time might not."""


def perform(job: Job) -> Outcome:
    with _ONE_AT_A_TIME:
        return _perform(job)


def _perform(job: Job) -> Outcome:
    try:
        with blaming_user_code():
            plan = _plan(job)
            if not keeps(job.leakage, plan.leakage):
                return Outcome()
            mul, setkey, ghash = (compiled.function for compiled in plan.compiled)
        if job.prove and not (proof := subject_of(plan).prove()).proved:
            reasons = (claim.reason for claim in proof.claims.values() if claim.verdict == proof.verdict)
            return Outcome(error=f"{proof.verdict}: {next(reasons)}", lasting=proof.verdict == "refuted")
    except Gf128Error as error:
        return Outcome(error=str(error))
    report = {
        "leakage": plan.leakage,
        "cycles_per_block": ghash.cycles_per_block,
        "setkey_cycles": setkey.cycles,
        "mul_cycles": mul.cycles,
        "flash_bytes": flash_of(plan.compiled),
        "key_bytes": plan.hashing.key_bytes,
        "stack_bytes": max(function.stack_bytes for function in (mul, setkey, ghash)),
        "profile": ghash.profile,
    }
    return Outcome(report, ghash.cycles)


def _plan(job: Job) -> Plan:
    design = job.design
    if isinstance(design, str):
        design, _ = read_design(design, backend_for(job.target).traits)
    hashing = Build(replace(design, mul=None), job.target)
    multiplying = Build(design.mul, job.target) if design.mul else hashing
    leakage = max(hashing.leakage, multiplying.leakage, key=LEAKAGE_CLASSES.index)
    return Plan(hashing, multiplying, leakage, leakage)
