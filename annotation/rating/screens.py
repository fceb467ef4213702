"""A stored assignment, as the browser is told of it."""

from annotation.models import Assignment, Campaign
from annotation.screens.content import PREVIEWED, ShownScreen, contexts_of, shown_screen, texts_of


def screen_of(campaign: Campaign, assignment: Assignment) -> ShownScreen:
    """Work and checks look alike."""
    design = campaign.design
    texts = texts_of(assignment)
    in_order_shown = [texts[index] for index in assignment.order]
    if assignment.screen:
        position = assignment.screen.position
    elif "gold" in assignment.check_details:
        gold = design.gold[assignment.check_details["gold"]]
        return shown_screen(design, str(assignment.pk), in_order_shown, gold.context)
    else:
        position = assignment.check_details["position"]
    context = contexts_of(campaign.pool.benchmark_id, design, [position])[position]
    return shown_screen(design, str(assignment.pk), in_order_shown, context)


def sample_screens(campaign: Campaign) -> list[ShownScreen]:
    """The campaign's first screens, for the owner's preview."""
    screens = campaign.screens.order_by("place")[:PREVIEWED]
    unstored = [Assignment(screen=screen, order=list(range(len(screen.outputs)))) for screen in screens]
    return [screen_of(campaign, assignment) for assignment in unstored]
