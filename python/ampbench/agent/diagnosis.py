"""The orders of `ampbench accuracy`. They return figures, and the program judges them."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Iterator

import torch

from . import figures
from .autocast import TYPES
from .calls import CallLog
from .device import now_ms
from .emulation import Emulated, SameRandomness, StaysWide, as_on_a_gpu
from .figures import Summary
from .models import multiplies
from .narrow_weights import narrow_weights
from .orders import Message, Steps
from .origin import Origin, Tracer
from .patches import Patches, input_shape
from .replay import ModuleOutput, Observer, seeded, unobserved
from .tape import Tape
from .timing import finite, take_steps

if TYPE_CHECKING:
    from .agent import Agent


@dataclass
class Pass:
    """What is kept of one run."""

    loss: float | None = None
    output: torch.Tensor | None = None
    output_kind: str = "values"
    other_outputs: list[Summary] = field(default_factory=list)
    modules: dict[str, ModuleOutput] = field(default_factory=dict)
    gradients: dict[torch.Tensor, Summary] = field(default_factory=dict)
    output_gradients: list[Summary] = field(default_factory=list)
    loss_scale: float | None = None
    broken: bool = False  # In forward.
    origin: Origin | None = None
    gradient_origin: Origin | None = None
    peak: Origin | None = None
    hidden_overflow: Origin | None = None

    def gradients_broke(self) -> bool:
        return any(gradient.non_finite for gradient in self.gradients.values())


def _paired(run: Pass, wanted: Pass) -> list[tuple[Summary, Summary]]:
    """The further outputs, where their sizes agree: a detector may keep another number of boxes."""
    return [pair for pair in zip(run.other_outputs, wanted.other_outputs) if pair[0].count == pair[1].count]


class Diagnosis:
    def __init__(self, agent: Agent, tape: Tape) -> None:
        self.agent, self.tape = agent, tape
        self.weights = [weight for weight in agent.models.parameters() if weight.requires_grad]
        self.place = agent.models.parameters()[0].device
        self.reference: Pass | None = None
        self.is_random = True
        self._ignores_casts = False

    @contextlib.contextmanager
    def _in_case(self, order: Message, emulated: bool = True) -> Iterator[Emulated | None]:
        """With FP32 master weights, whatever the script has."""
        agent, loop = self.agent, self.agent.loop
        agent.imposer.impose(order["case"], agent.snapshot if self.reference is None else None)
        self._ignores_casts = False
        with Patches() as scope:
            for weight in self.weights:
                scope.callback(setattr, weight, "grad", weight.grad)
                weight.grad = None
            for tensor in (
                *agent.models.parameters(),
                *(b for root in agent.models.in_use for b in root.buffers()),
            ):
                if tensor.dtype in TYPES.values():
                    scope.callback(setattr, tensor, "data", tensor.data)
                    tensor.data = tensor.data.float()
                    self._ignores_casts = order["case"]["precision"] not in TYPES
            scope.enter_context(loop.standing_aside())
            scope.enter_context(torch.inference_mode(False))
            yield scope.enter_context(
                as_on_a_gpu(loop.autocast, order["case"]["precision"] if emulated else "")
            )

    def _forward(self) -> tuple[torch.Tensor | None, Any]:
        autocast = self.agent.loop.autocast
        autocast.begin_forward(override_switch=True)
        try:
            with StaysWide() if self._ignores_casts else contextlib.nullcontext():
                return self.tape.replay(self.agent.device.type, widen=True)
        finally:
            autocast.end_forward()

    def _backward(self, loss: torch.Tensor, scale: float, again: bool = False) -> None:
        for weight in self.weights:
            weight.grad = None
        with Patches() as scope:
            scope.set(self.agent.loop.autocast, "paused", True)
            (loss * scale).backward(retain_graph=again)

    def _is_broken(self, output: torch.Tensor | None, loss: torch.Tensor | None) -> bool:
        """A -inf that FP32 has too is a mask's."""
        if loss is not None and not bool(loss.isfinite()):
            return True
        if output is None or bool(output.isfinite().all()):
            return False
        wanted = self.reference.output if self.reference else None
        meant = output.isneginf().cpu() & (
            True if wanted is None or wanted.shape != output.shape else wanted <= -1e4
        )
        return bool((~output.isfinite().cpu() & ~meant).any())

    def _run(self, order: Message, traced: bool) -> Pass:
        run, scales = Pass(), order["scales"] if self.tape.losses else []
        with self._in_case(order) as rules, Patches() as scope, seeded(self.place, order["seed"]):
            tracer = Tracer(lambda: rules.running if rules else None) if traced else None
            observer = Observer(scope, self.agent.models, tracer, keeps_gradients=self.reference is None)
            drawn = torch.get_rng_state()
            scope.enter_context(torch.set_grad_enabled(bool(scales)))
            if self.is_random and (self.reference is not None or self.place.type == "cuda"):
                scope.enter_context(SameRandomness())
            try:
                with tracer or contextlib.nullcontext():
                    loss, output = self._forward()
            except RuntimeError:
                if tracer is None or tracer.raised is None:
                    raise
                return Pass(modules=observer.outputs, broken=True, origin=tracer.raised)
            self.is_random = self.place.type == "cuda" or not torch.equal(drawn, torch.get_rng_state())
            observer.in_forward = False
            self._keep_forward(run, observer, tracer, loss, output)
            del output
            if loss is not None and loss.requires_grad and not run.broken:
                self._try_scales(run, loss, scales, tracer)
            run.output_gradients = observer.output_gradients
        return run

    def _keep_forward(
        self, run: Pass, observer: Observer, tracer: Tracer | None, loss: Any, output: Any
    ) -> None:
        main, run.output_kind = observer.main_output(output)
        others = observer.other_outputs(output, main)
        with unobserved():
            run.loss, run.modules = finite(loss if loss is None else loss.detach()), observer.outputs
            run.other_outputs = [Summary.of(tensor) for tensor in others]
            run.broken = self._is_broken(main, loss) or any(
                ours.non_finite > theirs.non_finite for ours, theirs in _paired(run, self.reference or run)
            )
            run.output = None if main is None else main.detach().cpu()
        if tracer is not None:
            run.peak, run.hidden_overflow = tracer.peak, tracer.first_overflow
            origins = [
                tracer.origin_of(tensor)
                for tensor in (main, loss, *others)
                if tensor is not None and run.broken
            ]
            run.origin = next(
                filter(None, [*origins, *(module.origin for module in self._overflowed(run))]), None
            )
            # A mask's constant that became -inf, and did no harm.
            run.origin = run.origin if run.broken or (run.origin and run.origin.kind == "result") else None

    def _overflowed(self, run: Pass) -> list[ModuleOutput]:
        wanted = self.reference.modules if self.reference else {}
        return [
            module
            for name, module in run.modules.items()
            if name in wanted and module.summary.non_finite > wanted[name].summary.non_finite
        ]

    def _try_scales(self, run: Pass, loss: torch.Tensor, scales: list[float], tracer: Tracer | None) -> None:
        """As the scaler would, until nothing overflows. Only the last try is traced."""
        for scale in scales:
            is_last = scale == scales[-1]
            if tracer is not None:
                tracer.direction = "backward"
            with tracer if tracer is not None and is_last else contextlib.nullcontext():
                self._backward(loss, scale, again=not is_last)
            with unobserved():
                run.gradients = {
                    weight: Summary.of(weight.grad)
                    for weight in self.weights
                    if weight.grad is not None and weight.numel() and weight.is_floating_point()
                }
            if not run.gradients_broke():
                run.loss_scale = scale
                return
        if tracer is not None:
            origins = filter(
                None, (tracer.origin_of(w.grad) for w, g in run.gradients.items() if g.non_finite)
            )
            run.gradient_origin = min(origins, key=lambda origin: origin.order, default=None)

    def examine(self, order: Message) -> Message:
        # FP16 is always traced, for how near it comes to its limit. The others only if they must be.
        traced = order["case"]["precision"] == "fp16"
        run = self._run(order, traced)
        if not traced and (run.broken or run.gradients_broke() or self._overflowed(run)):
            run = self._run(order, traced=True)
        is_reference = self.reference is None
        self.reference = self.reference or run
        reply = {**self._compared(run, self.reference), "moved_bce": self.agent.loop.autocast.moved_bce}
        return {**reply, **self._of_reference(run)} if is_reference else reply

    def _compared(self, run: Pass, wanted: Pass) -> Message:
        reply: Message = {
            "loss": run.loss,
            "has_loss": bool(self.tape.losses),
            "broken": run.broken,
            "output_kind": wanted.output_kind,
            "loss_scale": run.loss_scale,
        }
        for name in ("origin", "gradient_origin", "peak", "hidden_overflow"):
            origin = getattr(run, name)
            reply[name] = origin and {**dataclasses.asdict(origin), "value": finite(origin.value)}
        if run.output is not None and wanted.output is not None and run.output.shape == wanted.output.shape:
            reply.update(figures.distance(run.output, wanted.output.float()))
            if wanted.output_kind != "values":
                reply.update(figures.logit_distance(run.output, wanted.output))
        reply["other_errors"] = [
            figures.distance(ours.sample, theirs.sample)["relative_error"]
            for ours, theirs in _paired(run, wanted)
        ]
        reply["layers"] = [
            {
                "name": name,
                "module": module.module,
                "kind": module.kind,
                "type": module.type.replace("fp64", "fp32"),
                "multiplies": module.multiplies,
                "largest": module.summary.largest,
                "largest_in_fp32": twin.summary.largest,
                "non_finite": max(0, module.summary.non_finite - twin.summary.non_finite),
                **figures.distance(module.summary.sample, twin.summary.sample),
            }
            for name, module in run.modules.items()
            # Routing may send another number of tokens to an expert.
            if (twin := wanted.modules.get(name)) and twin.summary.count == module.summary.count
        ]
        reply["products"] = [
            {"name": name, "sums": figures.products(run.gradients[weight], wanted.gradients[weight])}
            for name, module in self.agent.models.named_modules()
            for weight in module.parameters(recurse=False)
            if weight in run.gradients and weight in wanted.gradients
        ]
        return reply

    def _of_reference(self, run: Pass) -> Message:
        held = [
            w
            for _, m in self.agent.models.named_modules()
            if multiplies(m)
            for w in m.parameters(recurse=False)
        ]
        # A bias before a norm has no true gradient, only noise, so losing it is no loss.
        judged = [(run.gradients[w], w.dim() > 1) for w in held if w in run.gradients] + [
            (g, True) for g in run.output_gradients
        ]
        reply = {
            "magnitudes": [figures.magnitudes(gradient, counts) for gradient, counts in judged],
            "reached": sum(w.numel() for w in run.gradients) / max(1, sum(w.numel() for w in self.weights)),
        }
        try:
            with self.agent.loop.standing_aside():
                reply["weights"] = narrow_weights(self.agent.loop.rhythm.stepping, run.gradients)
        except Exception as error:  # An optimizer of any kind, on tensors that it may not expect.
            reply["no_weights"] = f"{type(error).__name__}: {error}"
        return reply

    def time(self, order: Message) -> float:
        """Forward and backward under the device's real autocast."""
        with self._in_case(order, emulated=False):
            self.agent.device.synchronize()
            start = now_ms()
            loss, _ = self._forward()
            if loss is not None and loss.requires_grad:
                self._backward(loss, 1)
            self.agent.device.synchronize()
            return now_ms() - start


