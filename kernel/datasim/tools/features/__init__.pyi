from .generator import FeatureGenerator as FeatureGenerator
from .splits import runner as runner
