import shutil
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from yanwai.accounts.models import Account
from yanwai.jobs.models import Job
from yanwai.jobs.models import State as JobState
from yanwai_annotation.campaigns.models import Item
from yanwai_annotation.corpus.models import Corpus


class Step(models.TextChoices):
    """How far an import has come. Each step in -ing is the work of its job, or of a command."""

    CHECKING = "checking", _("Checking the files")
    PREVIEW = "preview", _("Waiting for you")
    IMPORTING = "importing", _("Importing")
    DONE = "done", _("Imported")
    FAILED = "failed", _("Failed")  # a command was stopped midway
    UNDOING = "undoing", _("Undoing")
    UNDONE = "undone", _("Undone")


class Import(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="imports")
    account = models.ForeignKey(Account, models.PROTECT, null=True, related_name="+")
    title = models.CharField(max_length=200)  # its first files' names
    step = models.CharField(max_length=10, choices=Step)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    campaign = models.CharField(max_length=100, blank=True)  # the name of the campaign that takes its labels
    variant = models.CharField(max_length=100, blank=True)
    choices = models.JSONField(default=dict)  # see plan.Choices
    report = models.JSONField(default=dict)  # see report.py
    has_written = models.BooleanField(default=False)
    made_campaign = models.IntegerField(null=True)  # the id of the campaign, if this import created it
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "imports", str(self.pk))

    @property
    def is_at_rest(self) -> bool:
        return self.step in (Step.PREVIEW, Step.DONE, Step.FAILED, Step.UNDONE)

    def remove_leftovers(self) -> None:
        """An import that was killed under 0.1.0 left people's posts here, unpacked."""
        for leftover in self.folder.glob("unpacked-*"):
            shutil.rmtree(leftover)

    @property
    def is_busy(self) -> bool:
        return bool(self.job and self.job.is_active and not self.is_at_rest)

    @property
    def can_revise(self) -> bool:
        return not (self.has_written or self.is_busy)

    @property
    def can_undo(self) -> bool:
        return self.has_written and not self.is_busy and self.step != Step.UNDONE

    @property
    def state(self) -> str:
        """The step, or `failed` or `cancelled` if its job stopped short."""
        if self.job and not self.is_at_rest and self.job.state in (JobState.FAILED, JobState.CANCELLED):
            return self.job.state
        return self.step


class Version(models.Model):
    """What one import said about a row that several have brought, so that any of them can be undone.

    A row that only one import has brought has no versions: its `brought_by` says it all.
    """

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=12)
    row = models.BigIntegerField()
    brought_by = models.IntegerField(null=True, db_index=True)
    record = models.TextField(null=True)  # JSON; null where it equals the row as it stands

    class Meta:
        indexes = [models.Index(fields=["kind", "row"])]


class Contribution(models.Model):
    """One thing that an import gave a campaign. Several imports may give the same."""

    ITEM, GOLD = -1, 0

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    part = models.BigIntegerField()  # the item itself, its ready gold label, or the id of the account that labelled it
    brought_by = models.IntegerField(db_index=True)
