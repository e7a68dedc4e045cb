import numpy as np
from sklearn.ensemble import RandomForestClassifier

from mcnet.learning.classical import Classical, baseline_measures


def test_a_forest_is_scored_by_its_probabilities_and_alike_each_time(make_cohort):
    cohort = make_cohort(120, now=1, later=1)
    training, validation, test = map(cohort.take, np.split(np.arange(120), [60, 80]))
    scores = []
    for _ in range(2):
        method = Classical(baseline_measures, [RandomForestClassifier(30, max_depth=3)])
        method.fit(training, validation)
        scores.append(method.score(test))
    assert len(set(scores[0])) > 30
    np.testing.assert_array_equal(*scores)
