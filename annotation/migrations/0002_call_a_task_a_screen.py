"""Only the names in Python change. The table and its columns stay as archives and backups have them."""

import django.db.models.deletion
from django.db import migrations, models

import annotation.fields


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Task", "Screen"),
                migrations.AlterModelTable("screen", "annotation_task"),
                migrations.AlterField(
                    "screen",
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="screens",
                        to="annotation.campaign",
                    ),
                ),
                migrations.RemoveConstraint("assignment", "one_assignment_per_rater"),
                migrations.RenameField("assignment", "task", "screen"),
                migrations.AlterField(
                    "assignment",
                    "screen",
                    annotation.fields.ScreenKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotation.screen",
                    ),
                ),
                migrations.AddConstraint(
                    "assignment", models.UniqueConstraint(fields=("screen", "rater"), name="one_assignment_per_rater")
                ),
            ]
        )
    ]