def record(agent: Agent, order: Message) -> Steps:
    loop = agent.loop
    agent.imposer.impose(order["case"], agent.snapshot)
    tape = Tape(loop.autocast)
    with Patches() as scope:
        scope.set(loop.autocast, "learning", True)
        if hasattr(torch.compiler, "set_stance") and agent.imposer.own["compile"] == "on":
            agent.patches.enter_context(torch.compiler.set_stance("force_eager"))
        tape.watch(scope, agent.models.entries)
        yield
    tape.finish()
    agent.diagnosis = Diagnosis(agent, tape)
    first: Any = next(
        (item.arguments for item in tape.items if isinstance(item.function, torch.nn.Module)), ((), {})
    )
    return {"items": len(tape.items), "lost_a_link": tape.lost_a_link, "input_shape": input_shape(*first)}


def examine(agent: Agent, order: Message) -> Steps:
    yield from ()
    try:
        return agent.diagnosis.examine(order)
    except Exception as error:  # The model's own, in this precision. The script need not end for it.
        return {"error": f"{type(error).__name__}: {error}"}


def time_replay(agent: Agent, order: Message) -> Steps:
    yield from ()
    try:
        return {"ms": agent.diagnosis.time(order)}
    except RuntimeError:  # Without its cure, the model may not run at all.
        return {"ms": None}


def watch_calls(agent: Agent, order: Message) -> Steps:
    with Patches() as scope:
        log = CallLog(scope, agent.loop.rhythm.stepping)
        scope.set(agent.loop, "on_clip", log.clip)
        reply = yield from take_steps(agent, order)
        return {**reply, "calls": log.calls}


def train(agent: Agent, order: Message) -> Steps:
    place = agent.models.parameters()[0].device
    with as_on_a_gpu(agent.loop.autocast, order["case"]["precision"]), SameRandomness(), seeded(
        place, order["seed"]
    ):
        return (yield from take_steps(agent, order))


ORDERS: dict[str, Callable[[Agent, Message], Steps]] = {
    "record": record,
    "examine": examine,
    "time": time_replay,
    "calls": watch_calls,
    "train": train,
}
