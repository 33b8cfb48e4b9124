"""The paper behind each built-in strategy, in BibTeX."""


def _entry(key: str, year: int, author: str, title: str, **venue: str) -> str:
    kind = "article" if "journal" in venue else "inproceedings"
    fields = {"author": author, "title": f"{{{title}}}", **venue, "year": year}
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@{kind}{{{key},\n{lines}}}"


_ECCV = "European Conference on Computer Vision"
_ICLR = "International Conference on Learning Representations"
_NEURIPS = "Advances in Neural Information Processing Systems"
_CVPR = "Conference on Computer Vision and Pattern Recognition"

PAPERS = {
    "ewc": _entry(
        "kirkpatrick2017overcoming",
        2017,
        "Kirkpatrick, James and Pascanu, Razvan and Rabinowitz, Neil and others",
        "Overcoming Catastrophic Forgetting in Neural Networks",
        journal="Proceedings of the National Academy of Sciences",
    ),
    "mas": _entry(
        "aljundi2018memory",
        2018,
        "Aljundi, Rahaf and Babiloni, Francesca and Elhoseiny, Mohamed and others",
        "Memory Aware Synapses: Learning What (not) to Forget",
        booktitle=_ECCV,
    ),
    "si": _entry(
        "zenke2017continual",
        2017,
        "Zenke, Friedemann and Poole, Ben and Ganguli, Surya",
        "Continual Learning Through Synaptic Intelligence",
        booktitle="International Conference on Machine Learning",
    ),
    "rwalk": _entry(
        "chaudhry2018riemannian",
        2018,
        "Chaudhry, Arslan and Dokania, Puneet K. and Ajanthan, Thalaiyasingam and others",
        "Riemannian Walk for Incremental Learning: Understanding Forgetting and Intransigence",
        booktitle=_ECCV,
    ),
    "lwf": _entry(
        "li2016learning",
        2016,
        "Li, Zhizhong and Hoiem, Derek",
        "Learning without Forgetting",
        booktitle=_ECCV,
    ),
    "slda": _entry(
        "hayes2020lifelong",
        2020,
        "Hayes, Tyler L. and Kanan, Christopher",
        "Lifelong Machine Learning with Deep Streaming Linear Discriminant Analysis",
        booktitle=f"{_CVPR} Workshops",
    ),
    "replay": _entry(
        "chaudhry2019tiny",
        2019,
        "Chaudhry, Arslan and Rohrbach, Marcus and Elhoseiny, Mohamed and others",
        "On Tiny Episodic Memories in Continual Learning",
        journal="arXiv:1902.10486",
    ),
    "der": _entry(
        "buzzega2020dark",
        2020,
        "Buzzega, Pietro and Boschini, Matteo and Porrello, Angelo and others",
        "Dark Experience for General Continual Learning: a Strong, Simple Baseline",
        booktitle=_NEURIPS,
    ),
    "er-ace": _entry(
        "caccia2022new",
        2022,
        "Caccia, Lucas and Aljundi, Rahaf and Asadi, Nader and others",
        "New Insights on Reducing Abrupt Representation Change in Online Continual Learning",
        booktitle=_ICLR,
    ),
    "mir": _entry(
        "aljundi2019online",
        2019,
        "Aljundi, Rahaf and others",
        "Online Continual Learning with Maximally Interfered Retrieval",
        booktitle=_NEURIPS,
    ),
    "gem": _entry(
        "lopezpaz2017gradient",
        2017,
        "Lopez-Paz, David and Ranzato, Marc'Aurelio",
        "Gradient Episodic Memory for Continual Learning",
        booktitle=_NEURIPS,
    ),
    "agem": _entry(
        "chaudhry2019efficient",
        2019,
        "Chaudhry, Arslan and Ranzato, Marc'Aurelio and Rohrbach, Marcus and Elhoseiny, Mohamed",
        "Efficient Lifelong Learning with A-GEM",
        booktitle=_ICLR,
    ),
    "icarl": _entry(
        "rebuffi2017icarl",
        2017,
        "Rebuffi, Sylvestre-Alvise and Kolesnikov, Alexander and Sperl, Georg and others",
        "iCaRL: Incremental Classifier and Representation Learning",
        booktitle=_CVPR,
    ),
    "gdumb": _entry(
        "prabhu2020gdumb",
        2020,
        "Prabhu, Ameya and Torr, Philip H. S. and Dokania, Puneet K.",
        "GDumb: A Simple Approach that Questions Our Progress in Continual Learning",
        booktitle=_ECCV,
    ),
}
PAPERS["balanced-replay"] = PAPERS["replay"]
