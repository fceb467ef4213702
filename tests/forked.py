"""Runs the command in a process of its own, forked from one that has the libraries loaded, which saves seconds."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("django.core.management.commands.migrate", "django.forms", "django.test", "psycopg", "celery.app.base"),
        *("evalhub.site.cli", "metrics.warm_up", "metrics.overlap.bleu", "generators", "scipy.stats", "tabulate"),
        *("metrics.neural.runtime.encoders", "transformers.models.gpt2.modeling_gpt2", "tests.forked"),
    ]
)


def _main(arguments, environment, folder, outputs):
    from evalhub.site.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    sys.argv = ["evalhub", *arguments]
    main()


def run_forked(arguments, environment):
    with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as errors:
        process = _CONTEXT.Process(target=_main, args=[arguments, environment, Path.cwd(), [out.name, errors.name]])
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, out.read(), errors.read())
