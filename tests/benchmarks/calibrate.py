"""Fits the planner's prices to a GPU, and says how far its picks are from the fastest plans.

python -m tests.benchmarks.calibrate draw 1 400 > drawn.csv      random problems: seed and count
python -m tests.benchmarks.calibrate time drawn.csv times.jsonl  a profile's plans, on GPU 0
python -m tests.benchmarks.calibrate fit times.jsonl ...         rewrites prices and correction
python -m tests.benchmarks.calibrate judge other.jsonl           on problems that were not fitted
"""

import json
import multiprocessing
import statistics
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

from gemm_cli.device.interface import Target
from gemm_cli.errors import UnsupportedError
from gemm_cli.kernels import catalogue, cost, planner, prices
from gemm_cli.kernels.demand import Demand, demand
from gemm_cli.kernels.plan import Plan, sides
from gemm_cli.problem import KINDS, TRANSPOSES, Problem
from gemm_cli.settings import Settings
from gemm_cli.workloads import profiles
from tests.benchmarks.network import fit_network

CHOICES = ("swapped", "prepared", "group", "slices", "whole_tiles", "in_cluster")
PULL = 0.05  # towards the present prices, which holds those that the times say little about
NOISY_BELOW = 15.0  # µs: shorter times owe more to the launch's jitter than to the plan
OWN_PULL = 0.2  # towards 1, for the factors of single kernels


@click.group(help=__doc__)
def calibrate():
    pass


