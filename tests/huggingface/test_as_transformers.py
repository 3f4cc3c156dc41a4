"""`as_transformers()`, in the hands of Hugging Face's libraries, with tiny random models."""

import inspect
import pickle

import pytest
import torch
import transformers

from tests.huggingface.folders import FOLDERS, config
from tests.huggingface.twins import behaviour, load_both
from tests.tiny import IDS, PIECES, model, save, tokenizer_json
from warppiece import Tokenizer

TEXTS = ["Hello worlds, x", "café 中文 [MASK] nope hellos , worlds x x"]


@pytest.fixture
def both(tmp_path):
    ours, theirs = load_both(save(tmp_path, PIECES, **config(model_max_length=16)))
    return ours.as_transformers(), theirs


def tiny_model(head, **settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    bert = transformers.BertConfig(vocab_size=len(PIECES), num_hidden_layers=1, **sizes, **settings)
    return getattr(transformers, f"Bert{head}")(bert).eval()


@pytest.mark.parametrize("case", ["settings", "mpnet", "generic with padding"])
def test_it_is_one_of_theirs(case, tmp_path):
    ours, theirs = load_both(save(tmp_path, **FOLDERS[case]))
    adapter = ours.as_transformers()
    assert isinstance(adapter, transformers.PreTrainedTokenizerBase)
    assert behaviour(adapter) == behaviour(theirs)
    assert adapter.added_tokens_decoder == theirs.added_tokens_decoder
    assert adapter.chat_template is None
    with pytest.raises(AttributeError, match="backend_tokenizer"):
        adapter.backend_tokenizer  # noqa: B018
    with pytest.raises(TypeError, match="max_len"):
        adapter("x", max_len=3)


def test_it_runs_on_our_backend_and_gives_tensors_on_the_host(target, vocab):
    ours = Tokenizer.from_pretrained(vocab, backend=target.spec)
    adapter = ours.as_transformers()
    out = adapter(TEXTS, padding=True, return_tensors=transformers.TensorType.PYTORCH)
    assert isinstance(out, transformers.BatchEncoding)
    assert {tensor.device.type for tensor in out.values()} == {"cpu"}
    assert out["input_ids"].tolist() == ours(TEXTS, padding=True)["input_ids"]
    assert pickle.loads(pickle.dumps(out)).word_ids(0) == out.word_ids(0) != out.word_ids(1)


def test_the_ids_are_the_backends(vocab):
    ours = Tokenizer.from_pretrained(vocab, backend="tests.plugins:Lengths")
    assert ours.as_transformers().encode("abcdefg") == [2, 7, 3]


def test_it_is_a_copy_that_can_be_changed_and_saved(tokenizer, tmp_path):
    before, adapter = behaviour(tokenizer), tokenizer.as_transformers()
    adapter.add_tokens(transformers.AddedToken("<new>"))
    adapter.pad_token, adapter.model_max_length = "[SEP]", 4
    assert adapter("<new>", padding="max_length")["input_ids"] == [2, len(PIECES), 3, 3]
    assert behaviour(tokenizer) == before
    adapter.save_pretrained(tmp_path)
    assert behaviour(transformers.AutoTokenizer.from_pretrained(tmp_path)) == behaviour(adapter)


@pytest.mark.parametrize("pieces", [PIECES, [*PIECES, "hello", ""]], ids=["plain", "with a gap"])
def test_save_vocabulary_writes_a_vocab_txt_with_the_same_ids(pieces, tmp_path):
    adapter = Tokenizer.from_pretrained(save(tmp_path, pieces)).as_transformers()
    adapter.add_tokens("<new>")
    folder = tmp_path / "saved"
    assert adapter.save_vocabulary(folder, "my") == (str(folder / "my-vocab.txt"),)
    assert adapter.save_vocabulary(folder) == (str(folder / "vocab.txt"),)
    expected = {piece: id_ for id_, piece in enumerate(pieces)}
    assert transformers.BertTokenizer.from_pretrained(folder).get_vocab() == expected


@pytest.mark.parametrize("more", [{"y": 5}, {"y\nz": 22}, {"y ": 22}])
def test_save_vocabulary_refuses_what_a_vocab_txt_cannot_hold(more, tmp_path):
    save(tmp_path, tokenizer=tokenizer_json(model=model(vocab=IDS | more)))
    with pytest.raises(ValueError, match="cannot hold the piece 'y"):
        Tokenizer.from_pretrained(tmp_path).as_transformers().save_vocabulary(tmp_path)


def test_no_public_method_is_left_abstract(both):
    ours, base = type(both[0]), transformers.PreTrainedTokenizerBase
    inherited = [
        method
        for name, method in inspect.getmembers(base, inspect.isfunction)
        if not name.startswith("_") and getattr(ours, name) is method
    ]
    assert [m for m in inherited if "NotImplementedError" in m.__code__.co_names] == []


def test_only_a_text_that_cannot_be_cut_is_called_too_short(both):
    with pytest.raises(ValueError, match=r"cannot be cut to fit.*too short"):
        both[0]("x", "x x x", truncation="only_first", max_length=5)
    with pytest.raises(ValueError, match="max_length") as raised:
        both[0]("x", "x x x", truncation="only_first", max_length=1)
    assert "too short" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("WithPadding", lambda row: {"label": 1}),
        ("ForTokenClassification", lambda row: {"labels": [1] * len(row["input_ids"])}),
        ("ForLanguageModeling", lambda row: {}),
        ("ForSeq2Seq", lambda row: {"labels": row["input_ids"][1:]}),
    ],
)
def test_collators(both, name, extra):
    before, batches = pickle.dumps(both[0]), []
    for tokenizer in both:
        torch.manual_seed(0)
        collator = getattr(transformers, f"DataCollator{name}")(tokenizer, pad_to_multiple_of=8)
        batches.append(dict(collator([{**row, **extra(row)} for row in map(tokenizer, TEXTS)])))
    torch.testing.assert_close(*batches, rtol=0, atol=0)
    assert pickle.dumps(both[0]) == before
    assert type(pickle.loads(before)) is type(both[0])


