"""The commands that rename, edit and delete, and the API's guard of dry runs."""