@calibrate.command()
@click.argument("seed", type=int)
@click.argument("count", type=int)
def draw(seed, count):
    random = np.random.default_rng(seed)
    classes = {  # by their odds: the ranges of m, n and k, as powers of two
        0.5: [(5, 13), (5, 13), (5, 14)],
        0.3: [(8, 15), (0, 7.2), (7, 14)],  # skinny
        0.12: [(4, 10), (0, 8), (14, 19)],  # deep
        0.08: [(11, 13.5), (11, 13), (9, 13)],  # large
    }
    print("kind,transpose,m,n,k,batch,beta,epilogue")
    while count:
        spans = classes[random.choice(list(classes), p=list(classes))]
        multiple = random.choice([1, 1, 8, 16, 16, 64, 64, 128, 128])
        sizes = [int(2 ** random.uniform(*span)) for span in spans]
        m, n, k = (size if size < 32 else -(-size // multiple) * multiple for size in sizes)
        m, n = random.permutation([m, n])
        batch = 1 if random.random() < 0.92 or m * n * k > 2**27 else int(2 ** random.uniform(2, 9))
        if m * n * k * batch < 2e11 and (m + n) * k * batch < 2.5e8:
            kind, beta = list(KINDS)[count % len(KINDS)], int(random.random() < 0.08)
            epilogue = "gelu" if random.random() < 0.06 and kind != "igemm" else "none"
            print(kind, random.choice(TRANSPOSES), m, n, k, batch, beta, epilogue, sep=",")
            count -= 1


def promising(target, native, problem):
    """The pick, the cheapest plans, and some of each kernel that comes near. Fewer if long."""
    entries = catalogue.entries_of(problem.kind)
    entries = [entry for entry in entries if not native or entry.math == problem.kind.math]
    pick, priced = planner.pick(problem, entries, target), []
    for entry in entries:
        with suppress(UnsupportedError):
            plans = planner.plans(problem, entry, target)
            priced += [(cost.microseconds(plan, target), plan) for plan in plans]
    priced.sort(key=lambda pair: pair[0])
    least = priced[0][0]
    most = 10 if least > 1000 else 24 if least > 150 else 50 if least > 50 else 80
    kernels, groups, ranked = Counter(), Counter(), []
    for price, plan in priced:
        group = plan.entry, plan.group
        handicap = 0.06 * groups[group] + (0.012 * kernels[plan.entry] or -0.25)
        ranked.append((0 if plan == pick else price / least + handicap, price, plan))
        kernels[plan.entry] += 1
        groups[group] += 1
    return [(price, plan) for _, price, plan in sorted(ranked, key=lambda row: row[0])[:most]]


def sample(sampler, everyone, rivals):
    """Each takes turns with cuBLAS alone, so that as much of its code is evicted as in a run."""

    def run(series):
        sampler.rest()
        series.launch()
        sampler.take([*rivals, series] * (1 if series.guess > 100 else 2), observe=False)

    for series in everyone:
        run(series)
    fastest = min(min(series.samples) for series in everyone)
    close = [series for series in everyone if min(series.samples) < 1.1 * fastest + 0.3]
    for series in close * (0 if fastest > 1000 else 1 if fastest > 50 else 2):
        run(series)


@calibrate.command("time")
@click.argument("profile")
@click.argument("out", type=click.File("w"))
@click.option("--native", is_flag=True, help="Without emulated arithmetic.")
def time_plans(profile, out, native):
    from gemm_cli.device.gpu import Gpu
    from gemm_cli.measure.sampler import Sampler, Series, nothing
    from gemm_cli.measure.verification import Verifier
    from gemm_cli.providers.builtin import Planned
    from gemm_cli.providers.cublas import Cublas

    problems = [task.problem.column_major() for task in profiles.load(profile, {})]
    with multiprocessing.Pool() as pool:
        gpu = Gpu(0)
        cublas = Cublas(gpu)
        verifier, sampler = Verifier(gpu, Settings(), cublas), Sampler(gpu, "events", True)
        for found in pool.imap(partial(promising, gpu.target, native), problems):
            problem = found[0][1].problem
            candidates = [Planned(gpu, plan) for _, plan in found]
            baselines = {each.name: each for each in cublas.candidates(problem)[::-1]}.values()
            operands, rivals = verifier.prepare(problem, [*candidates, *baselines]).operands, []
            for baseline in baselines:
                with suppress(UnsupportedError):
                    rivals.append(sampler.warm_up(baseline.bind(operands).launch, nothing))
            everyone = [
                Series(candidate.bind(operands).launch, nothing, guess=price)
                for candidate, (price, _) in zip(candidates, found, strict=True)
            ]
            sample(sampler, everyone, rivals)
            rows = [
                [statistics.median_low(series.samples), plan.entry.name]
                + [getattr(plan, name) for name in CHOICES]
                for series, (_, plan) in zip(everyone, found, strict=True)
            ]
            described = vars(problem) | {"kind": problem.kind.name}
            print(json.dumps([asdict(gpu.target), described, rows]), file=out, flush=True)


def read(paths):
    """A row for each timed plan of a kernel that the catalogue still has."""
    entries = {(entry.kind, entry.name): entry for entry in catalogue.ENTRIES}
    lines = [line for path in paths for line in Path(path).read_text().splitlines()]
    rows = []
    for number, (target, described, plans) in enumerate(map(json.loads, lines)):
        problem = Problem(**described | {"kind": KINDS[described["kind"]]})
        for time, name, swapped, prepared, group, *others in plans:
            if entry := entries.get((problem.kind, name)):
                sources = sides(problem)[:: -1 if swapped else 1]
                plan = Plan(
                    problem, entry, swapped, sources, tuple(prepared), tuple(group), *others
                )
                rows.append((number, problem.kind.name, plan, Target(**target), time))
    table = pd.DataFrame(rows, columns=["problem", "kind", "plan", "target", "time"])
    return table.assign(fastest=table.groupby("problem")["time"].transform("min"))


def show_regret(table):
    """`table` has a column of prices."""

    def regret(rows):
        plans = list(rows["plan"])
        pick = planner.best(zip(rows["price"], plans, strict=True), rows["target"].iloc[0])
        return np.log(rows["time"].iloc[plans.index(pick)] / rows["time"].min())

    regrets = table.groupby(["kind", "problem"]).apply(regret)
    print("The pick's time over the fastest plan's")
    print(np.exp(regrets.groupby("kind").agg(["mean", "max"])).round(3))
    print(f"Geometric mean of {len(regrets)} problems: {np.exp(regrets.mean()):.3f}")
    print(f"Median error of a price: {np.median(abs(table['price'] / table['time'] - 1)):.1%}")


@calibrate.command()
@click.argument("paths", nargs=-1, required=True)
def judge(paths):
    table = read(paths)
    table["price"] = list(map(cost.microseconds, table["plan"], table["target"], strict=True))
    show_regret(table)


@calibrate.command()
@click.argument("paths", nargs=-1, required=True)
def fit(paths):
    from scipy import sparse

    table = read(paths)
    demanded = list(map(demand, table["plan"], table["target"], strict=True))
    demands = Demand(*np.array(demanded, order="F").T)
    kinds = (prices.Own, prices.Loop, prices.Family, prices.Passes)
    groups = {
        name: values._asdict()
        for entry in catalogue.ENTRIES
        for name, values in zip(prices.names_of(entry), prices.prices_of(entry), strict=True)
    }
    start = np.array([value for group in groups.values() for value in group.values()], float)
    is_own = np.array(
        [len(group) == len(prices.Own._fields) for group in groups.values() for _ in group]
    )
    # For each field of each kind of prices, where each plan finds its value in `start`.
    offsets = dict(zip(groups, np.cumsum([0, *map(len, groups.values())]), strict=False))
    owners = zip(*(prices.names_of(plan.entry) for plan in table["plan"]), strict=True)
    places = np.concatenate(
        [
            np.add.outer(range(len(kind._fields)), [offsets[name] for name in owner])
            for kind, owner in zip(kinds, owners, strict=True)
        ]
    )
    start[is_own] = 1
    pull = np.where(is_own, OWN_PULL, PULL)

    def predict(values):
        fields = iter(values)
        return cost.price(demands, *(kind(*(next(fields) for _ in kind._fields)) for kind in kinds))

    times, problems = table["time"].to_numpy(), table["problem"].to_numpy()
    member = sparse.csr_array((np.ones(len(table)), (table.index, problems)))

    def linearise(changes, step=1e-5):
        values = (start * np.exp(changes))[places]
        predicted, slopes = predict(values), []
        for field in range(len(places)):
            moved = [*values[:field], values[field] * (1 + step), *values[field + 1 :]]
            slopes.append((predict(moved) / predicted - 1) / step)
        where = np.tile(table.index, len(places)), places.ravel()
        return predicted, sparse.csr_array((np.ravel(slopes), where), (len(table), len(start)))

    def normal_equations(predicted, slopes):
        """Plans matter if they are fast or seem so. An error that they share matters less."""
        cheapest = pd.Series(predicted).groupby(problems).transform("min")
        weights = np.maximum(table["fastest"] / times, cheapest / predicted).to_numpy() ** 6
        weights /= 1 + (NOISY_BELOW / times) ** 2
        shared = -0.7 * member.T @ sparse.diags_array(weights / (member @ (member.T @ weights)))
        errors = np.log(predicted / times)
        errors += member @ (shared @ errors)
        weights /= np.hypot(1, errors * np.sqrt(weights) / 0.04)
        # The errors' slopes are `wide @ narrow`, which is too dense to multiply out.
        wide = sparse.hstack([slopes, member])
        narrow = np.vstack([np.eye(len(start)), (shared @ slopes).toarray()])
        trusted = wide.T @ sparse.diags_array(weights)
        return narrow.T @ (trusted @ wide @ narrow), narrow.T @ (trusted @ errors)

    # Damped Gauss-Newton steps on the logarithms, with less weight for errors over a few percent.
    changes = np.zeros(len(start))
    for _ in range(30):
        curvature, gradient = normal_equations(*linearise(changes))
        step = np.linalg.solve(curvature + np.diag(pull**2 + 0.02), gradient + pull**2 * changes)
        changes -= 0.7 * step.clip(-0.4, 0.4)
    fitted = start * np.exp(changes)
    lines = [
        f"{json.dumps(name)}: "
        + json.dumps(
            {
                field: float(f"{value:.4g}")
                for field, value in zip(group, fitted[offsets[name] :], strict=False)
            }
        )
        for name, group in sorted(groups.items())
    ]
    prices.PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    table["price"] = predict(fitted[places])
    fit_network(table)
    show_regret(table)


if __name__ == "__main__":
    calibrate()
