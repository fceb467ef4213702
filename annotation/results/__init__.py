"""What comes out of a pool of raters: columns, agreement, the dashboard and exports."""
