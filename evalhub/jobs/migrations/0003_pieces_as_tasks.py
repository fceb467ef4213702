from django.db import migrations, models

import evalhub.fields


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_pieces_and_workers"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="distributed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="failures",
            field=evalhub.fields.JSONText(default=dict),
        ),
        migrations.AddField(
            model_name="job",
            name="holder",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name="piece",
            name="sent",
            field=models.BooleanField(default=False),
        ),
    ]
