from django.urls import path

from scoreweb.projects.views import projects

app_name = "projects"
urlpatterns = [
    path("", projects.project_list, name="list"),
    path("projects/new/", projects.new, name="new"),
    path("projects/<int:project_id>/", projects.overview, name="overview"),
]
