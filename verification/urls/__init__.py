from verification.urls import guidelines, reviews, systems, trees

app_name = "verification"
urlpatterns = [
    *systems.urlpatterns,
    *trees.urlpatterns,
    *guidelines.urlpatterns,
    *reviews.urlpatterns,
]
