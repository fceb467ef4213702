from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmarks", "0007_benchmark_kind")]

    operations = [
        migrations.AddField("system", "undecoded", models.TextField(blank=True, default="")),
        migrations.AddField("system", "text_choice", models.CharField(blank=True, default="", max_length=10)),
    ]
