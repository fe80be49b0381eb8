"""Chapter 15."""

from typing import Any

import numpy as np
from scipy.optimize import brentq

from ml_lab.exams import Draw, Values, family
from ml_lab.nn import attention_weights, fit_ngram, softmax
from ml_lab.regression import Linear, gp_prior


@family("work", minutes=4)
def one_head(draw: Draw) -> Values:
    r"""In scaled dot-product attention with a causal mask, three positions have the keys $<<keys[0]>>$, $<<keys[1]>>$
    and $<<keys[2]>>$, and the values $<<values>>$, one number each. The second position has the query $<<query>>$. Find
    its output.

    Solution:
    - The mask hides the third position. Divided by $\sqrt 4$, the other two scores are $<<keys[:2] @ query / 2>>$.
    - By (15.6), the attention weights are $<<weights[:2]>>$.
    - The output is $<<weights[0]>> \times <<values[0]>> + <<weights[1]>> \times <<values[1]>> = <<answer>>$.
    """
    keys, query, values = draw(-1, 2, size=(3, 4)), draw(-1, 2, size=4), draw(1, 9, size=3)
    draw.require(0 < abs((keys[0] - keys[1]) @ query) < 5 and abs(values[0] - values[1]) > 2)
    weights = attention_weights(np.tile(query, (3, 1)), keys)[1]
    answer = weights @ values
    return locals()


@family("work", minutes=3)
def bigram(draw: Draw) -> Values:
    r"""A bigram model over the vocabulary a, b, c, d is trained on the text `<<text>>`. It adds $<<a>>$ to the count of
    every possible pair. Find its probability that `<<context>>` is followed by `<<token>>`.

    Solution:
    - In the text, `<<context>>` is followed by a token <<total>> times, and the count of `<<context + token>>` is
      <<count>>.
    - By (15.3), the probability is $(<<count>> + <<a>>)/(<<total>> + 4 \times <<a>>) = <<answer>>$.
    """
    tokens, (first, second), a = draw(0, 2, size=14), draw(0, 2, size=2), draw.pick(0.5, 1, 2)
    text, context, token = "".join("abc"[k] for k in tokens), "abc"[first], "abc"[second]
    total, count = np.sum(tokens[:-1] == first), np.sum((tokens[:-1] == first) & (tokens[1:] == second))
    draw.require(total > 2)
    model = fit_ngram(tokens, order=2, vocabulary_size=4, smoothing=a)
    answer = np.exp(model.log_probabilities(np.array([first, second]))[-1])
    return locals()


@family("choose", minutes=2)
def temperature(draw: Draw) -> Values:
    r"""At temperature 1, a language model gives its three tokens the probabilities $<<p>>$. What is the probability of
    the first token at temperature $<<gamma>>$?

    Solution:
    - By (15.11), raise each probability to the power $<<1 / gamma>>$, and normalise:
      $<<powers[0]>>/<<powers.sum()>> = <<answer>>$.
    """
    first, second, gamma = draw(0.1, 0.7, 0.05), draw(0.1, 0.5, 0.05), draw.pick(0.5, 2)
    p = np.array([first, second, 1 - first - second])
    draw.require(p[2] > 0.04)
    powers = p ** (1 / gamma)
    answer = softmax(np.log(p) / gamma)[0]
    mistakes = {
        "This multiplies the logits by the temperature.": softmax(np.log(p) * gamma)[0],
        "This does not normalise.": powers[0],
        "This takes the probabilities for logits.": softmax(p / gamma)[0],
    }
    return locals()


@family("bug", minutes=3, reveals="one_head read_the_attention")
def attention_code(draw: Draw) -> Values:
    r"""This code should compute scaled dot-product attention with a causal mask. `Q`, `K` and `V` have shape `(T, m)`,
    with a row for each position, and `t` is `np.arange(T)`.

    1. scores = Q @ K.T / [[np.sqrt(m)~m]]
       !! By (15.7), the products have the variance $m$, so we divide by its root.
    2. is_future = t[None, :] [[>~<]] t[:, None]
       !! Row $t$ must lose the columns after $t$, not those before.
    3. scores = np.where(is_future, [[-np.inf~0]], scores)
       !! A score of 0 still gets a share of the softmax.
    4. weights = np.exp(scores) / np.exp(scores).sum(axis=[[1~0]], keepdims=True)
       !! In (15.6), each query's weights sum to one over the keys.
    5. output = [[weights~weights.T]] @ V
       !! In (15.6), output $t$ uses row $t$ of the weights, not column $t$.
    """
    return locals()


@family("figure", minutes=3)
def read_the_attention(draw: Draw) -> Values:
    r"""The figure shows the attention weights of one query over four positions, which lie on grid lines. The head's
    queries and keys have <<m>> entries, and it uses scaled dot-product attention. Find $\mathbf q^\top\mathbf
    k_<<first>> - \mathbf q^\top\mathbf k_<<second>>$.

    Solution:
    - By (15.6), the scores differ by the logarithm of the weights' ratio:
      $\log(<<weights[first - 1]>>/<<weights[second - 1]>>) = <<gap>>$.
    - Undo the scaling: $\sqrt{<<m>>} \times <<gap>> = <<answer>>$.
    """
    some, first, second, m = draw(0.1, 0.6, 0.1, size=3), draw(1, 4), draw(1, 4), draw.pick(4, 9, 16, 25, 64)
    weights = np.append(some, 1 - some.sum())
    draw.require(weights[3] > 0.05)
    gap = np.log(weights[first - 1] / weights[second - 1])
    share = weights[first - 1] / (weights[first - 1] + weights[second - 1])
    queries, keys = np.eye(m)[[0, 0]], np.outer([1, 0], np.eye(m)[0])  # their two products differ by 1
    answer = brentq(lambda product: attention_weights(queries, product * keys)[1, 0] - share, -20, 20)

    def figure(ax: Any) -> None:
        """Four bars, whose heights add up to one."""
        ax.bar(range(1, 5), weights, width=0.5, color="0.35")
        ax.set(xlabel="position", ylabel="attention weight", xticks=range(1, 5), yticks=np.arange(9) / 10)

    return locals()


@family("derive", minutes=5)
def score_spread(draw: Draw) -> Values:
    r"""A query and a key each have $m$ entries, all independent with mean 0. The query's entries have the variance
    $v_q$, and the key's $v_k$. Derive the number by which to divide $\mathbf q^\top\mathbf k$ so that its variance
    is 1. Then evaluate it for $m = <<m>>$, $v_q = <<vq>>$ and $v_k = <<vk>>$.

    Solution:
    - By independence, each term $q_j k_j$ has mean 0 and the variance $\mathbb E[q_j^2]\,\mathbb E[k_j^2] = v_q v_k$.
    - The terms are independent, so as in (15.7) their variances add, to $m v_q v_k$.
    - Dividing by $c$ divides the variance by $c^2$, so $c = \sqrt{m v_q v_k}$.
    - Here that is $\sqrt{<<m>> \times <<vq>> \times <<vk>>} = <<answer>>$.
    """
    m, vq, vk = draw(8, 64, 8), draw(2, 6), draw(0.5, 3.5, 1)
    query = np.full(m, np.sqrt(vq))  # of average squared length. The score is a linear function of it
    answer = np.sqrt(gp_prior([query], kernel=vk * Linear()).var[0])
    return locals()
