"""What the program can ask of the agent. harness/subjects/pytorch/ has the other end of each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable, Dict, Generator

from .script_operations import record_operations
from .timing import take_steps

if TYPE_CHECKING:
    from .agent import Agent

Message = Dict[str, Any]
# Each yield lets the script take one step.
Steps = Generator[None, None, Message]


def check_case(agent: Agent, order: Message) -> Steps:
    yield from ()
    return {"refusal": agent.imposer.refusal(order["case"])}


def time_loader(agent: Agent, order: Message) -> Steps:
    yield from ()
    return {"ms_per_batch": agent.loop.loaders.ms_per_batch()}


ORDERS: dict[str, Callable[[Agent, Message], Steps]] = {
    "check": check_case,
    "loader": time_loader,
    "operations": record_operations,
    "steps": take_steps,
}
