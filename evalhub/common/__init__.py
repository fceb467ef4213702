"""What every layer may use: wording, number formats, tables, plots, database helpers and the console."""
