"""``claim``, ``pool``, and the effective draws a second of the pooling model."""

import re

import numpy as np
import pandas as pd
from scipy.special import expit

import inference_baselines as baselines
import mortaudit
import timing
from mortaudit.claims import claim_file
from mortaudit.inference import random_effects
from mortaudit.inference.sampling import diagnose
from mortaudit.medical_error import evidence
from timing import Comparison

SURVEY = claim_file.FOLDER / f"{evidence.SURVEY}.csv"


def simulated_studies(count):
    rng = np.random.default_rng(count)
    total = rng.integers(100, 2000, count)
    events = rng.binomial(total, expit(rng.normal(-3.3, 0.4, count)))
    return pd.DataFrame({"study": range(count), "events": events, "total": total})


def repeated_claim(copies):
    """The bundled claim, with its four studies entered many times under new names."""
    text = (claim_file.FOLDER / f"{evidence.CLAIM}.toml").read_text()
    start, end = text.index("[[studies]]"), text.index("[reestimate]")
    renamed = (re.sub(r'(?m)^name = "', f'name = "{n} ', text[start:end]) for n in range(1, copies))
    return text[:end] + "".join(renamed)


def command_and_call(name, size, path, *more, **options):
    arguments = [str(argument) for argument in (path, *more)]
    script = f"import inference_baselines as b; b.{name}(*{arguments})"
    flags = [f"--{option}={value}" for option, value in options.items()]
    ours, theirs = timing.command(name, path, *flags, repeat=3), timing.python(script, repeat=3)
    label = " ".join([name, *flags]).replace("=", " ")
    yield Comparison(f"`{label}`, command, {size}", ours.seconds, theirs.seconds)
    ours = timing.call(lambda: getattr(mortaudit, name)(path, **options), 5)
    theirs = timing.call(lambda: getattr(baselines, name)(*arguments), 5)
    yield Comparison(f"`{label}`, call, {size}", ours, theirs)


def draws_a_second(label, events, total):
    """The baseline is not charged for compiling. Our draws are independent."""
    seconds = timing.call(lambda: random_effects.posterior(events, total), 5)
    plain = baselines.posterior(events, total, random_effects.DRAWS // 4)
    theirs = diagnose({name: plain[name].to_numpy() for name in ("mean", "tau")}, 0)
    rates = random_effects.DRAWS / seconds, theirs.effective_draws / plain.attrs["sampling_time"]
    return Comparison(f"effective draws, {label}", *rates, "a second", more_is_better=True)


def run(scratch):
    for count in (5, 2000):
        simulated_studies(count).to_csv(scratch / "studies.csv", index=False)
        size = f"{count:,} studies"
        yield from command_and_call("pool", size, scratch / "studies.csv", method="ml")
    for copies in (1, 250):
        (scratch / "claim.toml").write_text(repeated_claim(copies))
        size = f"{4 * copies:,} studies"
        yield from command_and_call("claim", size, scratch / "claim.toml", SURVEY)

    admissions = mortaudit.claim(evidence.CLAIM).studies.dropna(subset="lower")
    reviews, many = evidence.table("death_reviews").query("comparable"), simulated_studies(100)
    for label, events, total in (
        ("3 studies of admissions", admissions["events"], admissions["sample"]),
        ("5 death reviews", reviews["events"], reviews["total"]),
        ("100 studies", many["events"], many["total"]),
    ):
        yield draws_a_second(label, events.to_numpy(), total.to_numpy())
