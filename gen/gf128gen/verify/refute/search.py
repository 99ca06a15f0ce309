"""Which trials to run when a proof has failed."""

from collections.abc import Iterator
from dataclasses import replace
from operator import xor
from random import Random

from gf128gen.field import BLOCK_BYTES
from gf128gen.verify.algebra.bits import Bit
from gf128gen.verify.algebra.solver import OutOfTimeError
from gf128gen.verify.findings import CLAIM_NAMES, ClaimName, Doubt
from gf128gen.verify.proof import Claim
from gf128gen.verify.refute.replay import Replay
from gf128gen.verify.refute.solving import secrets_that_set
from gf128gen.verify.run.attempt import Attempt
from gf128gen.verify.run.inputs import AllInputs, Trial

_BUFFERS = ("out", "a", "b", "y", "h", "key", "data")
_BLOCK_LIMITS = (3, 300, 1100)
_LONG_MESSAGES = (17, 257)


class Search:
    """Looks for concrete calls that bear out the doubts of a symbolic attempt."""

    def __init__(self, failed: Attempt) -> None:
        self._failed, self._routine = failed, failed.routine
        self._random = Random(0)
        self._seeds = iter(range(1 << 30))
        self._open = set(CLAIM_NAMES) if failed.stuck else {doubt.claim for doubt in failed.doubts}
        if failed.leakage == "none":
            self._open.discard("leakage")
        self._refuted: dict[ClaimName, Claim] = {}

    def run(self) -> dict[ClaimName, Claim]:
        try:
            for trial in self._trials():
                if not self._try(trial) or not self._open:
                    break
        except OutOfTimeError:
            pass
        return self._refuted

    def _try(self, trial: Trial) -> bool:
        """False if further trials would only get stuck in the same way."""
        replay = self._replay(trial)
        found = list(replay.refutations())
        if "leakage" in self._open and not trial.overlaps:
            other = self._trial(len(trial.data) // BLOCK_BYTES)
            other = replace(trial, first=other.first, second=other.second, data=other.data)
            if leak := replay.leak_against(self._replay(other)):
                found.append(("leakage", leak))
        for name, claim in found:
            self._refuted.setdefault(name, claim)
            self._open.discard(name)
        return replay.attempt.stuck is None or trial.seed > 0

    def _replay(self, trial: Trial) -> Replay:
        return Replay(self._failed.program, self._routine, self._failed.leakage, trial)

    def _trials(self) -> Iterator[Trial]:
        yield self._trial(blocks=2)
        for doubt in self._failed.doubts:
            if doubt.claim in self._open:
                yield from self._suggested_by(doubt)
        for trial in self._last_resorts():
            if self._refuted and (self._failed.stuck or trial.seed > 2 * BLOCK_BYTES):
                return
            yield trial

    def _trial(self, blocks: int = 1, fill: int | None = None) -> Trial:
        def some_bytes(count: int) -> bytes:
            return self._random.randbytes(count) if fill is None else bytes([fill]) * count

        blocks = blocks if self._routine.has_length else int(self._routine.absorbs)
        first, second = some_bytes(BLOCK_BYTES), some_bytes(BLOCK_BYTES)
        return Trial(next(self._seeds), first, second, some_bytes(blocks * BLOCK_BYTES))

    def _suggested_by(self, doubt: Doubt) -> Iterator[Trial]:
        trial = self._on_the_path_of(doubt)
        if doubt.claim == "result" and doubt.address is not None and self._routine.overlapping:
            yield from self._overlaps()
        yield trial
        if doubt.trigger is not None and doubt.claim in self._open:
            yield from self._setting(doubt.trigger, trial)

    def _on_the_path_of(self, doubt: Doubt) -> Trial:
        """A trial with a length and alignments that take the path on which the doubt arose."""
        blocks = self._failed.inputs.blocks
        for limit in _BLOCK_LIMITS if blocks.terms else _BLOCK_LIMITS[:1]:
            if doubt.facts and (example := doubt.facts.plus(blocks * -1 + limit).example()):
                scales = {
                    "key": self._routine.key_alignment,
                    "stack": self._failed.program.cpu.stack_alignment,
                }
                low_bytes = {role: value * scales.get(role, 1) % 256 for role, value in example.items()}
                return replace(self._trial(example.get("blocks", 1)), low_bytes=low_bytes)
        return self._trial()

    def _setting(self, trigger: Bit, trial: Trial) -> Iterator[Trial]:
        for x, block, h in secrets_that_set(trigger, self._random):
            if self._routine.absorbs:
                data = block + trial.data[BLOCK_BYTES:]
                yield replace(trial, first=bytes(map(xor, x, block)), second=h, data=data)
            else:
                yield replace(trial, first=x, second=h)

    def _overlaps(self) -> Iterator[Trial]:
        roles = self._routine.overlapping
        for distance in sorted(range(1 - BLOCK_BYTES, BLOCK_BYTES), key=abs):
            for role in roles:
                yield replace(self._trial(), overlaps={role: distance})
        square = self._trial()
        yield replace(square, second=square.first, overlaps=dict.fromkeys(roles, 0))

    def _last_resorts(self) -> Iterator[Trial]:
        yield from (self._trial(blocks) for blocks in (0, 1, 3))
        yield from (self._trial(fill=fill) for fill in (0xFF, 0))
        if self._routine.has_length and "result" in self._open:
            yield from self._from_one_block()
        for before_boundary in range(
            1, BLOCK_BYTES + 1
        ):  # A lost carry shows where an address crosses a page.
            low_bytes = dict.fromkeys(_BUFFERS, 256 - before_boundary) | {"stack": 15 * before_boundary - 14}
            yield replace(self._trial(2), low_bytes=low_bytes)
        yield from (self._trial(2) for _ in range(BLOCK_BYTES))
        if self._routine.has_length:
            yield from (self._trial(blocks) for blocks in _LONG_MESSAGES)

    def _from_one_block(self) -> Iterator[Trial]:
        """Moving on to the next block forgets a wrong state. Without the loop, the difference can be seen."""
        program = self._failed.program
        attempt = Attempt(program, self._routine, "none", AllInputs(program, self._routine, one_block=True))
        attempt.run()
        for doubt in attempt.doubts:
            if doubt.trigger is not None:
                yield from self._setting(doubt.trigger, self._on_the_path_of(doubt))
