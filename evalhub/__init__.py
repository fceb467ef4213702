"""The evalhub web application and command line."""
