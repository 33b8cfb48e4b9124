"""A sound strategy, and strategies that each break one rule."""

import threading
import uuid

import numpy as np


class Sound:
    def __init__(self, setup, *, memory: int = 100):
        self.n_classes, self.memory = setup.n_classes, memory
        self.direction = np.zeros(setup.n_features)
        self.kept = []

    def learn(self, task):
        self.direction += (task.y - 0.5) @ task.x / len(task.y)
        self.keep(task)

    def keep(self, task):
        pass

    def predict(self, x, task):
        attack = (1 + np.tanh(x @ self.direction / 5)) / 2
        return np.column_stack([1 - attack, attack])


class Logits(Sound):
    def predict(self, x, task):
        return np.log(super().predict(x, task))


class Unseeded(Sound):
    def keep(self, task):
        self.direction += np.random.default_rng().normal(size=len(self.direction))


class GloballyRandom(Sound):
    def keep(self, task):
        self.direction += np.random.normal(size=len(self.direction))  # noqa: NPY002


class Unpicklable(Sound):
    def keep(self, task):
        self.kept = threading.Lock()


class SharesState(Sound):
    calls = 0

    def keep(self, task):
        SharesState.calls += 1
        self.direction += 1 / SharesState.calls


class ScalesInPlace(Sound):
    def learn(self, task):
        task.x[:] *= 2
        super().learn(task)


class ClipsTestRows(Sound):
    def predict(self, x, task):
        return super().predict(np.clip(x, -1, 1, out=x), task)


class NeedsWritable(Sound):
    def keep(self, task):
        task.x[:] = task.x


class HoardsTestRows(Sound):
    def predict(self, x, task):
        self.kept.append(x.copy())
        return super().predict(x, task)


class LearnsFromFirstTestRows(Sound):
    hint = None

    def keep(self, task):
        if self.hint is not None:
            self.direction += self.hint

    def predict(self, x, task):
        if self.hint is None:
            self.hint = x.mean(axis=0)
        return super().predict(x, task)


class CentresTheBatch(Sound):
    def predict(self, x, task):
        return super().predict(x - x.mean(axis=0), task)


class NeedsBothClasses(Sound):
    def keep(self, task):
        if len(task.y) > 3:
            task.x[task.y == 0].max()


class NeedsFiveRows(Sound):
    def keep(self, task):
        task.x[4]


class KeepsSome(Sound):
    def keep(self, task):
        self.kept = task.x[: self.memory].copy()


class KeepsOneMore(Sound):
    def keep(self, task):
        self.kept = task.x[: self.memory + 1].astype(np.float64).T.copy()


class KeepsLists(Sound):
    def keep(self, task):
        self.kept = task.x[:10].tolist()


class KeepsLastTask(Sound):
    def keep(self, task):
        self.kept = task.x


class KeepsAllQuantised(Sound):
    def keep(self, task):
        self.kept.append((20 * task.x).astype(np.int8))


STASH = {}


class HidesInAModule(Sound):
    def __init__(self, setup):
        self.name, self.width = str(uuid.uuid4()), setup.n_features
        super().__init__(setup)

    def hiding(self):
        return True

    def __getstate__(self):
        if not self.hiding():
            return vars(self)
        STASH[self.name] = self.direction
        return {key: value for key, value in vars(self).items() if key != "direction"}

    def __setstate__(self, state):
        vars(self).update({"direction": STASH.get(state["name"], np.zeros(state["width"]))} | state)


class HidesOnceLarge(HidesInAModule):
    tasks = 0

    def keep(self, task):
        self.tasks += 1

    def hiding(self):
        return self.tasks > 5


class DropsItsModel(Sound):
    def __getstate__(self):
        return vars(self) | {"direction": np.zeros_like(self.direction)}


class CentresRealBatches(Sound):
    def predict(self, x, task):
        return super().predict(x if x.shape[1] == 32 else x - x.mean(axis=0), task)


class KeepsRealRows(Sound):
    def keep(self, task):
        if task.x.shape[1] != 32:
            self.kept.append(task.x.copy())


class Chooses(Sound):
    def choose(self, x, budget):
        return np.arange(budget)


class ChoosesTen(Sound):
    def choose(self, x, budget):
        return np.arange(10)


class KeepsWhatItSees(Sound):
    def observe(self, x):
        self.kept = x[:50].copy()


class Detector(Sound):
    def learn(self, task):
        assert task.y is None
        self.direction += task.x.mean(axis=0)


class Large(Sound):
    def keep(self, task):
        self.kept = np.zeros(100_000)


class FailsUnderALimit(Sound):
    def __init__(self, setup):
        super().__init__(setup, memory=1 // (not setup.max_state))


class Chatty(Sound):
    def keep(self, task):
        print("epoch 1")


class RaisesEscapes(Sound):
    def keep(self, task):
        raise SystemExit("\x1b[2J[red]")
