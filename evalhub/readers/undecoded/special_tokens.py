"""Tokens that start, end or pad a model's output, as `decode` leaves them without `skip_special_tokens`."""

import re

# As in <|endoftext|> and <|im_end|>. DeepSeek's bars are full-width.
_BARRED = r"<[|\uff5c][\w\u2581]{1,40}[|\uff5c]>"
_PLAIN = (
    r"</?s>|<(?i:pad|bos|eos|sos)>|<(?:start|end)_of_turn>|<extra_id_\d{1,3}>|\[(?:CLS|SEP|PAD|BOS|EOS)\]|"
    r"\[(?:/INST|unused\d)\]"
)
# The role's name belongs to the token that opens a model's turn.
_TURN = (
    r"<\|im_start\|>assistant\b|<start_of_turn>model\b|<\|start_header_id\|>assistant<\|end_header_id\|>|"
    # NLLB, mBART and M2M100 start with </s> and the code of the language.
    r"^</s> ?(?:[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}|__[a-z]{2,3}__)"
)
_TOKEN = re.compile(f"({_TURN}|{_BARRED}|{_PLAIN})")
_STRUCK_OUT = re.compile(r"\s*<s>[^<]+</s>\s*[^<\s]")
_QUOTATION_MARKS = ('"', "'", "`")


def find_special_tokens(text: str) -> list[str]:
    """The tokens at the text's start and end. Inside it, <s> or [SEP] may be content, but <|im_end|> hardly."""
    parts = _TOKEN.split(text)
    stretches = parts[::2]
    tokens = parts[1::2]
    written = [index for index, stretch in enumerate(stretches) if stretch.strip()]
    if not written:
        return tokens
    # Token i stands between the stretches i and i + 1.
    leading = [] if _STRUCK_OUT.match(text) else tokens[: written[0]]
    trailing = tokens[written[-1] :]
    if "<s>" in tokens[written[0] :] and "<s>" not in leading:
        # HTML's strike-through may end a text.
        trailing = [token for token in trailing if token != "</s>"]
    barred = [
        token
        for token, before in zip(tokens, stretches, strict=False)
        if token.startswith(("<|", "<\uff5c")) and not before.endswith(_QUOTATION_MARKS)
    ]
    return [*leading, *barred, *trailing]


def remove_special_tokens(text: str) -> str:
    """Remove the tokens that `find_special_tokens` finds, wherever they stand. "</s> <s>" parts two sentences."""
    unwanted = set(find_special_tokens(text))
    if not unwanted:
        return text
    parts = _TOKEN.split(text)
    kept = [parts[0]]
    for token, after in zip(parts[1::2], parts[2::2], strict=True):
        if token not in unwanted:
            kept.append(token + after)
        elif after.strip():
            kept[-1] = kept[-1].rstrip(" ")
            kept.append(("\n" if token == "<s>" else " ") + after.lstrip(" "))
    return "".join(kept).strip()
