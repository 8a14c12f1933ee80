"""Takes quarantined rows through their gate again, and publishes those that pass."""

from typing import NamedTuple

import attrs

from dpone.app.loads.runs import Runner
from dpone.app.quality.gatekeeper import gated
from dpone.domain.authoring.process import Process
from dpone.domain.loads.evolution import evolve
from dpone.domain.loads.plan import Job
from dpone.domain.quality import quarantine
from dpone.domain.quality.quarantine import (
    Pick,
)


class Replayed(NamedTuple):
    published: int
    still_failing: int
    superseded: int


def replay(process: Process, pick: Pick, runner: Runner) -> Replayed:
    """The cursor does not move, and rows that are not published stay where they are."""
    keeper = runner.gatekeeper(Job(process, runner.new_run_id()))
    if keeper:
        keeper = attrs.evolve(keeper, terms=keeper.terms.for_replay(), origin="replay")
    connections, failing = runner.connections, 0
    with connections.discreet(), connections.sink(process.sink).open(process.sink) as target:
        state = target.state()
        plan = quarantine.replay_plan(process, state)
        with gated(target).quarantine() as held:
            changes = evolve(state, held.restage(pick, plan) or state.columns, plan)
            if (picked := target.count()) and plan.action == "merge":
                held.drop_outdated(plan)

            def require_ready() -> None:
                target.key_faults(plan).require_none(plan)

            if target.count() and keeper:
                admitted = keeper.admit(target, plan, changes, require_ready, store=False)
                failing = admitted.quarantined
            else:
                target.settle(plan, changes)
                require_ready()
            if published := target.count():
                with held.releasing():
                    target.publish(plan, changes, state.bookmark)
        # A replay that died between its two writes left rows in both tables. Without a key,
        # such a row cannot be told from an equal one that was never published, and stays.
        if picked > failing + published and plan.required and state.has_rows:
            with gated(target).quarantine() as held:
                published += held.release_published(pick, plan)
    return Replayed(published, failing, picked - failing - published)
