from django.urls import include, path

urlpatterns = [
    path("", include("scoreweb.projects.urls")),
    path("accounts/", include("scoreweb.accounts.urls")),
    path("projects/<int:project_id>/jobs/", include("scoreweb.jobs.urls")),
    path("projects/<int:project_id>/", include("knowledge.urls")),
    path("projects/<int:project_id>/", include("verification.urls")),
]
