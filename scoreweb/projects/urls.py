from django.urls import include, path

from scoreweb.projects.views import history, invitations, members, projects

in_project = [
    path("", projects.overview, name="overview"),
    path("history/", history.history, name="history"),
    path("members/", members.member_list, name="members"),
    path("members/<int:membership_id>/role/", members.change_role, name="change_role"),
    path("members/<int:membership_id>/remove/", members.remove, name="remove_member"),
    path("members/invite/", invitations.invite, name="invite"),
    path(
        "members/invitations/<int:invitation_id>/withdraw/", invitations.withdraw, name="withdraw"
    ),
    path("settings/", projects.settings, name="settings"),
    path("settings/delete/", projects.delete, name="delete"),
]

app_name = "projects"
urlpatterns = [
    path("", projects.project_list, name="list"),
    path("join/<token>/", invitations.join, name="join"),
    path("projects/new/", projects.new, name="new"),
    path("projects/<int:project_id>/", include(in_project)),
]
