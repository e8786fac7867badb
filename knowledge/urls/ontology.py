from django.urls import path

from knowledge.views import ontology, ontology_files, terms

QUESTION = "knowledge/questions/<int:question_id>/"
DIAGNOSIS = "knowledge/diagnoses/<int:diagnosis_id>/"
VOCABULARY = "knowledge/vocabularies/<int:vocabulary_id>/"

urlpatterns = [
    path("knowledge/", ontology.questions, name="ontology"),
    path("knowledge/diagnoses/", ontology.diagnoses, name="diagnoses"),
    path("knowledge/normal/", ontology.abnormality, name="abnormality"),
    path("knowledge/cut-offs/", ontology.cutoffs, name="cutoffs"),
    path("knowledge/partitions/", ontology.partitions, name="partitions"),
    path("knowledge/partitions/classes/", ontology.classes, name="partition_classes"),
    path(QUESTION, terms.question, name="question"),
    path(QUESTION + "histogram/", terms.histogram, name="histogram"),
    path(QUESTION + "delete/", terms.delete_question, name="question_delete"),
    path(DIAGNOSIS, terms.diagnosis, name="diagnosis"),
    path(DIAGNOSIS + "delete/", terms.delete_diagnosis, name="diagnosis_delete"),
    path("knowledge/files/", ontology_files.files, name="ontology_files"),
    path("knowledge/files/export/", ontology_files.export, name="ontology_export"),
    path(VOCABULARY, ontology_files.vocabulary, name="vocabulary"),
    path(VOCABULARY + "discard/", ontology_files.discard, name="vocabulary_discard"),
]
