"""Features for linear models: readable formulas over a table's columns, found with SHAP."""

import lazy_loader

# The names stand in __init__.pyi. Only the estimators wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
