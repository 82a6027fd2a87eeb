"""Making a learner by name."""

from typing import Annotated, Any

from pydantic import Field, ValidationError

from sim.core.errors import InputError
from sim.core.memory import require_memory
from sim.core.params import Dimension, Params, Positive, in_one_line
from sim.geometry.domains import AnyDomain, Domain
from sim.geometry.prior import Prior
from sim.learners.averaged import Averaged
from sim.learners.base import LEARNERS, Learner, Setting


class _Arguments(Params):
    dim: Dimension
    domain: AnyDomain | None
    diameter: Positive | None
    horizon: Annotated[int, Field(ge=1)] | None
    seed: Annotated[int, Field(ge=0)]
    prior: Any
    average: bool


def learner(
    kind: str | type,
    dim: int,
    *,
    diameter: float | None = None,
    domain: Domain | str | dict[str, Any] | None = None,
    horizon: int | None = None,
    seed: int = 0,
    prior: Prior | None = None,
    average: bool = False,
    **keys: Any,
) -> Learner:
    """A learner to call yourself, with `predict` and `observe`.

    `diameter` bounds that of the action sets, and is tracked if not given. The `domain` is the unit
    ball unless given; use "box" or "simplex" for costs, which must not be negative.
    """
    method, name = LEARNERS[kind], kind if isinstance(kind, str) else kind.__name__
    try:
        given = _Arguments(
            dim=dim,
            domain=domain,
            diameter=diameter,
            horizon=horizon,
            seed=seed,
            prior=prior,
            average=average,
        )
        params = method.Params.model_validate(keys)
    except ValidationError as error:
        raise InputError(f"{name}: {in_one_line(error)}") from None
    if prior is not None and not (isinstance(prior, Prior) and len(prior.mean) == given.dim):
        raise InputError(f"{name}: prior must be a sim.Prior with {given.dim} means")
    setting = Setting(
        given.dim, given.domain or method.default_domain, given.diameter, given.horizon, seed, prior
    )
    require_fit(name, method, setting, params)
    return build(method, setting, params, given.average)


def build(method: type[Learner], setting: Setting, params: Params, average: bool) -> Learner:
    made = method(setting, params)
    return Averaged(made) if average else made


def domain_for(method: type[Learner], preferred: Domain) -> Domain:
    """A world's domain if the method can work on it, or else the method's own."""
    if type(preferred).__name__.lower() in method.domains:
        return preferred
    return method.default_domain


def require_fit(name: str, method: type[Learner], setting: Setting, params: Params, copies: int = 1) -> None:
    """Refuse a learner that cannot work in this setting, before it takes any memory."""
    if method.only_dim not in (None, setting.dim):
        raise InputError(f"{name} works only in dimension {method.only_dim}, not {setting.dim}")
    if domain_for(method, setting.domain) != setting.domain:
        raise InputError(f"{name} works only on these domains: {', '.join(method.domains)}")
    when = f" in dimension {setting.dim:,}{f' for {copies:,} agents' if copies > 1 else ''}"
    require_memory(copies * method.memory(setting, params), name, when)
