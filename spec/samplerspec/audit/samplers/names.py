"""What names suggest. A name narrows what is asked of a sampler; behaviour decides the rest."""

import re
from dataclasses import dataclass


def words(name: str) -> str:
    """`self.stepSize` as `step size`."""
    bare = re.split(r"[.:\[]", name.rstrip("]'\""))[-1].strip("'\"")
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_+", " ", bare).lower().strip()


@dataclass(frozen=True)
class Hint:
    pattern: str

    def __call__(self, name: str) -> bool:
        return bool(re.search(self.pattern, words(name)))

    def within(self, text: str) -> bool:
        return bool(re.search(self.pattern, text.replace("_", " "), re.I))


TIME_STEP = Hint(r"^(dt|delta t|δt|time ?step|dtau)$")
STEP = Hint(
    r"^(h|dt|ds|tau|eta|eps\w*|lr|delta|pas|paso|[ηετ]|δt|delta t|dtau|alpha)$"
    r"|step(?!s)|learning|schritt|步长"
)
WIDTH = Hint(
    r"^(s|w|sd|dx)$|sig|σ|scale|width|std|\bsd\b|prop|jump|radius|ecart|écart|largeur|amplitude|max"
)
TEMPERATURE = Hint(r"^(k ?b? ?t|t|temp\w*|[βT]|beta|inv temp\w*)$|temperat|températ|温度|온도")
SURELY_TEMPERATURE = Hint(r"^k ?b? ?t$|temperat|températ")
INVERSE = Hint(r"beta|β|inv")
BOLTZMANN = Hint(r"^k ?b?$|boltz")
FRICTION = Hint(r"^(gamma|zeta|xi|[γζ])$|frict|damp|drag|frottement|mobil")
MASS = Hint(r"^m$|mass")
MOMENTUM = Hint(r"^[pvr] ?(0|init\w*|current|old)?$|mom|vel")
START = Hint(
    r"^(x|q|z|w|theta|θ|pos\w*|state|y) ?(0|init\w*|start|current|old|prev)?$|init|start|^current"
)
COUNT = Hint(r"^(n|l|t|m)$|^(n|num|nb) ?\w|steps|iter|samples|draws|size$")
TRAJECTORY = Hint(r"^l$|leap|traj|path|^(n|num|nb) ?(steps|pas)$|^steps$")
BURN_IN = Hint(r"burn|warm|discard|equil")
SCHEDULE = Hint(r"beta|alpha|[αβ]|abar|\bab\b")

GRADIENT = Hint(
    r"grad|score|force|deriv|nabla|prime|accel|drift|∇|kraft|fuerza"
    r"|^d ?(u|v|e|h|f|log\w*|pot\w*)( ?d ?\w+)?$|^d log"
)
OF_LOG_DENSITY = Hint(r"^(?!.*(neg|minus|nll)).*(score|log)")
LOG_DENSITY = Hint(r"^(?!.*(neg|minus|nll))(log|ln|lp\b)|log ?(p|d|t)")
ENERGY = Hint(r"^(u|v|e|h|nll)$|energ|énerg|poten|hamilton|neg\w* ?log|action")
DENSITY = Hint(r"^(p|pi|f)$|pdf|dens|dichte|target|cible|posterior|prob")
LIKELIHOOD = Hint(r"lik|vraisembl|^ll$|chi ?(2|sq)")
PRIOR = Hint(r"prior")
PRIOR_IN_PROPOSAL = Hint(r"\bp ?cn\b|crank|ellip\w* slice|^ellip|reference measure")
NOISE_MODEL = Hint(r"\b(eps|noise|bruit)")
FORCE = Hint(r"force|accel|kraft|fuerza")

LEAPFROG = Hint(r"leap ?frog|verlet|saute ?mouton|st[oö]e?rmer|蛙跳")
INTEGRATOR = Hint(rf"{LEAPFROG.pattern}|euler|runge|rk\d|integr|symplect")
LANGEVIN = Hint(
    r"langevin|brown|sgld|\bula\b|baoab|wiener|ornstein|maruyama|\bsde\b"
    r"|朗之万|郎之万|布朗|랑주뱅|랑제뱅|브라운|ランジュバン|ブラウン|ланжевен"
)
SAMPLER = Hint(
    rf"metropol|mcmc|\bmh\b|hmc|nuts|mala\b|gibbs|\brwm|slice|sampler|ddpm|ddim|thermostat|{LANGEVIN.pattern}|{LEAPFROG.pattern}"
)
NOT_STATIONARY = Hint(r"anneal|cool|recuit|temper(ing|ed)|adapt|\btun(e|ing)|wang|退火|담금질")
SWITCH = Hint(r"correct|adjust|hastings|metropoli|\bmh\b|bug|wrong|accept|jacobian|reject|fix")
DIFFUSION = Hint(r"diffusi|ddpm|difusi|扩散|擴散|拡散|확산|диффуз")
BACKWARD = Hint(r"revers|backward|denois|posterior|^p sample|invers|ddim|generat|predict")
STAGGERED = Hint(r"stagger|interleav|half.integer|décalé|demi.entier|versetzt|交错|엇갈")
