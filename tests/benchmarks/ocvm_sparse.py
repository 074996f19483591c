"""Linear OCVM on sparse features, against LinearSVC for each threshold, in processor seconds.

LinearSVC gets the faster of its primal and dual solvers.
"""

import time

import numpy as np
from measuring import equal_frequency, header, peak_gigabytes, row
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from ordbench_plugins.solvers import OCVM

ROWS, TEST_ROWS, FEATURES, WORDS, RANKS = 100_000, 20_000, 100_000, 50, 5


class OneSVCPerThreshold:
    def __init__(self, dual):
        self.dual = dual

    def fit(self, X, y):
        self.models = [
            LinearSVC(dual=self.dual, random_state=0).fit(X, y > k) for k in range(RANKS - 1)
        ]
        return self

    def predict(self, X):
        return sum(model.predict(X).astype(int) for model in self.models)


def word_counts(chance, rng):
    n = ROWS + TEST_ROWS
    words = rng.choice(FEATURES, n * WORDS, p=chance / chance.sum()).astype(np.int32)
    starts = WORDS * np.arange(n + 1, dtype=np.int32)
    counts = sparse.csr_array((np.ones(n * WORDS), words, starts), shape=(n, FEATURES))
    counts.sum_duplicates()
    return counts


def problems():
    rng = np.random.default_rng(0)
    zipf = word_counts(1 / (np.arange(FEATURES) + 10), rng)
    for name, make in {
        "TF-IDF of words by Zipf's law": lambda: TfidfTransformer().fit_transform(zipf),
        "Equally common words, unit rows": lambda: word_counts(np.ones(FEATURES), rng) / WORDS**0.5,
    }.items():
        X = make()
        signal = X @ rng.normal(size=FEATURES)
        noisy = signal + 0.3 * signal.std() * rng.normal(size=len(signal))
        yield name, X, equal_frequency(noisy, RANKS)


def seconds_and_error(model, X, y):
    model.fit(X[:500], y[:500])  # loads the compiled loops
    train, start = X[:ROWS], time.process_time()
    model.fit(train, y[:ROWS])
    return time.process_time() - start, np.abs(model.predict(X[ROWS:]) - y[ROWS:]).mean()


if __name__ == "__main__":
    header("Features", "OCVM, s", "LinearSVC, s", "Ratio", "OCVM's MAE", "LinearSVC's", "Peak GB")
    for name, X, y in problems():
        with threadpool_limits(1):
            ours, our_error = seconds_and_error(OCVM(kernel="linear"), X, y)
            peak = peak_gigabytes()
            rivals = (OneSVCPerThreshold(dual) for dual in (True, False))
            theirs, their_error = min(seconds_and_error(rival, X, y) for rival in rivals)
        times = f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"
        row(name, *times, f"{our_error:.3f}", f"{their_error:.3f}", f"{peak:.2f}")