@pytest.mark.parametrize(
    ("task", "head", "options"),
    [
        ("feature-extraction", "Model", {}),
        ("text-classification", "ForSequenceClassification", {"batch_size": 2}),
        ("fill-mask", "ForMaskedLM", {"targets": ["hello", "x"]}),
        ("ner", "ForTokenClassification", {"aggregation_strategy": "first", "stride": 3}),
        ("zero-shot-classification", "ForSequenceClassification", {"candidate_labels": "x,hello"}),
        # A label too long to leave room for the text, which the pipeline tells by our message.
        ("zero-shot-classification", "ForSequenceClassification", {"candidate_labels": "x " * 20}),
    ],
)
def test_pipelines(both, task, head, options, tmp_path):
    model = tiny_model(head, label2id={"contradiction": 0, "entailment": 1})
    ours, theirs = (transformers.pipeline(task, model, tokenizer=t, device="cpu") for t in both)
    texts = [f"{TEXTS[0]} [MASK]", TEXTS[1] * (3 if task == "ner" else 1)]
    assert ours(texts, **options) == theirs(texts, **options)
    ours.save_pretrained(tmp_path / "saved")
    assert Tokenizer.from_pretrained(tmp_path / "saved").model_max_length == 16


@pytest.mark.slow
def test_trainer_pads_and_saves_with_it(both, tmp_path):
    losses = []
    for tokenizer in reversed(both):
        options = {"max_steps": 2, "use_cpu": True, "report_to": "none", "disable_tqdm": True}
        trainer = transformers.Trainer(
            tiny_model("ForSequenceClassification"),
            transformers.TrainingArguments(tmp_path / type(tokenizer).__name__, **options),
            train_dataset=[{**tokenizer(text), "label": n} for n, text in enumerate(TEXTS)],
            processing_class=tokenizer,
        )
        losses.append(trainer.train().training_loss)
    assert losses[0] == losses[1]
    saved = transformers.AutoTokenizer.from_pretrained(f"{trainer.args.output_dir}/checkpoint-2")
    assert behaviour(saved) == behaviour(both[0])


@pytest.mark.slow
def test_a_sentence_transformer_is_saved_with_it(both, tmp_path):
    from sentence_transformers import SentenceTransformer

    tiny_model("Model").save_pretrained(tmp_path)
    model = SentenceTransformer(str(tmp_path), device="cpu")
    expected = model.encode(TEXTS).tolist()
    model[0].processor = both[0]
    assert model.encode(TEXTS).tolist() == expected
    model.max_seq_length = 5
    model.save(str(tmp_path / "saved"))
    again = SentenceTransformer(str(tmp_path / "saved"), device="cpu")
    assert again.encode(TEXTS).tolist() == model.encode(TEXTS).tolist() != expected
