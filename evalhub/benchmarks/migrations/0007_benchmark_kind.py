from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmarks", "0006_earlier_copies")]

    operations = [
        migrations.AddField("benchmark", "kind", models.CharField(default="text", max_length=40)),
        migrations.AlterField("benchmark", "item_count", models.PositiveIntegerField(default=0)),
        migrations.AlterField("benchmark", "has_keywords", models.BooleanField(default=False)),
        migrations.AlterField("benchmark", "has_sources", models.BooleanField(default=False)),
    ]
