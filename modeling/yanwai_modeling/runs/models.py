from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from yanwai.jobs.models import Job
from yanwai_annotation.releases.models import Release
from yanwai_ml.catalogue import ABLATIONS, MODELS


class Run(models.Model):
    """One trained model with its settings and scores. Its job says how far it is."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="runs")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    model = models.CharField(max_length=50)
    edition = models.PositiveSmallIntegerField(default=1)  # of the model's recipe
    options = models.JSONField(default=dict)  # those that differ from their defaults
    encoder = models.TextField(blank=True)  # empty for a model that has none
    supplied = models.TextField(blank=True)  # the lexicon or the word vectors of a finished run that used any
    seed = models.PositiveIntegerField()
    epochs = models.JSONField(default=list)  # the loss curve so far
    metrics = models.JSONField(null=True)  # a copy of metrics.json, once the folder is whole
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"#{self.pk} {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def title(self) -> str:
        """The model and its options, in the paper's notation where it has one. An earlier recipe's says so."""
        notation = {"ablation": ABLATIONS.get(self.options.get("ablation")), "depth": f"K={self.options.get('depth')}"}
        options = (notation.get(name) or f"{name}={value}" for name, value in sorted(self.options.items()))
        return " ".join([f"{self.model} (v{self.edition})" if self.is_outdated else self.model, *options])

    @property
    def is_outdated(self) -> bool:
        return self.model in MODELS and self.edition != MODELS[self.model].edition

    @property
    def folder(self) -> Path:
        return settings.DATA_DIR / "runs" / str(self.pk)
