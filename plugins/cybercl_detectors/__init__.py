"""Label-free detectors: they learn what is usual from a benign warm-up, and flag the rest."""

from collections.abc import Iterator

import cybercl

ISOLATION_FOREST = """@inproceedings{liu2008isolation,
  author = {Liu, Fei Tony and Ting, Kai Ming and Zhou, Zhi-Hua},
  title = {Isolation Forest},
  booktitle = {IEEE International Conference on Data Mining},
  year = {2008},
}"""

PCA = """@article{jackson1979control,
  author = {Jackson, J. Edward and Mudholkar, Govind S.},
  title = {Control Procedures for Residuals Associated with Principal Component Analysis},
  journal = {Technometrics},
  year = {1979},
}"""

KNN_DISTANCE = """@inproceedings{angiulli2002fast,
  author = {Angiulli, Fabrizio and Pizzuti, Clara},
  title = {Fast Outlier Detection in High Dimensional Spaces},
  booktitle = {Principles of Data Mining and Knowledge Discovery},
  year = {2002},
}"""

CND_IDS = """@misc{fuhrman2025cndids,
  author = {Fuhrman, Sean and Gungor, Onat and Rosing, Tajana},
  title = {{CND-IDS}: Continual Novelty Detection for Intrusion Detection Systems},
  howpublished = {arXiv:2502.14094},
  year = {2025},
}"""


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    for name, target, summary, paper in [
        (
            "isolation-forest",
            "isolation_forest:Isolation",
            "How few random cuts set a row apart",
            ISOLATION_FOREST,
        ),
        ("pca", "pca:Pca", "Distance from the principal components of usual rows", PCA),
        (
            "knn-distance",
            "knn_distance:KnnDistance",
            "Mean distance to the nearest usual rows",
            KNN_DISTANCE,
        ),
        (
            "autoencoder-pca",
            "autoencoder_pca:AutoencoderPca",
            "PCA on the code of a continually trained autoencoder, after CND-IDS",
            CND_IDS,
        ),
    ]:
        yield cybercl.StrategySpec(
            name,
            f"cybercl_detectors.{target}",
            summary=summary,
            stored_rows="memory",
            labels=False,
            paper=paper,
            tuning_trials=12,
        )
