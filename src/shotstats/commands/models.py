"""A study's models, found and checked against its plan before any of them is loaded."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Keys
from shotstats.runs.manifest import ModelRecord
from shotstats.scoring.local.model_files import ModelFiles, find_model
from shotstats.scoring.local.options import LocalOptions
from shotstats.study.draws import digest
from shotstats.study.file import model_name

if TYPE_CHECKING:
    from shotstats.scoring.local.survey import Survey


@dataclass(frozen=True)
class StudyModel:
    """One model, with the plan that it is to score."""

    name: str
    files: ModelFiles
    settings: LocalOptions
    keys: Keys

    @property
    def scorer(self) -> str:
        """The part of a score's key that the model decides."""
        return digest(self.files.fingerprint, self.settings.precision)

    @cached_property
    def survey(self) -> "Survey":
        """The plan in this model's tokens. Raises if the model cannot score it."""
        from shotstats.scoring.local.survey import survey
        from shotstats.scoring.local.tokens import Tokens

        tokens = Tokens(self.files.folder, trust_remote_code=self.settings.trust_remote_code)
        return survey(self.keys, tokens, self.name)

    def record(self, earlier: ModelRecord | None) -> ModelRecord:
        """Describe the model for the manifest, with its earlier self-check if that still holds."""
        identity = self.files.fingerprint, self.settings.precision
        same = earlier is not None and (earlier.fingerprint, earlier.precision) == identity
        return ModelRecord(
            revision=self.files.revision,
            fingerprint=self.files.fingerprint,
            precision=self.settings.precision,
            label_tokens=self.survey.label_tokens,
            costs=self.survey.costs,
            self_check=earlier.self_check if earlier and same else None,
        )


def study_models(keys: Keys, settings: LocalOptions) -> list[StudyModel]:
    """Find or download each model of the plan."""
    sources = keys.plan.study.models
    if not sources:
        raise ShotstatsError(
            'The study names no model. Add models = ["openai-community/gpt2"] at its top, or '
            "use `shotstats prompts` for a model that runs elsewhere."
        )
    return [
        StudyModel(
            model_name(source),
            find_model(source, trust_remote_code=settings.trust_remote_code),
            settings,
            keys,
        )
        for source in sources
    ]
