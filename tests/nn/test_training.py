import numpy as np
import pytest
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer, SGDOptimizer

from ml_lab.nn import SGD, Adam, DivergenceWarning, Momentum, squared_loss, train
from tests.helpers.support import awkward_regression

X, Y = awkward_regression(n=23, d=2)
OPTIMISERS = [SGD(step_size=0.1), Momentum(step_size=0.05), Adam(step_size=0.1)]


def linear_loss(p, X, y):
    return squared_loss(X @ p["w"] + p["b"], y)


def run(**options):
    defaults = {"loss": linear_loss, "start": {"w": np.zeros(2), "b": 0}, "data": (X, Y), "optimiser": OPTIMISERS[0]}
    return train(**defaults | {"n_epochs": 300, "batch_size": 23, "rng": 0} | options)


@pytest.mark.parametrize(
    ("ours", "make_theirs"),
    [
        (SGD(step_size=0.3), lambda w: SGDOptimizer(w, 0.3, momentum=0, nesterov=False)),
        (Momentum(step_size=0.3, decay=0.7), lambda w: SGDOptimizer(w, 0.3, momentum=0.7, nesterov=False)),
        (
            Adam(step_size=0.3, mean_decay=0.7, square_decay=0.9, floor=1e-14),
            lambda w: AdamOptimizer(w, 0.3, 0.7, 0.9, 1e-14),
        ),
    ],
)
def test_the_steps_match_scikit_learn(ours, make_theirs):
    weights = [np.array([1.0, -2.0])]
    state, theirs = ours.start(weights), make_theirs(weights)
    for gradient in np.random.default_rng(0).normal(size=(9, 1, 2)):
        state = ours.step(state, list(gradient))
        theirs.update_params(weights, list(gradient))
    np.testing.assert_allclose(state.parameters, weights, rtol=1e-10)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_a_step_leaves_the_old_state_alone_and_keeps_float32(optimiser):
    state = optimiser.start({"w": np.ones(2, np.float32)})
    whole, half = (optimiser.step(state, {"w": np.ones(2)}, scale=s).parameters["w"] for s in np.array([1, 0.5]))
    assert whole.dtype == np.float32
    np.testing.assert_allclose(1 - whole, 2 * (1 - half), rtol=1e-5)
    assert state.parameters["w"].tolist() == [1, 1]


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_training_finds_the_least_squares_fit(optimiser):
    result = run(optimiser=optimiser, n_epochs=600)
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(23)]), Y)[0]
    np.testing.assert_allclose([*result.parameters["w"], result.parameters["b"]], expected, atol=1e-5)
    assert result.converged


def test_each_epoch_sees_every_example_once_in_a_new_order():
    seen, fractions = [], []

    def loss(w, rows):
        seen.append(rows)
        return 0 * w + rows.mean()

    def schedule(done):
        fractions.append((done, seen[-1]))
        return 1

    result = run(loss=loss, start=0, data=(np.arange(10),), n_epochs=2, batch_size=4, schedule=schedule)
    done, batches = zip(*fractions, strict=True)
    first, second = np.concatenate(batches).reshape(2, 10).tolist()
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second
    assert batches[0].dtype.kind == "i"
    assert done == pytest.approx(np.arange(6) / 6)
    assert result.losses == pytest.approx([4.5, 4.5])
    assert result.batch_losses == pytest.approx([batch.mean() for batch in batches])


def test_a_short_run_has_neither_converged_nor_diverged():
    result = run(n_epochs=3)
    assert not result.converged
    assert not result.diverged


@pytest.mark.parametrize(("step_size", "batch_size", "n_epochs"), [(5, 23, 300), (1e30, 1, 300), (1, 23, 1)])
def test_divergence_warns_and_leaves_finite_parameters(step_size, batch_size, n_epochs):
    with pytest.warns(DivergenceWarning, match="Lower the optimiser's step_size") as caught:
        result = run(optimiser=SGD(step_size=step_size), batch_size=batch_size, n_epochs=n_epochs)
    assert [warning.filename for warning in caught] == [__file__]
    assert result.diverged
    assert not result.converged
    assert len(result.losses) < 10
    assert np.isfinite(result.parameters["w"]).all()


def test_a_run_that_blows_up_in_its_last_step_is_caught():
    with pytest.warns(DivergenceWarning):
        result = run(n_epochs=4, batch_size=23, schedule=lambda done: 1e30 if done > 0.7 else 1)
    assert len(result.losses) > 1
    assert np.all(np.diff(result.losses) < 0)
    assert linear_loss(result.parameters, X, Y) <= result.losses[0]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: SGD(step_size=0), "step_size"),
        (lambda: Momentum(step_size=1, decay=1), "decay"),
        (lambda: Adam(square_decay=-1), "square_decay"),
        (lambda: Adam(floor=0), "floor"),
        (lambda: Adam().step(Adam().start(np.ones((2, 1))), np.ones(2)), "gradient"),
        (lambda: run(start={"w": np.zeros(2), "b": np.nan}), "parameters"),
        (lambda: run(data=X), "data"),
        (lambda: run(data=(X, Y[1:])), "data"),
        (lambda: run(data=(X * np.nan, Y)), "data"),
        (lambda: run(loss=lambda p, X, y: np.inf), "loss"),
        (lambda: run(optimiser="adam"), "optimiser"),
        (lambda: run(batch_size=0), "batch_size"),
        (lambda: run(n_epochs=0), "n_epochs"),
        (lambda: run(schedule=lambda done: -1), "schedule"),
        (lambda: run(rng=None), "rng"),
    ],
)
def test_bad_input_is_named(call, name):
    with pytest.raises(ValueError, match=f"^{name}"):
        call()
