from verification.models.guidelines import Guideline as Guideline
from verification.models.guidelines import GuidelineVersion as GuidelineVersion
