import itertools
import math

import numpy as np

from tests.exams.tools import (
    RNG,
    logistic,
    shares,
)


def one_head(keys, values, query):
    first = logistic((keys[0] - keys[1]) @ query / math.sqrt(len(query)))
    return first * values[0] + (1 - first) * values[1]


def bigram(text, a, context, token):
    pairs = list(itertools.pairwise(text))
    return shares([pairs.count((context, follower)) + a for follower in "abcd"])["abcd".index(token)]


def temperature(p, gamma):
    return 1 / np.sum((p / p[0]) ** (1 / gamma))


def attention_code():
    Q, K, V = RNG(1).normal(size=(3, 4, 3))
    output = [shares(np.exp(K[: t + 1] @ Q[t] / math.sqrt(3))) @ V[: t + 1] for t in range(4)]
    return {"Q": Q, "K": K, "V": V, "m": 3, "t": np.arange(4)}, {"output": output}


def read_the_attention(figure, m, first, second):
    return math.sqrt(m) * math.log(figure[0].y[first - 1] / figure[0].y[second - 1])


def score_spread(m, vq, vk):
    products = [q * k for q in (-(vq**0.5), vq**0.5) for k in (-(vk**0.5), vk**0.5)]  # entries of two values will do
    return math.sqrt(sum(math.comb(m, h) / 2**m * ((2 * h - m) * max(products)) ** 2 for h in range(m + 1)))
