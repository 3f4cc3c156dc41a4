"""Chat templates are loaded and saved by us, and rendered by transformers."""

import pickle

import pytest
import torch
from transformers import StopStringCriteria

from tests.formats.bpe.support import FOLDERS, named, write
from tests.huggingface.twins import load_both

CHAT = [{"role": "user", "content": "Hello <mask>"}, {"role": "assistant", "content": "é 😀"}]
TEMPLATE = (
    "{% for m in messages %}{{ bos_token }}{{ m.role }}\n{% if m.role == 'assistant' %}"
    "{% generation %}{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}"
    "{% endfor %}{% if add_generation_prompt %}<s>{% endif %}"
)


def configured(template, **more):
    return named("RobertaTokenizer", {"chat_template": template, **more})


@pytest.mark.parametrize(
    "files",
    [
        configured(TEMPLATE),
        configured([{"name": "default", "template": TEMPLATE}, {"name": "rag", "template": "x"}]),
        configured("old") | {"chat_template.jinja": TEMPLATE.replace("\n", "\r\n")},
        configured("old")
        | {"chat_template.jinja": TEMPLATE, "additional_chat_templates/rag.jinja": "x"},
    ],
    ids=["in the settings", "several there", "in a file", "in several files"],
)
def test_a_chat_has_the_same_ids(files, tmp_path):
    ours, theirs = load_both(write(tmp_path / "given", files))
    ours.save_pretrained(tmp_path / "saved")
    again, saved = load_both(tmp_path / "saved")
    for each in (
        pickle.loads(pickle.dumps(ours.as_transformers())),
        again.as_transformers(),
        saved,
    ):
        assert each.chat_template == theirs.chat_template
        for chat, options in (
            (CHAT, {"tokenize": False, "add_generation_prompt": True}),
            (CHAT, {"return_assistant_tokens_mask": True}),
            ([CHAT, CHAT[:1]], {"padding": True, "return_dict": False}),
        ):
            found = each.apply_chat_template(chat, **options)
            assert found == theirs.apply_chat_template(chat, **options)


def test_a_stop_string_is_found_though_its_character_spans_tokens(tmp_path):
    tok = load_both(write(tmp_path, FOLDERS["gpt2"]))[0].as_transformers()
    criteria = StopStringCriteria(tok, "中")
    assert len(tok.encode("中")) > 1
    stops = [bool(criteria(torch.tensor([tok.encode(text)]), None)) for text in ("a中", "a文")]
    assert stops == [True, False]


def test_a_template_can_be_given_or_set(tmp_path):
    ours, theirs = load_both(write(tmp_path, FOLDERS["gpt2"]), chat_template=TEMPLATE)
    tok = ours.as_transformers()
    assert tok.apply_chat_template(CHAT) == theirs.apply_chat_template(CHAT)
    tok.chat_template = None
    with pytest.raises(ValueError, match="chat_template is not set"):
        tok.apply_chat_template(CHAT)
    with pytest.raises(ValueError, match="'chat_template' must be a string"):
        tok.chat_template = 3
    tok.chat_template = {"../outside": TEMPLATE}
    with pytest.raises(ValueError, match="cannot be saved as a file"):
        tok.save_pretrained(tmp_path)


def test_templates_of_an_earlier_save_do_not_come_back(tmp_path):
    ours, _ = load_both(write(tmp_path, configured({"default": "a", "rag": "b"})))
    for template in (ours.chat_template, "c", None):
        ours.chat_template = template
        ours.save_pretrained(tmp_path)
        assert [each.chat_template for each in load_both(tmp_path)] == [template] * 2


def test_a_model_that_sanitizes_its_chats_is_not_silently_left_open(tmp_path):
    ours, _ = load_both(write(tmp_path, configured(TEMPLATE, sanitize_control_tokens=True)))
    ours.save_pretrained(tmp_path)
    ours, theirs = load_both(tmp_path)
    with pytest.raises(NotImplementedError, match="sanitize_control_tokens"):
        ours.as_transformers().apply_chat_template(CHAT)
    found = ours.as_transformers().apply_chat_template(CHAT, sanitize_control_tokens=False)
    assert found == theirs.apply_chat_template(CHAT, sanitize_control_tokens=False)
