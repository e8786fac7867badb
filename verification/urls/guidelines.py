from django.urls import path

from verification.views import guidelines

GUIDELINE = "guidelines/<int:guideline_id>/"
VERSION = "guidelines/versions/<int:guideline_version_id>/"

urlpatterns = [
    path("guidelines/", guidelines.index, name="guidelines"),
    path("guidelines/new/", guidelines.new, name="guideline_new"),
    path(GUIDELINE, guidelines.latest, name="guideline"),
    path(GUIDELINE + "revise/", guidelines.revise, name="guideline_revise"),
    path(GUIDELINE + "rename/", guidelines.rename, name="guideline_rename"),
    path(GUIDELINE + "delete/", guidelines.delete, name="guideline_delete"),
    path(VERSION, guidelines.detail, name="guideline_version"),
    path(VERSION + "download/", guidelines.download, name="guideline_download"),
    path(VERSION + "picture/", guidelines.picture, name="guideline_picture"),
    path(VERSION + "page/", guidelines.page, name="guideline_page"),
    path(VERSION + "region/", guidelines.region, name="guideline_region"),
    path(VERSION + "words/", guidelines.words, name="guideline_words"),
    path(VERSION + "find/", guidelines.find, name="guideline_find"),
]
