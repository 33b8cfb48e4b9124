"""A plugin's settings, checked. Only importing it can tell them, so the answer is cached."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from pydantic import JsonValue

from cybercl.code_keys import code_key, engine_key
from cybercl.errors import RunError, UserError
from cybercl.parameters import as_json, keywords, resolve
from cybercl.specs import Spec, Tune
from cybercl.storage import Cached, Model
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers


class Range(Model):
    low: float
    high: float
    log: bool
    whole: bool


class Signature(Cached):
    parameters: dict[str, JsonValue]
    """Every parameter's value."""
    changed: dict[str, JsonValue]
    space: dict[str, Range]


def signatures(
    wanted: Sequence[tuple[Spec, Mapping[str, Any]]],
    shared: Mapping[str, Any],
    workers: Workers,
    modules: Sequence[str] = (),
) -> list[Signature | Failure]:
    """For each spec and its own settings, the signature, or why it cannot be imported.

    ``shared`` settings reach each spec that has the key, and a key that none has is an error.
    ``modules`` are imported along with the specs, for the work that follows.
    """
    keys = [
        [code_key(spec), as_json([own, shared]), engine_key(), versions()]
        if spec.importable
        else []
        for spec, own in wanted
    ]
    found: dict[int, Signature | Failure] = {}
    for index, key in enumerate(keys):
        if key and (cached := Signature.under(key)):
            found[index] = cached
    missing = [index for index in range(len(wanted)) if index not in found]
    if missing:
        workers.preload([wanted[index][0] for index in missing], [__name__, *modules])
    jobs = [Job(_signature, (*wanted[index], shared)) for index in missing]
    for position, answer in workers.run(jobs):
        index = missing[position]
        found[index] = answer
        if keys[index] and isinstance(answer, Signature):
            answer.keep(keys[index])
    answers = [found[index] for index in range(len(wanted))]
    for answer in answers:
        if isinstance(answer, Failure) and answer.by_user:
            raise UserError(answer.message)
    sound = [answer for answer in answers if isinstance(answer, Signature)]
    known = {key for signature in sound for key in signature.parameters}
    if len(sound) == len(answers) and (unknown := shared.keys() - known):
        raise UserError.unknown(f"setting of any chosen {wanted[0][0].kind}:", min(unknown), known)
    return answers


def _signature(spec: Spec, own: Mapping[str, Any], shared: Mapping[str, Any]) -> Signature:
    try:
        build = spec.load()
    except UserError as error:
        raise RunError(str(error)) from error
    declared = keywords(build)
    given = {**own, **{key: value for key, value in shared.items() if key in declared}}
    values = as_json(resolve(build, given, repr(spec.name)))
    changed = {key: values[key] for key in given if values[key] != as_json(declared[key].default)}
    space = {}
    for name, parameter in declared.items():
        parts = get_args(parameter.annotation)
        for tune in parts:
            if isinstance(tune, Tune):
                whole = parts[0] in (int, int | None)
                space[name] = Range(low=tune.low, high=tune.high, log=tune.log, whole=whole)
    return Signature(parameters=values, changed=changed, space=space)
