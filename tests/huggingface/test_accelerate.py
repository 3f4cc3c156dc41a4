"""`accelerate`, on tiny random models. sentence-transformers is slow to import."""

import pickle

import pytest
import torch
import transformers
from tokenizers import normalizers

from tests.formats.bpe import support as bpe
from tests.huggingface.folders import config
from tests.huggingface.twins import behaviour
from tests.tiny import PIECES, run_python, save
from warppiece import Tokenizer, accelerate

TEXTS = ["Hello worlds, x", "CAFÉ 中文 [MASK] <new> hellos , worlds x x " * 3]
CHAT = "{% for m in messages %}<s>{{ m.role }}: {{ m.content }}</s>{% endfor %}"
SIZES = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}


def bert(folder, head="Model", **settings):
    torch.manual_seed(0)
    sizes = transformers.BertConfig(vocab_size=30, intermediate_size=8, **SIZES, **settings)
    getattr(transformers, f"Bert{head}")(sizes).save_pretrained(folder)
    return str(save(folder, PIECES, **config(do_lower_case=False, model_max_length=16)))


def gpt2(folder):
    torch.manual_seed(0)
    sizes = transformers.GPT2Config(vocab_size=420, bos_token_id=5, eos_token_id=5, **SIZES)
    transformers.GPT2LMHeadModel(sizes).save_pretrained(folder)
    files = bpe.named("GPT2Tokenizer", {"chat_template": CHAT, "pad_token": "<pad>"})
    return str(bpe.write(folder, files))


def swapped(model):
    assert accelerate(model, backend="reference") is model
    assert isinstance(model.tokenizer, Tokenizer)
    assert model.tokenizer.backend == "reference"
    return model


def test_a_pipeline_keeps_its_tokens_and_its_limit(tmp_path):
    folder = bert(tmp_path, "ForSequenceClassification")
    pipe = transformers.pipeline("text-classification", folder, device="cpu")
    theirs, options = pipe.tokenizer, {"truncation": True, "batch_size": 2}
    theirs.add_tokens("<new>")
    theirs.model_max_length = 9
    expected = pipe(TEXTS, **options)
    for _ in range(2):
        assert swapped(pipe)(TEXTS, **options) == expected
    pipe.save_pretrained(tmp_path / "saved")
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert behaviour(saved) == behaviour(theirs)


def test_a_pipeline_generates_the_same(tmp_path):
    pipe = transformers.pipeline("text-generation", gpt2(tmp_path), device="cpu")
    pipe.tokenizer.pad_token, pipe.tokenizer.padding_side = pipe.tokenizer.eos_token, "left"
    chats = [[{"role": "user", "content": text}] for text in TEXTS]

    def answers():
        return [pipe(x, max_new_tokens=3, do_sample=False, batch_size=2) for x in (TEXTS, chats)]

    expected = answers()
    swapped(pipe)
    assert answers() == expected


def test_a_pipeline_that_is_refused_keeps_its_tokenizer(tmp_path):
    pipe = transformers.pipeline("feature-extraction", bert(tmp_path), device="cpu")
    theirs = pipe.tokenizer
    with pytest.raises(ValueError, match="nonesuch"):
        accelerate(pipe, backend="nonesuch")
    theirs.backend_tokenizer.normalizer = normalizers.NFKC()
    with pytest.raises(ValueError, match="NFKC"):
        accelerate(pipe)
    pipe.processor = transformers.CLIPProcessor.__new__(transformers.CLIPProcessor)
    with pytest.raises(ValueError, match="CLIPProcessor"):
        accelerate(pipe)
    assert pipe.tokenizer is theirs
    pipe.tokenizer = None
    with pytest.raises(ValueError, match="has no tokenizer"):
        accelerate(pipe)


@pytest.mark.parametrize("value", [torch.nn.Identity(), "gpt2", None])
def test_what_is_accepted_is_said(value):
    with pytest.raises(TypeError, match=r"SentenceTransformer, a CrossEncoder or a .* pipeline"):
        accelerate(value)


def test_to_refuse_imports_no_library():
    program = """if True:
        import contextlib, sys, warppiece
        for call in (warppiece.accelerate, warppiece.Tokenizer.from_transformers):
            with contextlib.suppress(TypeError):
                call("gpt2")
        print({"sentence_transformers", "torch", "transformers"} & set(sys.modules))"""
    assert run_python("-c", program).stdout == "set()\n"


