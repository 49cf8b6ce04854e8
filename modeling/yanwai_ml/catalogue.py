"""The models that can be trained, their options and their default encoders. Light enough for the web process."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from yanwai_ml.problems import Problem

# The rows of the paper's Table 3, in its order and its notation.
ABLATIONS = {
    "no-feedback": "w/o M^rf",  # the fusion is queried by the author's own embedding, not by their readers'
    "no-role-fusion": "w/o M^role",  # the fusion does not attend to the roles
    "no-role-embedding": "w/o H^role",  # users are propagated without Eq. 4
    "text-and-attributes": "M^s + H^at",
    "text-only": "M^s only",
    "no-follow": "w/o V_f",
    "no-repost": "w/o V_r",
    "no-comment": "w/o V_c",
}
DEPTHS = (1, 2, 3, 4, 5)  # K, the rounds of propagation

# Each option's values. The first is the default.
OPTIONS: dict[str, tuple[Any, ...]] = {"ablation": (None, *ABLATIONS), "depth": DEPTHS, "comments": (None, "real")}
Options = Mapping[str, Any]


@dataclass(frozen=True)
class Entry:
    title: str
    module: str  # defines `build` and `restore`: see `yanwai_ml.models`
    options: tuple[str, ...] = ()  # the keys of `OPTIONS` that it takes
    is_baseline: bool = False
    has_encoder: bool = True
    is_seeded: bool = True  # if not, every seed gives the same run
    perspective: str = ""  # whose emotion it is offered for: writer, readers, or both if empty
    twin: str = ""  # a model that reads comments names the same model on posts alone
    edition: int = 1  # goes up whenever a change to the recipe gives other scores, so that its runs are never pooled


def _pair(name: str, title: str, **traits: Any) -> dict[str, Entry]:
    """A model of the readers' emotion, and its post-only twin."""
    module = f"yanwai_ml.models.comments_{name}"
    traits = {"perspective": "readers", "has_encoder": False, **traits}
    return {
        f"comments-{name}": Entry(f"{title}, on post and comments", module, twin=f"posts-{name}", **traits),
        f"posts-{name}": Entry(f"{title}, on the post alone", module, **traits),
    }


def _baseline(title: str, module: str, *, is_seeded: bool = False) -> Entry:
    """One of the comment-integration paper's. They read no comments."""
    module = f"yanwai_ml.models.{module}"
    return Entry(title, module, is_baseline=True, has_encoder=False, is_seeded=is_seeded, perspective="readers")


_RAPPIE = ("ablation", "depth")
MODELS = {
    "rappie": Entry(
        "RAPPIE, fine-tuned", "yanwai_ml.models.rappie", (*_RAPPIE, "comments"), perspective="writer", edition=2
    ),
    "rappie-fast": Entry(
        "RAPPIE, on a frozen encoder", "yanwai_ml.models.rappie_fast", (*_RAPPIE, "comments"), perspective="writer"
    ),
    "rappie-paper": Entry("RAPPIE, as in the paper", "yanwai_ml.models.rappie_paper", _RAPPIE, perspective="writer"),
    **_pair("best", "Encoder, attention and n-grams", has_encoder=True),
    **_pair("word", "Naive Bayes", is_seeded=False),
    **_pair("topic", "Topics and emotion words"),
    **_pair("neural", "TF-IDF and one hidden layer"),
    "finetuned": Entry("Fine-tuned encoder", "yanwai_ml.models.finetuned", is_baseline=True, edition=2),
    "tfidf": Entry("TF-IDF, linear", "yanwai_ml.models.tfidf", is_baseline=True, has_encoder=False, is_seeded=False),
    "majority": Entry(
        "Majority class", "yanwai_ml.models.majority", is_baseline=True, has_encoder=False, is_seeded=False
    ),
    "svm": _baseline("SVM", "svm"),
    "naive-bayes": _baseline("Naive Bayes", "comments_word"),
    "swat": _baseline("SWAT", "swat"),
    "emotion-term": _baseline("Emotion-term model", "emotion_term"),
    "lstm": _baseline("LSTM", "lstm", is_seeded=True),
    "attention-bilstm": _baseline("Attention BiLSTM", "attention_bilstm", is_seeded=True),
}
DEFAULT_MODEL = "rappie"
MODEL_NAMES = tuple(MODELS)

CHINESE_ENCODER = "google-bert/bert-base-chinese"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"  # for the readers' emotion


def models_for(perspective: str) -> dict[str, Entry]:
    """The models to offer for a release, its default first."""
    wanted = "readers" if perspective == "readers" else "writer"
    return {name: entry for name, entry in MODELS.items() if entry.perspective in ("", wanted)}


def default_model(perspective: str) -> str:
    return next(iter(models_for(perspective)))


def comments_read(model: str, options: Options) -> tuple[str, ...]:
    """The origins of the comments that a model is given. Simulated ones are no evidence of what a writer felt."""
    return ("real", "simulated") if MODELS[model].twin else ("real",) if options.get("comments") else ()


def resolve_model(name: str) -> str:
    """`name`, if it is a key of `MODELS`."""
    if name not in MODELS:
        raise Problem("There is no model %(name)s. Choose one of: %(names)s.", name=name, names=", ".join(MODELS))
    return name


def check_options(model: str, options: Options | None) -> dict[str, Any]:
    """The options that differ from their defaults, sorted by name, so that equal runs have equal options."""
    if not isinstance(options := {} if options is None else options, Mapping):
        raise Problem('Give the options as a JSON object, such as {"depth": 2}.')
    for name, value in options.items():
        if name not in MODELS[resolve_model(model)].options:
            raise Problem("The model %(model)s has no option %(name)s.", model=model, name=name)
        if not any(type(value) is type(allowed) and value == allowed for allowed in OPTIONS[name]):
            values = ", ".join(str(allowed) for allowed in OPTIONS[name] if allowed is not None)
            raise Problem("The option %(name)s takes one of: %(values)s.", name=name, values=values)
    return {name: options[name] for name in sorted(options) if options[name] != OPTIONS[name][0]}


def default_encoder(language: str, perspective: str = "writer") -> str:
    if (language, perspective) == ("en", "readers"):
        return ENGLISH_ENCODER
    return CHINESE_ENCODER if language.lower().startswith("zh") else MULTILINGUAL_ENCODER
