"""Chapter 23."""

from typing import Any

import numpy as np

from ml_lab.exams import Draw, Values, family
from ml_lab.latent import VAE, ProbabilisticPCA, fit_pca, fit_probabilistic_pca
from ml_lab.nn import MLP, Layer
from ml_lab.regression import Linear, gp_prior


@family("work", minutes=4)
def explained_variance(draw: Draw) -> Values:
    r"""Two features have the covariance matrix $<<S>>$. What fraction of their total variance does the first principal
    component explain?

    Solution:
    - The eigenvalues solve $\lambda^2 - <<np.trace(S)>>\lambda + <<np.linalg.det(S)>> = 0$.
    - The larger is $(<<np.trace(S)>> + \sqrt{<<np.trace(S) ** 2 - 4 * np.linalg.det(S)>>})/2 = <<largest>>$.
    - By (23.2) and (23.3), the fraction is $<<largest>>/<<np.trace(S)>> = <<answer>>$.
    """
    shared = draw.signed(1, 4)
    S = np.array([[draw(2, 9), shared], [shared, draw(2, 9)]])
    draw.require(np.linalg.det(S) > 0.5)
    root = np.linalg.cholesky(2 * S).T
    largest = fit_pca(np.vstack([root, -root]), n_components=1).variances[0]  # four examples with this covariance
    answer = largest / np.trace(S)
    return locals()


@family("work", minutes=3)
def price_of_a_code(draw: Draw) -> Values:
    r"""For one example, the encoder of a variational autoencoder gives two independent Gaussian coordinates, with the
    means $<<m>>$ and the standard deviations $<<s>>$. The prior is $\mathcal N(\mathbf 0, I)$, and the expected
    log-likelihood of the example under the encoder is $<<fit>>$. Find the ELBO.

    Solution:
    - By (23.11), the first coordinate costs $(<<m[0]>>^2 + <<s[0]>>^2 - 1)/2 - \log <<s[0]>> = <<prices[0]>>$.
    - The second costs $(<<m[1]>>^2 + <<s[1]>>^2 - 1)/2 - \log <<s[1]>> = <<prices[1]>>$.
    - By (23.10), the ELBO is $<<fit>> - <<prices[0]>> - <<prices[1]>> = <<answer>>$.
    """
    m, s, fit = draw.signed(0.5, 2, 0.5, size=2), draw(0.2, 0.8, 0.1, size=2), -draw(2, 5)
    prices = (m**2 + s**2 - 1) / 2 - np.log(s)
    encoder, decoder = MLP([Layer(np.zeros((1, 4)), [*m, *np.log(s)])]), MLP([Layer(np.zeros((2, 1)))])
    noise_var = np.exp(-2 * fit) / (2 * np.pi)  # which makes `fit` the log-likelihood of x = 0, whatever the code
    answer = VAE(encoder, decoder, noise_var).elbo([[0]], n_draws=1, rng=0)[0]
    return locals()


@family("choose", minutes=2)
def encode(draw: Draw) -> Values:
    r"""Probabilistic PCA has one latent variable $z \sim \mathcal N(0, 1)$, and
    $\mathbf x = \boldsymbol\mu + \mathbf wz$ plus noise of variance $<<noise_var>>$ in each feature. Here
    $\boldsymbol\mu = <<mean>>$ and $\mathbf w = <<w>>$. What is the posterior mean of $z$ for $\mathbf x = <<x>>$?

    Solution:
    - By (23.8), it is $\mathbf w^\top(\mathbf x - \boldsymbol\mu)/(\|\mathbf w\|^2 + \sigma^2) =
      <<w @ (x - mean)>>/(<<w @ w>> + <<noise_var>>) = <<answer>>$.
    """
    mean, w, x, noise_var = draw(1, 3, size=2), draw.signed(1, 3, size=2), draw(-3, 7, size=2), draw(2, 5)
    answer = ProbabilisticPCA(mean, w[:, None], noise_var).encode([x])[0, 0]
    mistakes = {
        "This is the projection, which ignores the prior's shrinkage.": w @ (x - mean) / (w @ w),
        "This does not subtract the mean.": w @ x / (w @ w + noise_var),
        "This adds 1 in place of the noise variance.": w @ (x - mean) / (w @ w + 1),
    }
    return locals()


