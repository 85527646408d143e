import json
import tomllib
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mortaudit as ma
from mortaudit.claims import claim_file
from mortaudit.core.export import to_json

GONE = object()
EXAMPLES = [
    *sorted(claim_file.FOLDER.glob("*.toml")),
    Path(__file__).parents[2] / "docs/examples/falls-claim.toml",
]


def change(content, place, value):
    *path, last = place
    table = reduce(getitem, path, content)
    if value is GONE:
        del table[last]
    else:
        table[last] = value


@pytest.mark.parametrize(
    ("place", "value", "sentence"),
    [
        (("studies", 1, "events"), 50_000, "studies[2].events (50,000) is above sample (40,000)"),
        (("studies", 0, "sample"), GONE, "studies[1].sample is missing"),
        (("studies", 0, "events"), "12", "studies[1].events must be a whole number"),
        (("studies", 0, "events"), True, "studies[1].events must be a whole number"),
        (("studies", 0, "events"), -1, "studies[1].events must be at least 0"),
        (("studies", 0, "preventable_share"), 44, "preventable_share must be at most 1; write 44%"),
        (("studies", 0, "counted"), "fatal", "studies[1].counted must be 'present'"),
        (("studies", 0, "name"), "South", "studies[1].name is also another study's"),
        (("studies", 0, "mix", "age", "old"), 0.5, "studies[1].mix.age has shares that sum to 1.3"),
        (("studies", 0, "mix"), {"sex": {"male": 1}}, "studies[1].mix.sex is not among"),
        (("studies", 0, "mix"), GONE, "studies[1].covers is missing"),
        (("studies", 0, "covers"), {"age": ["ancient"]}, "covers.age has 'ancient'"),
        (("studies", 0, "covers"), {"age": ["old"]}, "studies[1].mix cannot be met"),
        (("studies", 0, "covers"), {"age": []}, "studies[1].covers leaves no one"),
        (("studies", 0, "preventible_share"), 0.5, "preventible_share is not a field"),
        (("studies",), [], "studies is empty"),
        (("target", "groups", 0, "share"), 0.4, "target.groups has shares that sum to 0.9"),
        (("target", "groups", 1, "deaths"), GONE, "target.groups[2].deaths must be given"),
        (("target", "groups", 1, "age"), "young", "target.groups[2] repeats"),
        (("target", "deaths"), 9000, "target.deaths (9,000) is not the sum of its groups'"),
        (("target", "size"), GONE, "target.size is missing"),
        (("target", "size"), 0, "target.size must be at least 1"),
        (("target",), GONE, "target is missing"),
        (("published", "deaths"), float("nan"), "published.deaths must be a finite number"),
        (("published", "lower"), 10, "published.upper is missing"),
        (("published", "studies"), ["West"], "published.studies lists 'West'"),
        (("agrees_with",), ["absent.toml"], "agrees_with[1] cannot be read"),
        (("reestimate",), {"preventable": {"events": 3}}, "reestimate.preventable needs either"),
    ],
)
def test_a_malformed_claim_gets_one_sentence(place, value, sentence, sound, write, cli):
    claim = sound()
    change(claim, place, value)
    run = cli("claim", write(claim))
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert "claim.toml: " in run.err and sentence in run.err


def test_a_misspelt_field_is_pointed_out(sound, write):
    claim = sound()
    claim["studies"][0]["sampel"] = claim["studies"][0].pop("sample")
    with pytest.raises(ma.InputError, match=r"sample is missing.*'sampel'"):
        ma.claim(write(claim))


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        (b"deaths = 251,454", "line 1"),
        (b"title = 'Espa\xf1a'", "UTF-8"),
        (b"x = " + b"[" * 50_000, "not valid TOML"),
        (b"x = " + b"9" * 5_000, "not valid TOML"),
        (b"#" * 1_000_001, "limit"),
        (b"", "title is missing"),
    ],
    ids=["comma", "encoding", "nesting", "digits", "size", "empty"],
)
def test_an_unreadable_file_gets_one_sentence(content, sentence, tmp_path):
    (tmp_path / "claim.toml").write_bytes(content)
    with pytest.raises(ma.InputError, match=sentence):
        ma.claim(tmp_path / "claim.toml")


@pytest.mark.parametrize("name", ["makary", ".", "x" * 5000, "a\0b"], ids=len)
def test_an_unknown_name_lists_the_bundled_claims(name):
    with pytest.raises(ma.InputError, match="makary-2016 or newman-toker-2024"):
        ma.claim(name)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = EXAMPLES[-1].read_text().replace('"present"', '"Present"')
    (tmp_path / "claim.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert ma.claim(tmp_path / "claim.toml").findings == ma.claim(EXAMPLES[-1]).findings


def places(content, path=()):
    items = content.items() if isinstance(content, dict) else enumerate(content)
    for key, item in items:
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


def audits_or_refuses(read):
    try:
        found = read()
    except ma.InputError as error:
        assert "\n" not in str(error) and "claim.toml" in str(error)
    else:
        assert json.loads(to_json(found.to_json()))["reproduced"] == found.reproduced
        assert not any("unknown" in finding.message for finding in found.findings)


VALUES = st.recursive(
    st.sampled_from([0, 1, 0.0, 1e-300, 1e-12, 0.5, 10**12, True, "present", "", "age", "85+"])
    | st.integers()
    | st.floats()
    | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=2,
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=400)
@given(st.sampled_from(EXAMPLES), st.data())
def test_fuzzed_fields_never_crash(write, example, data):
    content = tomllib.loads(example.read_text())
    for _ in range(data.draw(st.integers(1, 2))):
        place = data.draw(st.sampled_from(list(places(content))))
        change(content, place, data.draw(st.just(GONE) | VALUES))
    audits_or_refuses(lambda: ma.claim(write(content)))


@settings(max_examples=200)
@given(st.sampled_from(EXAMPLES), st.floats(0, 1), st.integers(0, 30), st.text(max_size=5))
def test_fuzzed_text_never_crashes(write, example, where, cut, inserted):
    text = example.read_text()
    start = int(where * len(text))
    path = write({})
    path.write_text(text[:start] + inserted + text[start + cut :], encoding="utf-8")
    audits_or_refuses(lambda: ma.claim(path))
