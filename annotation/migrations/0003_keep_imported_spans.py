"""An imported rating keeps the errors that its rater marked."""

from django.db import migrations

import evalhub.fields


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_call_a_task_a_screen")]

    operations = [migrations.AddField(model_name="rating", name="spans", field=evalhub.fields.JSONText(null=True))]
