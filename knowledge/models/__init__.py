from knowledge.models.cases import CaseBase as CaseBase
from knowledge.models.cases import CaseBaseVersion as CaseBaseVersion
from knowledge.models.cases import CaseUpload as CaseUpload
from knowledge.models.ontology import Diagnosis as Diagnosis
from knowledge.models.ontology import PartitionClass as PartitionClass
from knowledge.models.ontology import Question as Question
from knowledge.models.ontology import Value as Value
from knowledge.models.ontology import Vocabulary as Vocabulary