@pytest.fixture
def st():
    import sentence_transformers.sentence_transformer.modules

    return sentence_transformers


@pytest.fixture
def modules(st):
    return st.sentence_transformer.modules


@pytest.mark.slow
@pytest.mark.parametrize("lower", [False, True])
def test_a_sentence_transformer(lower, st, modules, tmp_path):
    first = modules.Transformer(bert(tmp_path), max_seq_length=9, do_lower_case=lower)
    model = st.SentenceTransformer(modules=[first, modules.Pooling(8)], device="cpu")
    model.tokenizer.add_tokens("<new>")
    expected = model.encode(TEXTS).tolist()
    for _ in range(2):
        assert swapped(model).encode(TEXTS).tolist() == expected
    assert first.input_formatter.processor is model.tokenizer
    model.save(str(tmp_path / "saved"))
    saved = st.SentenceTransformer(str(tmp_path / "saved"), device="cpu")
    for again in (model, saved, pickle.loads(pickle.dumps(model))):
        assert (again.max_seq_length, again.encode(TEXTS).tolist()) == (9, expected)


@pytest.mark.slow
def test_a_sentence_transformer_with_a_chat_template(st, tmp_path):
    model = st.SentenceTransformer(gpt2(tmp_path), device="cpu", prompts={"query": "Find: "})
    model.max_seq_length = 30
    chats = [[{"role": "user", "content": text}] for text in TEXTS]
    expected = model.encode_query(TEXTS).tolist(), model.encode(chats).tolist()
    swapped(model)
    assert (model.encode_query(TEXTS).tolist(), model.encode(chats).tolist()) == expected


@pytest.mark.slow
def test_a_cross_encoder(st, tmp_path):
    folder = bert(tmp_path, "ForSequenceClassification", num_labels=1)
    model, pairs = st.CrossEncoder(folder, max_length=9, device="cpu"), [TEXTS, TEXTS[::-1]]
    expected = model.predict(pairs).tolist()
    swapped(model).save(str(tmp_path / "saved"))
    for again in (model, st.CrossEncoder(str(tmp_path / "saved"), device="cpu")):
        assert (again.max_seq_length, again.predict(pairs).tolist()) == (9, expected)


def routed(st, modules, query, document):
    router = modules.Router.for_query_document([query], [document])
    return st.SentenceTransformer(modules=[router, modules.Pooling(8)], device="cpu")


@pytest.mark.slow
def test_every_route_is_swapped_or_none(st, modules, tmp_path):
    routes = [modules.Transformer(bert(tmp_path), max_seq_length=limit) for limit in (5, 9)]
    model, theirs = routed(st, modules, *routes), [route.tokenizer for route in routes]
    expected = model.encode_query(TEXTS).tolist(), model.encode_document(TEXTS).tolist()
    for tokenizer in theirs:
        tokenizer.sanitize_control_tokens = True
        with pytest.raises(ValueError, match="sanitize_control_tokens"):
            accelerate(model)
        assert all(route.tokenizer is old for route, old in zip(routes, theirs, strict=True))
        tokenizer.sanitize_control_tokens = False
    swapped(model)
    assert all(isinstance(route.tokenizer, Tokenizer) for route in routes)
    assert (model.encode_query(TEXTS).tolist(), model.encode_document(TEXTS).tolist()) == expected


@pytest.mark.slow
def test_a_shared_tokenizer_stays_shared(st, modules, tmp_path):
    query, document = (modules.Transformer(bert(tmp_path)) for _ in range(2))
    document.processor = query.processor
    swapped(routed(st, modules, query, document))
    assert document.processor is query.processor


@pytest.mark.slow
def test_a_module_with_another_kind_of_tokenizer(st, modules, tmp_path):
    first = modules.Transformer(bert(tmp_path))
    theirs, static = first.tokenizer, modules.StaticEmbedding(first.tokenizer, embedding_dim=8)
    with pytest.raises(ValueError, match=r"StaticEmbedding .* tokenizers\.Tokenizer"):
        accelerate(routed(st, modules, first, static))
    assert first.tokenizer is theirs
