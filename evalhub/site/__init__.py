"""What joins the parts into one product: settings, addresses, the home and settings pages, and the command's entry."""
