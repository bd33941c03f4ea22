import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import ngca_cli as ngca
from ngca_cli.estimators import ReweightedPCA, Whitener
from ngca_cli.numerics.planted import Planted

ESTIMATORS = [Whitener(), Whitener(pca=1), ReweightedPCA(), ReweightedPCA(dim=1)]


@estimator_checks.parametrize_with_checks(ESTIMATORS)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("estimator", [Whitener(), ReweightedPCA(dim=1)])
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_its_checks_of_names_and_output(estimator, check):
    check(type(estimator).__name__, estimator)


def test_an_estimator_gives_what_its_function_does(iris):
    fitted = Whitener(method="pca", exclude=iris.columns[0]).set_output(transform="pandas").fit(iris)
    result = ngca.whiten(iris, method="pca", exclude=iris.columns[0])
    assert fitted.result_.to_json() == result.to_json()
    pd.testing.assert_frame_equal(fitted.transform(iris), result.transform(iris))
    np.testing.assert_allclose(fitted.inverse_transform(fitted.transform(iris)), iris.iloc[:, 1:4])
    with pytest.raises(TypeError, match="metod"):
        Whitener(metod="pca")


def test_names_pass_through_a_pipeline_without_a_dropped_column(iris):
    frame = iris.iloc[:, :4].assign(constant=1.0).iloc[:, ::-1]
    pipeline = make_pipeline(StandardScaler(), Whitener()).fit(frame)
    assert list(pipeline.get_feature_names_out()) == list(frame.columns[1:])
    assert Whitener().set_output(transform="polars").fit_transform(frame).columns == list(frame)[1:]


def test_a_grid_search_finds_the_direction_that_holds_the_classes():
    planted = Planted.of("bimodal", 6)
    x = planted.table(600)
    classes = x @ planted.basis.sum(axis=0) > 1
    search = GridSearchCV(make_pipeline(ReweightedPCA(), LogisticRegression()), {"reweightedpca__dim": [1, 2]}, cv=2)
    assert search.fit(x, classes).best_params_ == {"reweightedpca__dim": 2}
    assert search.best_score_ > 0.97
