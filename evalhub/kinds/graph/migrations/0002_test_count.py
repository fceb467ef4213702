from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("graphs", "0001_initial")]

    operations = [
        migrations.AddField("network", "test_count", models.PositiveIntegerField(default=0), preserve_default=False)
    ]
