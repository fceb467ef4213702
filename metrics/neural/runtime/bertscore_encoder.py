"""An encoder that gets the tokens behind bert-score's published figures and baselines.

Those came from the Python tokenizers of transformers 4, with a space before the text for RoBERTa and GPT-2. Under
transformers 5 the package gets Rust tokenizers, which differ on rarer characters, and its request for the space is
ignored.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor
from tokenizers import pre_tokenizers
from tokenizers.models import Unigram
from tokenizers.normalizers import BertNormalizer
from transformers import GPT2Tokenizer, RobertaTokenizer

# Not in transformers' public API: the only Python WordPiece tokenizer that version 5 still has.
from transformers.models.bert.tokenization_bert_legacy import BertTokenizerLegacy

from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.encoders import Encoder
from metrics.neural.runtime.packed import Encoded

# These families share RoBERTa's or GPT-2's tokenizer class only since transformers 5, and never got the space.
_WITHOUT_SPACE = ("bart", "led", "longformer", "mvp", "codegen", "phi")


class BertScoreEncoder(Encoder):
    """The first `layers` layers of a model, with its tokenizer made to act as under transformers 4."""

    def __init__(self, checkpoint: Checkpoint, layers: int) -> None:
        super().__init__(checkpoint, layers)
        spaced = isinstance(self.tokenizer, RobertaTokenizer | GPT2Tokenizer)
        self._prefix = " " if spaced and self.model.config.model_type not in _WITHOUT_SPACE else ""
        self._sentence_pieces: SentencePieceProcessor | None = None
        file_name = self.tokenizer.vocab_files_names.get("vocab_file")
        vocabulary = checkpoint.file(file_name) if file_name and self.tokenizer.is_fast else None
        if vocabulary is None:
            return
        backend = self.tokenizer.backend_tokenizer
        if vocabulary.suffix == ".model" and isinstance(backend.model, Unigram):
            self._sentence_pieces = SentencePieceProcessor(model_file=str(vocabulary))
            # After SentencePiece's own normalisation, only a plain space parts words.
            steps = [pre_tokenizers.Split(" ", "removed"), pre_tokenizers.Metaspace()]
            backend.pre_tokenizer = pre_tokenizers.Sequence(steps)
        elif isinstance(backend.normalizer, BertNormalizer):
            self.tokenizer = _PythonWordPieces(self.tokenizer, vocabulary)

    def tokens(self, texts: Sequence[str]) -> list[Encoded]:
        """The texts as bert-score would encode them."""
        encoded = self.encode([self._prepared(text.strip()) for text in texts])
        # bert-score tells no model the types of its tokens.
        return [text._replace(types=None) for text in encoded]

    def _prepared(self, text: str) -> str:
        if self._sentence_pieces is not None:
            text = self._sentence_pieces.normalize(text).replace("▁", " ")
        return self._prefix + text if text else ""


class _PythonWordPieces(BertTokenizerLegacy):  # type: ignore[misc]
    """With the settings of a Rust tokenizer. Unlike that, it composes accents and knows today's punctuation."""

    def __init__(self, rust: Any, vocabulary: Path) -> None:
        normalizer = rust.backend_tokenizer.normalizer
        super().__init__(
            str(vocabulary),
            do_lower_case=normalizer.lowercase,
            strip_accents=normalizer.strip_accents,
            tokenize_chinese_chars=normalizer.handle_chinese_chars,
            truncation_side=rust.truncation_side,
            added_tokens_decoder=rust.added_tokens_decoder,
            **rust.special_tokens_map,
        )

    def prepare_for_tokenization(self, text: str, **options: Any) -> tuple[str, dict[str, Any]]:
        # transformers 4 lowered the case letter by letter, so that no sigma became a final one.
        if self.do_lower_case:
            text = text.replace("Σ", "σ")
        return text, options
