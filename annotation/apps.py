from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation.archive_parts import PARTS
        from annotation.campaigns.lifecycle import (
            follow_withdrawals,
            has_open_campaign,
            open_demo_campaign,
            rating_links,
        )
        from annotation.results.columns import human_columns
        from annotation.results.deletion import delete_judgments, lost_judgments
        from evalhub import extensions

        extensions.column_sources.append(human_columns)
        extensions.archive_parts.extend(PARTS)
        extensions.blinding_checks.append(has_open_campaign)
        extensions.after_withdrawal.append(follow_withdrawals)
        extensions.losses.append(lost_judgments)
        extensions.before_deletion.append(delete_judgments)
        extensions.rating_links.append(rating_links)
        extensions.demo_steps.append(open_demo_campaign)
        extensions.tabs.append(extensions.Link("Agreement", "agreement", for_members=False))
        extensions.tabs.append(extensions.Link("Campaigns", "campaigns"))
        extensions.upload_pages.append(extensions.Link("Ratings", "add-ratings"))
        extensions.upload_pages.append(extensions.Link("Preferences", "add-preferences"))
