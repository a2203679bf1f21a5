"""Fits the network of gemm_cli/kernels/correction.py to what the prices leave unexplained."""

import json

import numpy as np
import pandas as pd

from gemm_cli.kernels import correction

HIDDEN = 64
DECAY = 0.5  # of the weights; chosen, like HIDDEN, on problems that were not fitted
ROUNDS = 4
SHARED = 0.8  # how much is forgiven of an error that all of a problem's plans share
NOISY_BELOW = 8.0  # µs
SQUARED_BELOW = 0.02  # larger errors count only in proportion


def fit_network(table):
    """`table` is calibrate.read's, with a column of prices. Rewrites correction.json."""
    from scipy.optimize import minimize

    cheapest = table.groupby("problem")["price"].transform("min")
    table = table.assign(excess=table["price"] / cheapest)[cheapest <= correction.LONGEST]
    table = table[table["excess"] < correction.NEAR + 0.05]
    rows = table[["price", "plan", "target"]].itertuples(index=False)
    features = np.array([correction.features(*row) for row in rows])
    typical = pd.DataFrame(features).where(features > 0).median().fillna(1).to_numpy() / 4
    logarithms = np.log1p(features / typical)
    spread = np.maximum(logarithms.std(axis=0), 0.01)
    scales = typical, features.max(axis=0), logarithms.mean(axis=0), spread

    def network_of(values):
        *weights, offsets, outputs = values.reshape(-1, HIDDEN)
        return correction.Network(*scales, np.array(weights), offsets, outputs)

    values = np.random.default_rng(0).normal(0, 0.1, (len(typical) + 2) * HIDDEN)
    inputs = network_of(values).inputs(features)
    times, problems = table["time"].to_numpy(), pd.factorize(table["problem"])[0]
    wanted = np.log(times / table["price"].to_numpy())
    # Plans matter if they are fast or seem so.
    importance = np.maximum(table["fastest"] / times, 1 / table["excess"]).to_numpy() ** 6
    # A long problem has few timed plans, and must not count the less for it.
    totals = np.bincount(problems, importance)
    importance *= totals.mean() / (totals[problems] + 2) / np.hypot(1, NOISY_BELOW / times)

    def shared(values):
        return (
            SHARED * (np.bincount(problems, values) / np.bincount(problems, importance))[problems]
        )

    def loss_and_gradient(values):
        network = network_of(values)
        hidden = network.hidden(inputs)
        errors = network.logarithms(hidden) - wanted
        errors -= shared(importance * errors)
        losses = np.hypot(errors, SQUARED_BELOW)
        slopes = importance * errors / losses
        slopes = correction.UNIT * (slopes - importance * shared(slopes))
        inner = np.outer(slopes, network.outputs) * (1 - hidden**2)
        gradient = np.vstack([inputs.T @ inner, inner.sum(axis=0), slopes @ hidden])
        return importance @ losses + DECAY * values @ values / 2, gradient.ravel() + DECAY * values

    for _ in range(ROUNDS):
        values = minimize(
            loss_and_gradient, values, jac=True, method="L-BFGS-B", options={"maxiter": 150}
        ).x
        # Where it now picks a slow plan, that one and the fastest matter more.
        network = network_of(values)
        left = network.logarithms(network.hidden(inputs)) - wanted
        picks = pd.Series(times * np.exp(left)).groupby(problems).idxmin().to_numpy()
        fastest = pd.Series(times).groupby(problems).idxmin().to_numpy()
        missed = times[picks] > 1.04 * times[fastest] + 0.5
        importance[np.concatenate([picks[missed], fastest[missed]])] *= 2
    rounded = np.vectorize(lambda value: float(f"{value:.4g}"))
    lines = [
        f'"{name}": {json.dumps(rounded(values).tolist())}'
        for name, values in network_of(values)._asdict().items()
    ]
    correction.PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
