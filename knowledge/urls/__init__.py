from knowledge.urls import cases, learning, ontology, scores

app_name = "knowledge"
urlpatterns = [
    *cases.urlpatterns,
    *ontology.urlpatterns,
    *learning.urlpatterns,
    *scores.urlpatterns,
]
