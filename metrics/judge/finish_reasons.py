"""Values of `finish_reason`: OpenAI's, and those that gateways pass on from other providers. Any other is an error."""

FINISHED_REASONS = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete")
CUT_OFF_REASONS = ("length", "max_tokens", "model_length")
# A reason only has to start with one of these.
FILTERED_REASONS = ("content_filter", "refusal", "safety", "sensitive", "recitation")
