from verification.models.guidelines import Guideline as Guideline
from verification.models.guidelines import GuidelineVersion as GuidelineVersion
from verification.models.systems import Chunk as Chunk
from verification.models.systems import Run as Run
from verification.models.systems import System as System
from verification.models.systems import SystemVersion as SystemVersion
from verification.models.trees import Comparison as Comparison
from verification.models.trees import StoredView as StoredView
