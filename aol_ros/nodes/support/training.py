"""Trains the predictor's masters on a thread, and offers the services that control learning."""

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from aol_ros.common.clock import NS_PER_S
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.gaps import Gaps
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.saving import Saver
from aol_ros.nodes.support.worker import Worker
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.settings import ForecasterSettings

BUSY = 0.75  # of the time; a node that spends more on forecasts does not train


class BackgroundTraining:
    def __init__(self, node: ManagedNode, forecasters: dict[str, Forecaster]) -> None:
        self._node, self._forecasters = node, forecasters
        settings = node.settings[ForecasterSettings]
        self._saver = Saver(node, self._forecasters, self._start_afresh)
        self._due, self._gaps = False, Gaps()
        self._skipped = FaultCounter()
        # Not at a lower priority: paused while it held the GIL, it would hold up the forecasts.
        self._worker = Worker(node, "Training", self._train)
        self._timer = node.create_timer(settings.train_period, self._on_timer)
        node.cleanups.callback(node.destroy_timer, self._timer)
        services = [
            node.create_service(SetBool, "~/freeze", self._on_freeze),
            node.create_service(Trigger, "~/reset", self._on_reset),
            # In a group of its own, so that forecasts go on while its answer is awaited.
            node.create_service(
                Trigger, "~/save", self._on_save, callback_group=MutuallyExclusiveCallbackGroup()
            ),
        ]
        for service in services:
            node.cleanups.callback(node.destroy_service, service)
        node.on_parameters_changed(self._apply_settings)
        node.add_diagnostics(self._diagnose)

    def between_messages(self, arrived_at: float, load: float) -> None:
        """A round that is due starts just after an answer, long before the next message."""
        self._gaps.answered(arrived_at)
        if self._due and load > BUSY:
            self._skipped.add()
        elif self._due:
            self._worker.wake()
        self._due = False
        if self._timer.is_canceled():
            self._timer.reset()

    def _on_timer(self) -> None:
        if self._due or self._node.settings[ForecasterSettings].frozen:
            self._timer.cancel()  # until the next message, so that an idle node sleeps
        else:
            self._due = True

    def _train(self) -> None:
        self._gaps.begin()
        for space in self._forecasters:
            self._forecasters[space].master.train(self._gaps.between_steps)

    def _start_afresh(self) -> None:
        settings = self._node.settings[ForecasterSettings]
        for space, forecaster in self._forecasters.items():
            self._forecasters[space] = Forecaster(forecaster.pretrained, settings)

    def _apply_settings(self) -> None:
        settings = self._node.settings[ForecasterSettings]
        self._timer.timer_period_ns = round(settings.train_period * NS_PER_S)
        for forecaster in self._forecasters.values():
            forecaster.apply_settings(settings)

    def _on_freeze(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        self._node.set_parameters([Parameter("frozen", value=request.data)])
        return SetBool.Response(success=True, message="frozen" if request.data else "learning")

    def _on_reset(self, _request: object, _response: object) -> Trigger.Response:
        self._start_afresh()
        return Trigger.Response(success=True, message="back at the pretrained weights")

    async def _on_save(self, _request: object, _response: object) -> Trigger.Response:
        success, message = await self._saver.save()
        return Trigger.Response(success=success, message=message)

    def _diagnose(self, health: Health) -> None:
        settings = self._node.settings[ForecasterSettings]
        health.values["learning"] = "frozen" if settings.frozen else "on"
        health.values["training rounds shed"] = self._skipped.count
        for space, forecaster in self._forecasters.items():
            snapshot, ensemble = forecaster.master.snapshot, forecaster.ensemble
            health.values |= {
                f"{space} training rounds": snapshot.rounds,
                f"{space} training steps": snapshot.steps,
                f"{space} rollbacks": forecaster.master.restarts,
                f"{space} member in use": ensemble.mixture.best_member,
                f"{space} pool size": ensemble.pool.size,
                f"{space} error over straight line": forecaster.scoreboard.over_line,
                f"{space} error over pretrained": forecaster.scoreboard.over_pretrained,
            }
        if self._skipped.recent:
            health.warnings.append("Overloaded: training is paused")
        running = any(each.time for each in self._forecasters.values())
        if running and not settings.frozen and self._node.get_clock().now().nanoseconds == 0:
            health.warnings.append("Not learning: use_sim_time is set, but there is no /clock")
        if not settings.frozen and self._forecasters["image"].only_unsure:
            health.warnings.append("Not learning: every box has scored less than min_confidence")
        elif not settings.frozen and self._forecasters["ground"].only_unsure:
            health.warnings.append(
                "Not learning in metres: no detection has had both TF and min_confidence"
            )
