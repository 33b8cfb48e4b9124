"""Which of Avalanche's methods would crash, hang or silently do nothing here, and why."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from avalanche import models, training
from avalanche.models.packnet import PackNetPlugin
from avalanche.training import plugins

from cybercl import Setup, UserError

_IMAGES = "it is built on a pretrained network for images"
_TASK_TOLD = "it must be told each test row's task"
_DISJOINT = "it needs each class in one task only, and benign rows are in every task"
_NO_CLASSIFIER = "it trains an autoencoder, which gives no class scores"
_NEVER = {
    training.AR1: _IMAGES,
    training.ExpertGateStrategy: _IMAGES,
    training.LearningToPrompt: _IMAGES,
    training.PNNStrategy: _TASK_TOLD,
    training.PackNet: _TASK_TOLD,
    PackNetPlugin: _TASK_TOLD,
    training.ICaRL: f"{_DISJOINT}. Use the built-in icarl",
    training.ICaRLLossPlugin: f"{_DISJOINT}. Use the built-in icarl",
    plugins.BiCPlugin: _DISJOINT,
    training.AETraining: _NO_CLASSIFIER,
    training.VAETraining: _NO_CLASSIFIER,
}
_NCM = (plugins.CurrentDataNCMUpdate, plugins.MemoryNCMUpdate, plugins.NCMOracle)
_FECAM = (plugins.CurrentDataFeCAMUpdate, plugins.MemoryFeCAMUpdate, plugins.FeCAMOracle)
_VALIDATE = "Set validation = 0.2 on your class"


def _refusal(method: object, reason: str) -> UserError:
    return UserError(f"Avalanche's {type(method).__name__} is refused: {reason}.")


def _refuse_if_never_usable(method: object) -> None:
    for kind, reason in _NEVER.items():
        if isinstance(method, kind):
            raise _refusal(method, reason)


@contextmanager
def explained() -> Iterator[None]:
    """Gives the reason where a refused method fails in its constructor, before any check."""
    try:
        yield
    except Exception as error:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            # Avalanche wraps each constructor in a function of ``args``.
            arguments = frame.f_locals.get("args")
            if isinstance(arguments, tuple) and arguments:
                _refuse_if_never_usable(arguments[0])
        raise


def check_built(strategy: Any, setup: Setup) -> None:
    for method in (strategy, *strategy.plugins):
        _refuse_if_never_usable(method)
        reason = _fault_in_settings(method, strategy, setup) or _fault_in_model(method, strategy)
        if reason:
            raise _refusal(method, reason)


def _fault_in_settings(method: Any, strategy: Any, setup: Setup) -> str | None:
    match method:
        case plugins.MIRPlugin() if setup.n_classes == 2:
            return (
                "it replays only classes that the last batch lacked, so on two classes it equals "
                "naive. Use the built-in mir"
            )
        case training.DER() | training.ER_ACE() | training.ER_AML():
            if method.storage_policy.max_size < method.batch_size_mem:
                return "it replays nothing while mem_size is below batch_size_mem"
        case plugins.CoPEPlugin(max_it_cnt=1):
            return "it stops every task after one step. Use CoPEPlugin with a larger max_it_cnt"
        case plugins.GSS_greedyPlugin() if method.ext_mem_list_x.shape[1:] != (setup.n_features,):
            return "it needs input_size=[setup.n_features]"
        case plugins.GenerativeReplayPlugin():
            if not hasattr(method.generator or strategy.model, "generate"):
                return "it needs a generator_strategy whose model can generate(n) rows"
            if isinstance(method.generator, models.MlpVAE):
                return "its generator makes images. Give a generator_strategy that makes rows"
        case plugins.FeatureDistillationPlugin(mode="mse"):
            return 'mode="mse" gives torch an argument that it does not take. Use "cosine"'
        case plugins.LRSchedulerPlugin(metric="val_loss") if strategy.eval_every < 1:
            return f"nothing measures its validation loss. {_VALIDATE}"
    return None


def _fault_in_model(method: Any, strategy: Any) -> str | None:
    model = strategy.model
    head = getattr(model, "eval_classifier", None)
    if isinstance(method, plugins.LFLPlugin) and not isinstance(model, models.BaseModel):
        return "make_model must give a BaseModel, with get_features"
    if isinstance(method, plugins.FeatureDistillationPlugin) and not hasattr(model, "features"):
        return "make_model must give a FeatureExtractorModel"
    if isinstance(method, _NCM) and not isinstance(head, models.NCMClassifier):
        return "make_model must give a TrainEvalModel with an NCMClassifier"
    if isinstance(method, _FECAM) and not isinstance(head, models.FeCAMClassifier):
        return "make_model must give a TrainEvalModel with a FeCAMClassifier"
    return None


class TaskChecks:
    """An Avalanche plugin for the faults that show only once there are rows."""

    def before_training(self, strategy: Any, **_: Any) -> None:
        for plugin in strategy.plugins:
            if isinstance(plugin, plugins.AGEMPlugin) and len(plugin.buffers) >= plugin.sample_size:
                raise _refusal(plugin, "it needs a sample_size of at least the number of tasks")

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        if getattr(strategy, "replay_loader", None) is None:
            return
        # These two would wait for ever on a whole batch from a buffer that has none.
        match strategy:
            case training.ER_AML(storage_policy=memory, train_mb_size=batch):
                if min(map(len, memory.buffer_datasets)) < batch:
                    raise _refusal(strategy, "its memory must hold batch_size rows of every class")
            case training.FeatureReplay(storage_policy=memory, batch_size_mem=batch):
                if len(memory.buffer) < batch:
                    raise _refusal(strategy, "its memory must hold batch_size_mem rows")

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        for plugin in strategy.plugins:
            if isinstance(plugin, plugins.EarlyStoppingPlugin) and plugin.best_val is None:
                raise _refusal(
                    plugin,
                    f"nothing measures {plugin.metric_key}. {_VALIDATE}, and watch "
                    'Top1_Acc_Stream or Loss_Stream with val_stream_name="valid"',
                )


def check_not_trained(strategy: Any) -> None:
    if isinstance(strategy, training.JointTraining) and strategy._is_fitted:
        raise _refusal(strategy, "it trains only once. Use the built-in joint")
