"""The product's own parts, run just as far as the transcriptions go."""

from generators.base import Trace
from generators.decoding.cold import algorithm as cold_loop
from generators.decoding.mucoco import algorithm as mucoco_loop
from generators.recipe import Recipe
from generators.runtime.drafts import Noise


def ready(generator, settings):
    recipe = Recipe(generator, settings)
    recipe.resolve_models()
    recipe.load()
    return recipe


def cold(recipe, problem, seed):
    generator = recipe.generator
    return cold_loop.search(generator, problem, generator.context(problem), Noise(seed), Trace())


def mucoco(recipe, problem, length):
    generator = recipe.generator
    return mucoco_loop.search(generator, problem, generator.context(problem), [[1] * length], Noise(0), Trace())
