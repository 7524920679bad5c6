"""--why on random schemas, rules and streams: each answer is there, at the right time, and is a valid derivation."""

import os
import re
from collections import Counter

import pytest

from support.datalog import Graph, atoms, filled
from support.derivations import Checker, read_answers, second_of
from support.random_reasoning import NODES, PREFIXES, Job

FIRST = int(os.environ.get("MILLRACE_RANDOM_SEED", "1"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("MILLRACE_RANDOM_QUERIES", "400")) // 4)


def questions_for(job, kb, windows):
    """Facts that follow, facts that may not, and patterns."""
    stated = job.kb.union(*(facts for _, facts in job.events))
    chosen = job.facts(2)
    for facts in (
        kb,
        set().union(*windows.values()),
        {fact for fact in kb if any(fact in w for w in windows.values())},
    ):
        derived = sorted(fact for fact in facts - stated if fact[0] in NODES)
        chosen |= set(job.sample(derived, min(len(derived), 4)))
    node = job.choice(NODES)
    patterns = [
        job.pattern.split(" . ")[0],
        job.atom("?x", "?x"),
        job.choice([f"?x owl:sameAs {node}", f"{node} ?p ?y"]),
    ]
    return sorted({*map(" ".join, chosen), *patterns})


def matches(question, facts):
    pattern = atoms(question)
    found = {fact for values in Graph(facts).matches(pattern, {}) for fact in filled(pattern, values)}
    return {fact for fact in found if fact[0][0] != '"'}


def expected_places(question, kb, windows):
    first = next((now for now, facts in windows.items() if matches(question, facts)), None)
    if not matches(question, kb):
        return ["it never held" if first is None else first]
    return ["the KB", "no window held it, but only the KB" if first is None else first]


def check(job, question, place, root, kb, windows):
    rules = dict(enumerate(job.written_rules(), start=PREFIXES.count("\n") + 1))
    if place == "the KB":
        assert root.fact in matches(question, kb)
        Checker(job.kb | job.lists, {}, rules).check(root)
        return
    events = {n: event for n, event in enumerate(job.events) if place - job.range < event[0] <= place}
    assert root.fact in matches(question, windows[place])
    rests_on_event = Checker(job.kb | job.lists, events, rules, kb | windows[place]).check(root)
    assert rests_on_event or any("NOT EXISTS" in line.text for line in root.lines())


@pytest.mark.parametrize("seed", SEEDS)
def test_each_answer(millrace, write, seed):
    job = Job(seed)
    arguments, (kb, windows) = job.arguments(write), job.closures()
    questions = questions_for(job, kb, windows)
    asking = [word for question in questions for word in ("--why", question)]
    outcome = millrace.run(*arguments, *asking)
    assert outcome.out == millrace.run(*arguments).out

    answers, places = read_answers(outcome.err), {question: [] for question in questions}
    for answer in answers:
        question, where, verdict = re.fullmatch(r"(\S+ \S+ \S+)(?:, in (.*):|: (.*))", answer.text).groups()
        place = verdict or (where if where == "the KB" else second_of(where.split()[-1]))
        places[question].append(place)
        assert len(answer.below) == (verdict is None)
        for root in answer.below:
            check(job, question, place, root, kb, windows)
    assert places == {question: expected_places(question, kb, windows) for question in questions}
    assert read_answers(millrace.run(*arguments, *asking, "--batch-triples", 1, "--threads", 3).err) == answers


def test_most_questions_are_about_derived_facts():
    kinds = Counter()
    for job in map(Job, range(20)):
        kb, windows = job.closures()
        stated = job.kb.union(*(facts for _, facts in job.events))
        held = kb.union(*windows.values())
        kinds.update(bool(matches(question, held - stated)) for question in questions_for(job, kb, windows))
    assert kinds[True] > kinds[False] > 20


VALID = """q.rq: why :a :p :c, in the KB:
  :a :p :c  [by prp-trp]
    :p a owl:TransitiveProperty  [stated in the KB]
    :a :p :b  [stated in the KB]
    :b :p :c  [stated in the KB]
"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("prp-trp", "prp-symp"),
        (":a :p :c  [", ":c :p :a  ["),
        (":b", ":d"),
        ("    :p a owl:TransitiveProperty  [stated in the KB]\n", ""),
        (":b :p :c  [stated in the KB]", ":b :p :c  [by prp-trp, as above]"),
    ],
)
def test_the_checker_refuses_a_wrong_derivation(right, wrong):
    kb = set(atoms(":p a owl:TransitiveProperty . :a :p :b . :b :p :c"))
    Checker(kb).check(read_answers(VALID)[0].below[0])
    with pytest.raises((AssertionError, KeyError)):
        Checker(kb).check(read_answers(VALID.replace(right, wrong))[0].below[0])
