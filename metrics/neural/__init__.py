"""Model-based metrics. Their modules import no torch; the `runtime` package does, and is loaded only to score."""
