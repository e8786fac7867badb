import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import scoreweb.projects.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="CaseBase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=scoreweb.projects.models.new_key, editable=False, max_length=40
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="case_bases",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
            },
        ),
        migrations.CreateModel(
            name="CaseUpload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("file_name", models.CharField(max_length=255)),
                ("file", models.FileField(upload_to="")),
                ("dictionary", models.FileField(blank=True, upload_to="")),
                ("options", models.JSONField(default=dict)),
                ("plan", models.JSONField(null=True)),
                ("preview", models.JSONField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("touched_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case_base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="knowledge.casebase",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="case_uploads",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="PartitionClass",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=scoreweb.projects.models.new_key, editable=False, max_length=40
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="partition_classes",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        db_index=True,
                        default=scoreweb.projects.models.new_key,
                        editable=False,
                        max_length=40,
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("codes", models.JSONField(blank=True, default=list)),
                ("aliases", models.JSONField(blank=True, default=list)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("choice", "choice"),
                            ("yes/no", "yes/no"),
                            ("multiple", "multiple choice"),
                            ("number", "number"),
                        ],
                        max_length=10,
                    ),
                ),
                ("untyped", models.BooleanField(default=False)),
                ("description", models.TextField(blank=True)),
                ("unit", models.CharField(blank=True, max_length=50)),
                ("step", models.FloatField(blank=True, null=True)),
                ("cutoffs", models.JSONField(blank=True, default=list)),
                ("normal_ranges", models.JSONField(blank=True, default=list)),
                ("abnormal_ranges", models.JSONField(blank=True, default=list)),
                (
                    "parents",
                    models.ManyToManyField(related_name="children", to="knowledge.question"),
                ),
                (
                    "partitions",
                    models.ManyToManyField(related_name="questions", to="knowledge.partitionclass"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Value",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        db_index=True,
                        default=scoreweb.projects.models.new_key,
                        editable=False,
                        max_length=40,
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("codes", models.JSONField(blank=True, default=list)),
                ("aliases", models.JSONField(blank=True, default=list)),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "rating",
                    models.CharField(
                        choices=[
                            ("unrated", "Unrated"),
                            ("normal", "Normal"),
                            ("abnormal", "Abnormal"),
                        ],
                        default="unrated",
                        max_length=10,
                    ),
                ),
                ("number", models.FloatField(blank=True, null=True)),
                ("parents", models.ManyToManyField(related_name="children", to="knowledge.value")),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="values",
                        to="knowledge.question",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Vocabulary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_name", models.CharField(max_length=255)),
                ("file", models.FileField(upload_to="")),
                ("size", models.PositiveIntegerField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vocabularies",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "vocabularies",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="CaseBaseVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=scoreweb.projects.models.new_key, editable=False, max_length=40
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("size", models.PositiveIntegerField()),
                ("patients", models.PositiveIntegerField(blank=True, null=True)),
                ("file", models.FileField(upload_to="")),
                ("file_name", models.CharField(max_length=255)),
                ("plan", models.JSONField()),
                ("summary", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case_base",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="knowledge.casebase",
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["case_base", "-number"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("case_base", "number"), name="one_case_base_version"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Diagnosis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        db_index=True,
                        default=scoreweb.projects.models.new_key,
                        editable=False,
                        max_length=40,
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("codes", models.JSONField(blank=True, default=list)),
                ("aliases", models.JSONField(blank=True, default=list)),
                ("description", models.TextField(blank=True)),
                (
                    "parents",
                    models.ManyToManyField(related_name="children", to="knowledge.diagnosis"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="diagnoses",
                        to="projects.project",
                    ),
                ),
                (
                    "partitions",
                    models.ManyToManyField(related_name="diagnoses", to="knowledge.partitionclass"),
                ),
            ],
            options={
                "verbose_name_plural": "diagnoses",
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_diagnosis_key")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_question_key"),
        ),
    ]
