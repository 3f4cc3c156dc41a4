"""The Hugging Face classes that are byte-level BPE, and which of them `AutoTokenizer` takes."""

from fnmatch import fnmatchcase

from ..description import Template
from ..fields import Fields, shown
from ..interface import GENERIC, WITHOUT_TYPES, Family, Sources, special_roles

END_OF_TEXT = "<|endoftext|>"

GPT2 = Family(
    "GPT2Tokenizer",
    special_roles(bos=END_OF_TEXT, eos=END_OF_TEXT, unk=END_OF_TEXT),
    WITHOUT_TYPES,
    None,
)
NEOX = Family(
    "GPTNeoXTokenizer", {**GPT2.roles, **special_roles(pad="<|padding|>")}, WITHOUT_TYPES, None
)
QWEN = Family(
    "Qwen2Tokenizer",
    special_roles(eos=END_OF_TEXT, unk=END_OF_TEXT, pad=END_OF_TEXT),
    WITHOUT_TYPES,
    None,
    resets_special_tokens=True,
)
ROBERTA = Family(
    "RobertaTokenizer",
    special_roles(
        bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>", mask="<mask>"
    ),
    WITHOUT_TYPES,
    Template.roberta,
)

_BY_CLASS = {
    **{family.class_name: family for family in (GPT2, NEOX, QWEN, ROBERTA)},
    **{f"{name}Tokenizer": ROBERTA for name in ("Bart", "LED", "Longformer", "Mvp")},
    **{f"{name}Tokenizer": GENERIC for name in ("Bloom", "PreTrained")},
    "TokenizersBackend": GENERIC,
}

_GPT2_TYPES = """blip-2 codegen dbrx emu3 gpt2 gpt_neo gptj hyperclovax_vision_v2 instructblip
    instructblipvideo jais2 opt phi starcoder2"""
_NEOX_TYPES = "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm"
_QWEN_TYPES = """audioflamingo3 colqwen2 cosmos3_omni dots3_note fun_asr_nano hunyuan_vl internvl
    lighton_ocr llava_onevision1_5 moss_transcribe_diarize ovis2 qianfan_ocr qwen2 qwen2_5_omni
    qwen2_5_vl qwen2_audio qwen2_moe qwen2_vl qwen3 qwen3_asr qwen3_moe qwen3_next qwen3_omni_moe
    qwen3_vl qwen3_vl_moe vibevoice"""
_ROBERTA_TYPES = """bart bridgetower clap data2vec-text florence2 ibert led lilt longformer mega mra
    mvp roberta roberta-prelayernorm"""
_FILE_RULED_TYPES = """EvollaModel arctic aria beam bigbird_pegasus canary chatlm cohere_asr
    ernie4_5 ernie4_5_moe flex_olmo fuyu glm glm4 glm4_moe glm4_moe_lite glm4v glm4v_moe glm_image
    glmasr got_ocr2 gpt_bigcode gradium_phonon_tts granite granitemoe granitemoehybrid
    granitemoeshared h2ovl_chat hyperclovax hyperclovax_vlm internlm2 internlm3 iquestcoder jamba
    kimi_k25 kimi_linear kosmos-2 llava llava_next mimo_v2_flash minicpm3 minicpm_ocr minicpmv
    minicpmv4_6 minicpmv4_7 minimax_m2 ministral ministral3 mistral mistral3 mistral_large4 mixtral
    modernbert modernbert-decoder molmo molmo2 nemo_speechlm nemotron nvfp4 nystromformer olmo2
    olmo3 olmo_hybrid omniasr opencua openvla paddleocr_vl pegasus_x persimmon phi3 phi3_v phimoe
    pix2struct pixtral pocket_tts smolvlm stablelm step3_vl umt5 vipllava voxtral voxtral_realtime
    xlm-roberta-xl"""
_BY_MODEL_TYPE = {
    model_type: family
    for family, types in (
        (GPT2, _GPT2_TYPES),
        (NEOX, _NEOX_TYPES),
        (QWEN, _QWEN_TYPES),
        (ROBERTA, _ROBERTA_TYPES),
        (GENERIC, _FILE_RULED_TYPES),
    )
    for model_type in types.split()
}
# These go by their type whichever class is named, as do those that the file rules.
_OVERRULING_TYPES = "hyperclovax_vision_v2 qwen2 qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen4_exp"
# BPE too, but their classes prepare text or lay out rows in ways that the file does not show.
_OTHER_BPE_TYPES = """aimv2 aya_vision blenderbot blenderbot-small clip clipseg clvp cohere cohere2
    deberta ergo groupvit idefics idefics2 layoutlmv3 luke markuplm nougat omdet-turbo oneformer
    owlv2 owlvit pp_formulanet qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen3_5_text qwen4 qwen4_exp
    qwen4_moe qwen4_moe_text qwen4_text sam3 sam3_video trocr whisper xclip"""
_FILE_RULED_NAMES = (
    "allenai/dolma2-tokenizer",
    "deepseek-ai/deepseek-coder-*",
    "deepseek-ai/deepseek-r1-distill-llama-*",
    "salesforce/blip2-opt-*",
    "stepfun-ai/step-3.7-*",
)
_TYPES = "'gpt2', 'roberta', 'gpt_neox' or 'qwen2'"
_ADVICE = (
    f"if the model's tokenizer is that of {_TYPES}, pass that as tokenizer_type (to the command, "
    "--tokenizer-type)"
)


def family_of_type(keywords: Fields) -> Family:
    family = _BY_MODEL_TYPE.get(keywords.require("tokenizer_type", str))
    if family is None:
        raise keywords.wrong("tokenizer_type", f"{_TYPES} for byte-level BPE")
    return family


def choose_family(sources: Sources, pieces: dict[str, int]) -> Family:
    family = _stated_family(sources)
    if sources.files.tokenizer_json:
        return family or GENERIC
    if family is None and END_OF_TEXT in pieces:
        return GPT2
    if family is None or family is GENERIC:
        raise ValueError(
            f"{sources.name} has no tokenizer.json, and no other file says how its text is split; "
            f"{_ADVICE}"
        )
    return family


def _stated_family(sources: Sources) -> Family | None:
    config, model = sources.config, sources.model_config
    if sources.keywords.values.get("tokenizer_type"):
        return family_of_type(sources.keywords)
    model_type = model.get("model_type", str, None)
    naming = config if config.values.get("tokenizer_class") else model
    name = naming.get("tokenizer_class", str, "").removesuffix("Fast")
    by_type = _BY_MODEL_TYPE.get(model_type or "")

    if not _has_code(config):
        if any(fnmatchcase(sources.name.lower(), each) for each in _FILE_RULED_NAMES):
            return GENERIC
        if by_type is GENERIC or model_type in _OVERRULING_TYPES.split():
            name = ""
        elif name == "LlamaTokenizer":  # that class is SentencePiece's, which this file is not
            return GENERIC
    if name:
        if name not in _BY_CLASS:
            raise ValueError(
                f"{naming.source} names the tokenizer class {shown(name)}, which is not "
                f"supported; {_ADVICE}"
            )
        return _BY_CLASS[name]
    if model_type in _OTHER_BPE_TYPES.split():
        raise ValueError(
            f"{model.source}: the model type '{shown(model_type)}' has a tokenizer class of its "
            f"own, which is not supported; {_ADVICE}"
        )
    return by_type


def _has_code(config: Fields) -> bool:
    """`AutoTokenizer` corrects the class only of a tokenizer that brings no code."""
    code = config.values.get("auto_map")
    return bool(code.get("AutoTokenizer") if isinstance(code, dict) else code)
