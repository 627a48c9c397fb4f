"""The classifiers under the names that users give."""

from datasim.tools.labels.classifiers.base import Classifier
from datasim.tools.labels.classifiers.boosting import Boosting
from datasim.tools.labels.classifiers.margins import Margins
from datasim.tools.labels.classifiers.neighbours import Neighbours
from datasim.tools.labels.classifiers.perceptron import Perceptron
from datasim.tools.labels.classifiers.trees import AdaBoost, Forest, Tree

CLASSIFIERS: dict[str, type[Classifier]] = {
    "knn": Neighbours,
    "svm": Margins,
    "tree": Tree,
    "forest": Forest,
    "adaboost": AdaBoost,
    "boosting": Boosting,
    "mlp": Perceptron,
}
