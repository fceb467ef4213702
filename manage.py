#!/usr/bin/env python
"""Takes evalhub's commands, and Django's own, such as makemigrations and changepassword."""

from evalhub.site.cli import main

if __name__ == "__main__":
    main()
