"""B-ELLA (Kozik, Choraś and Keller) and the methods that its paper compares it with."""

from collections.abc import Iterator

import cybercl

ELLA = """@inproceedings{ruvolo2013ella,
  author = {Ruvolo, Paul and Eaton, Eric},
  title = {{ELLA}: An Efficient Lifelong Learning Algorithm},
  booktitle = {International Conference on Machine Learning},
  year = {2013},
}"""

B_ELLA = r"""@article{kozik2019balanced,
  author = {Kozik, Rafa{\l} and Chora{\'s}, Micha{\l} and Keller, J{\"o}rg},
  title = {Balanced Efficient Lifelong Learning ({B-ELLA}) for Cyber Attack Detection},
  journal = {Journal of Universal Computer Science},
  volume = {25},
  number = {1},
  pages = {2--15},
  year = {2019},
  doi = {10.3217/jucs-025-01-0002},
}"""


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    for name, learner, summary in [
        ("b-ella", "BalancedElla", "Class-balanced task models on a shared basis"),
        ("ella", "Ella", "Task models on a shared basis"),
        ("b-stl", "BalancedStl", "A separate class-balanced model for each task"),
        ("stl", "Stl", "A separate model for each task"),
    ]:
        target = f"cybercl_ella.strategies:{learner}"
        yield cybercl.StrategySpec(
            name,
            target,
            summary=summary,
            task_aware=True,
            paper=ELLA if name == "ella" else B_ELLA,
            tuning_trials=12,
        )
    yield cybercl.StrategySpec(
        "b-ella-blind",
        "cybercl_ella.blind:BlindElla",
        summary="B-ELLA that infers each row's task from running statistics",
        paper=B_ELLA,
        tuning_trials=12,
    )
