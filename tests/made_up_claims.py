import json

import numpy as np
import pytest


def to_toml(value, top=True):
    if isinstance(value, dict):
        pairs = [f"{json.dumps(key)} = {to_toml(item, False)}" for key, item in value.items()]
        return "\n".join(pairs) if top else "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(to_toml(item, False) for item in value) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def simulate_sound_claim(seed=0, sample=40_000):
    """Three large random samples of the target, summed rightly. The old are far more at risk."""
    rng = np.random.default_rng(seed)
    shares, rates, size = [0.5, 0.3, 0.2], [0.0002, 0.002, 0.008], 5_000_000
    ages = ["young", "middle", "old"]
    studies = []
    for name in ("North", "South", "East"):
        people = rng.multinomial(sample, shares)
        events = int(rng.binomial(people, rates).sum())
        mix = {"age": dict(zip(ages, (people / sample).tolist(), strict=True))}
        counts = {"events": events, "sample": sample, "printed_rate": round(events / sample, 5)}
        studies.append({"name": name, "counted": "contributed", "mix": mix, **counts})
    rate = sum(study["events"] for study in studies) / (3 * sample)
    groups = [
        {"age": age, "share": share, "deaths": 10 * risk * share * size}
        for age, share, risk in zip(ages, shares, rates, strict=True)
    ]
    return {
        "title": "A simulated claim",
        "published": {"deaths": round(rate * size), "counts": "contributed"},
        "target": {"name": "Everyone", "size": size, "groups": groups},
        "studies": studies,
    }


@pytest.fixture(scope="session")
def sound():
    return simulate_sound_claim


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")

    def written(content, name="claim.toml"):
        (folder / name).write_text(to_toml(content))
        return folder / name

    return written
