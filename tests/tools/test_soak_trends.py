"""The soak test's gauges see what a process holds, and tell growth from noise."""

import os
from random import Random

import pytest

from harness.soak.gauges import Sample, leftovers, take_sample, trends

LEVEL = Sample(megabytes=40, descriptors=80, threads=30, mappings=400)


def run_of(change=lambda name, number: 0):
    random = Random(1)
    return [Sample(*(level * (random.uniform(0.95, 1.05) + change(name, number))
                     for name, level in LEVEL._asdict().items())) for number in range(80)]


@pytest.mark.parametrize("leaking", Sample._fields)
def test_a_slow_leak_is_a_trend(leaking):
    found = trends(run_of(lambda name, number: number / 150 if name == leaking else 0))
    assert [trend.split()[0] for trend in found] == [leaking]


@pytest.mark.parametrize("change", [
    lambda name, number: 0, lambda name, number: min(number, 15) / 10,
    lambda name, number: 3 if number % 13 == 0 else 0, lambda name, number: -number / 200],
    ids=["noise", "warm-up", "spikes", "decline"])
def test_other_changes_are_not(change):
    assert not list(trends(run_of(change)))


def test_loud_noise_is_no_trend_and_hides_no_large_leak():
    random = Random(2)
    assert not list(trends(run_of(lambda name, number: random.random())))
    assert len(list(trends(run_of(lambda name, number: random.random() + number / 40)))) == 4


def test_an_idle_node_must_give_back_descriptors_and_threads():
    assert not leftovers(LEVEL, LEVEL._replace(descriptors=85, megabytes=60))
    assert len(leftovers(LEVEL, LEVEL._replace(descriptors=95, threads=40))) == 2


def test_a_run_that_is_too_short_does_not_pass():
    assert list(trends([LEVEL] * 3))


def test_real_leaks_are_seen():
    samples, descriptors, blocks = [], [], []
    for _ in range(8):
        descriptors += [os.open(os.devnull, os.O_RDONLY) for _ in range(20)]
        blocks.append(b"x" * int(max(8, samples[0].megabytes / 8 if samples else 0) * 2**20))
        samples.append(take_sample(os.getpid()))
    for descriptor in descriptors:
        os.close(descriptor)
    assert {trend.split()[0] for trend in trends(samples)} >= {"megabytes", "descriptors"}
