"""`whiten` and `rpca` as scikit-learn transformers. The functions' options are the parameters; `result_` is the fit."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

import ngca_cli
from ngca_cli.options.declaring import declared
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.options.whiten_options import WhitenOptions
from ngca_cli.tables.source import name_columns

try:
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("the estimators need scikit-learn 1.6 or later: pip install 'ngca-cli[sklearn]'") from error

__all__ = ["ReweightedPCA", "Whitener"]


def _initializer(record: type) -> Callable[..., None]:
    """scikit-learn reads an estimator's parameters from the signature of its `__init__`."""
    options = [one for one in declared(record) if one.option.recorded or one.name in ("columns", "exclude", "missing")]
    defaults = {one.name: one.default for one in options if one.name != "by"}
    keywords = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=defaults[name]) for name in defaults)
    signature = inspect.Signature([inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD), *keywords])

    def __init__(self: Any, **given: Any) -> None:
        signature.bind(self, **given)
        vars(self).update(defaults | given)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


class _Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _function: ClassVar[str]

    def fit(self, X: Any, y: Any = None) -> Self:
        self.result_ = getattr(ngca_cli, self._function)(self._table(X, reset=True), **self.get_params())
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return np.asarray(self.result_.transform(self._table(X, reset=False)))

    def inverse_transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.result_.inverse_transform(np.asarray(X))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        own = name_columns(getattr(self, "feature_names_in_", [""] * self.n_features_in_))
        theirs = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        names = {column.name: name for column, name in zip(own, theirs, strict=True)}
        return np.array([names.get(name, name) for name in self.result_.output_names], object)

    def _table(self, X: Any, reset: bool) -> Any:
        """A table with names may hold labels, so it is passed on as it is."""
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if hasattr(self, "feature_names_in_") and all(isinstance(name, str) for name in X.columns):
                return X
        array = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=1 + reset)
        return pd.DataFrame(array, columns=self.feature_names_in_) if hasattr(self, "feature_names_in_") else array

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Whitener(_Transformer):
    """Gives a table mean 0 and identity covariance, as `ngca_cli.whiten` does."""

    __init__ = _initializer(WhitenOptions)
    _function = "whiten"


class ReweightedPCA(_Transformer):
    """Projects a table on its non-Gaussian directions, as `ngca_cli.rpca` does. Without `dim` there may be none."""

    __init__ = _initializer(RpcaOptions)
    _function = "rpca"