@family("bug", minutes=3)
def pca_code(draw: Draw) -> Values:
    r"""This code should do PCA with `K` components on the `n` rows of `X`. It finds the variance along each component,
    dividing by `n`, and the reconstructions. `np.linalg.svd` returns $U$, the singular values from the largest, and
    $V^\top$.

    1. Xc = X - X.mean(axis=[[0~1]], keepdims=True)
       !! Each feature is centred on its mean over the examples.
    2. U, gammas, Vt = np.linalg.svd([[Xc~X]], full_matrices=False)
       !! In (23.4), the SVD is of the centred data.
    3. variances = gammas[:K][[ ** 2~]] / n
       !! By (23.4), $\lambda_j = \gamma_j^2/n$.
    4. W = [[Vt[:K].T~Vt[:, :K]]]
       !! The components are the rows of $V^\top$, not its columns.
    5. reconstructions = [[X.mean(axis=0) + ~]]Xc @ W @ W.T
       !! In (23.1), decoding adds the mean back.
    """
    return locals()


@family("figure", minutes=3)
def read_the_spectrum(draw: Draw) -> Values:
    r"""The figure shows all six eigenvalues of a covariance matrix, which are whole numbers. Probabilistic PCA with
    <<k>> latent variables is fitted by maximum likelihood, with the columns of its loadings $W$ along the principal
    components. Find the length of the first column.

    Solution:
    - By (23.7), the noise variance is the mean of the eigenvalues that are left out:
      $<<values[k:].sum()>>/<<6 - k>> = <<noise_var>>$.
    - The length is $\sqrt{<<values[0]>> - <<noise_var>>} = <<answer>>$.
    """
    k, values = draw(2, 3), np.sort(np.append(draw(5, 12, size=3), draw(1, 4, size=3)))[::-1]
    draw.require(values[0] > values[1])
    X = np.sqrt(6 * values) * np.vstack([np.eye(6), -np.eye(6)])
    model = fit_probabilistic_pca(X, n_components=k)
    noise_var, answer = model.noise_var, np.linalg.norm(model.loadings[:, 0])

    def figure(ax: Any) -> None:
        """Six bars, from the tallest to the shortest."""
        ax.bar(range(1, 7), values, width=0.5, color="0.35")
        ax.set(xlabel="component", ylabel="eigenvalue", xticks=range(1, 7), yticks=range(13))

    return locals()


@family("derive", minutes=5)
def shared_cause(draw: Draw) -> Values:
    r"""Let $x_j = w_j z + \varepsilon_j$ for $j = 1, 2$, where $z \sim \mathcal N(0, 1)$ and the noises are independent
    of it and of each other, with mean 0 and variance $\sigma^2$. Derive the covariance matrix of $\mathbf x$, and show
    that $\mathbf w$ is an eigenvector of it. Then find the correlation of $x_1$ and $x_2$ for $\mathbf w = <<w>>$ and
    $\sigma^2 = <<noise_var>>$.

    Solution:
    - The mean is zero and the cross terms vanish, so as in (23.6), $C = \mathbf w\mathbf w^\top + \sigma^2 I$.
    - Then $C\mathbf w = (\|\mathbf w\|^2 + \sigma^2)\,\mathbf w$, so $\mathbf w$ is an eigenvector.
    - Here $C = <<C>>$.
    - The correlation is $<<C[0, 1]>>/\sqrt{<<C[0, 0]>> \times <<C[1, 1]>>} = <<answer>>$.
    """
    w, noise_var = draw.signed(1, 4, size=2), draw(2, 6)
    C = gp_prior(w[:, None], kernel=Linear()).cov + noise_var * np.eye(2)
    answer = C[0, 1] / np.sqrt(C[0, 0] * C[1, 1])
    return locals()
