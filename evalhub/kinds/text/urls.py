"""The addresses of the pages for references and item fields."""

from django.urls import path

from evalhub.kinds.text import views

urlpatterns = [
    path("b/<name>/add/references/", views.add_references, name="add-references"),
    path("b/<name>/add/fields/", views.add_fields, name="add-fields"),
    path("b/<name>/settings/fields/", views.fields, name="fields"),
    path("b/<name>/settings/fields/edit/", views.rename_field, name="edit-field"),
    path("b/<name>/settings/fields/delete/", views.delete_field, name="delete-field"),
    path("b/<name>/settings/systems/references/", views.add_reference_system, name="add-reference-system"),
]
