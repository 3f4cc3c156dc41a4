"""The Hugging Face tokenizer classes that are WordPiece with BERT's text rules."""

from dataclasses import replace

from warppiece.reference.added_tokens import AddedToken

from ..description import Template
from ..fields import Fields, shown
from ..interface import GENERIC, WITHOUT_TYPES, Family, special_roles

BERT_DECODER = {"type": "WordPiece", "prefix": "##", "cleanup": True}

BERT = Family(
    "BertTokenizer",
    special_roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]"),
    ("input_ids", "token_type_ids", "attention_mask"),
    Template.bert,
)
DISTILBERT = replace(BERT, class_name="DistilBertTokenizer", model_input_names=WITHOUT_TYPES)
MPNET = Family(
    "MPNetTokenizer",
    special_roles(bos="<s>", eos="</s>", unk="[UNK]", sep="</s>", pad="<pad>", cls="<s>")
    | {"mask_token": AddedToken("<mask>", lstrip=True, special=True)},
    WITHOUT_TYPES,
    Template.roberta,
)
UNNAMED = replace(GENERIC, model_input_names=BERT.model_input_names)
"""A tokenizer.json of no stated class: the file rules, and BERT fills the gaps."""

_BERT_CLASSES = """Bert ConvBert DPRContextEncoder DPRQuestionEncoder Electra LayoutLM Lxmert
    MobileBert SqueezeBert"""
_BY_CLASS = {f"{name}Tokenizer": BERT for name in _BERT_CLASSES.split()} | {
    "DistilBertTokenizer": DISTILBERT,
    "MPNetTokenizer": MPNET,
    "PreTrainedTokenizer": GENERIC,
    "TokenizersBackend": GENERIC,
}

# As in AutoTokenizer, "distilbert" means BERT's class, which returns token types.
_BERT_MODEL_TYPES = """align bark bert blip bros chinese_clip convbert distilbert dpr electra ernie
    flava git grounding-dino layoutlm lxmert megatron-bert mm-grounding-dino mobilebert nezha
    nomic_bert qdqbert realm retribert squeezebert tvp vilt visual_bert"""
_BY_MODEL_TYPE = dict.fromkeys(_BERT_MODEL_TYPES.split(), BERT) | {"mpnet": MPNET}
# AutoTokenizer obeys their tokenizer.json, whichever class is named.
_FILE_RULED_TYPES = ("modernbert", "modernbert-decoder")
# WordPiece too, but their classes split text or lay out rows in ways that the file does not show.
_OTHER_WORDPIECE_TYPES = """bert-japanese cpmant funnel layoutlmv2 prophetnet roc_bert roformer
    splinter tapas"""
# Many Chinese and Korean models are ALBERT or RoBERTa by their config, with BERT's tokenizer.
_ADVICE = (
    "if the model was trained with BERT's tokenizer all the same, pass tokenizer_type='bert' (to "
    "the command, --tokenizer-type bert)"
)


def family_of_type(keywords: Fields) -> Family:
    family = _BY_MODEL_TYPE.get(keywords.require("tokenizer_type", str))
    if family is None:
        raise keywords.wrong("tokenizer_type", "'bert' or 'mpnet'")
    return family


def choose_family(keywords: Fields, config: Fields, model: Fields, has_json: bool) -> Family:
    """The class that `tokenizer_type=`, tokenizer_config.json or config.json names."""
    if keywords.get("tokenizer_type", str, None):
        return family_of_type(keywords)
    model_type = model.get("model_type", str, None)
    if has_json and model_type in _FILE_RULED_TYPES:
        return GENERIC
    for file in (config, model):
        if name := file.get("tokenizer_class", str, None):
            family = _BY_CLASS.get(name.removesuffix("Fast"))
            if family is None:
                raise ValueError(
                    f"{file.source} names the tokenizer class {shown(name)}, which is not BERT's "
                    f"WordPiece and is not supported; {_ADVICE}"
                )
            if family is GENERIC and not has_json:
                raise ValueError(
                    f"{file.source} names {shown(name)}, which needs a tokenizer.json; {_ADVICE}"
                )
            return family
    if model_type is None:
        return UNNAMED if has_json else BERT
    file_can_rule = has_json and model_type not in _OTHER_WORDPIECE_TYPES.split()
    if model_type not in _BY_MODEL_TYPE and not file_can_rule:
        raise ValueError(
            f"{model.source}: the model type '{shown(model_type)}' is not known to use BERT's "
            f"tokenizer; {_ADVICE}"
        )
    return _BY_MODEL_TYPE.get(model_type, GENERIC)
