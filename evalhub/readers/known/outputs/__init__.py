"""Known formats of outputs, items and references: a module for each tool, and its line here."""

from ..description import KnownFormat
from . import alpaca_eval, coco, e2e, fairseq, gem, harness, inspect_log, llama_factory, mt_bench, openai_batch

FORMATS: tuple[KnownFormat, ...] = (
    fairseq.LOG,
    inspect_log.LOG,
    harness.SAMPLES,
    openai_batch.RESULTS,
    mt_bench.ANSWERS,
    mt_bench.QUESTIONS,
    alpaca_eval.MODEL_OUTPUTS,
    llama_factory.PREDICTIONS,
    gem.SUBMISSION,
    gem.TEST_SET,
    coco.CAPTIONS,
    e2e.WITH_REFERENCES,
    e2e.WITHOUT_REFERENCES,
)
