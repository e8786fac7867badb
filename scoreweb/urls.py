from django.urls import include, path

from scoreweb.health import health

urlpatterns = [
    path("health/", health, name="health"),
    path("", include("scoreweb.projects.urls")),
    path("accounts/", include("scoreweb.accounts.urls")),
    path("projects/<int:project_id>/jobs/", include("scoreweb.jobs.urls")),
    path("projects/<int:project_id>/", include("knowledge.urls")),
    path("projects/<int:project_id>/", include("verification.urls")),
]
