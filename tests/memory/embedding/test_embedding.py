"""The embedding model and its export.

Torch is imported where it is used, since every worker collects this file and only one runs it.
"""

import shutil
import string
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

from memory.embedding import DEFAULT_MODEL, LocalEmbedder, cache, default_model
from memory.embedding.runtime import Feed, Vocabulary
from memory.errors import LoreError

CACHE = Path.home() / ".cache" / "lore"
MESSAGES = [
    "ana: the invoice for October went out this morning",
    "ben: grub can't find my second disk after the upgrade",
    "ana: yes",
    "ben: no",
    "王芳: 下周三之前必须把合同寄给客户",
    "cy: SELECT count(*) FROM orders WHERE paid_at IS NULL;",
    "dee: we adopted a puppy 🐶 and named her Miso",
    "eli: " + "First we drain the queue, then we move the workers, and only then the database. " * 10,
]


@pytest.fixture(scope="module")
def embedder() -> LocalEmbedder:
    loaded = LocalEmbedder(DEFAULT_MODEL, CACHE)
    loaded.embed_query("load")
    return loaded


@pytest.fixture
def export_in_process(monkeypatch: pytest.MonkeyPatch) -> None:
    """Spares a child's import of torch, in tests that are not about the child."""
    import torch

    from memory.embedding import export

    torch.set_num_threads(1)  # as in the child
    monkeypatch.setattr(cache, "_run_exporter", torch.no_grad()(export.export))


def tiny_model(folder: Path, *, pool_prompt: bool = True) -> str:
    """A random BERT with prompts, mean pooling, a dense layer and a short limit."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
    )
    BertModel(config).save_pretrained(folder / "bert")
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(folder / "bert")
    modules = [
        Transformer(str(folder / "bert"), max_seq_length=48),
        Pooling(32, "mean", include_prompt=pool_prompt),
        Dense(32, 16, bias=False),
    ]
    model = SentenceTransformer(modules=modules, prompts={"query": "question ", "document": "message "})
    model.save(str(folder / "model"), create_model_card=False)
    return str(folder / "model")


def cosines(first: NDArray[np.float32], second: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return np.asarray((first * second).sum(axis=-1) / lengths, np.float32)


def library_model(name):
    import torch

    from memory.embedding import reference

    torch.set_num_threads(1)  # more would spend their time waiting for each other
    return reference.load(name)


def assert_matches_the_library(embedder: LocalEmbedder) -> None:
    model = library_model(embedder.name)
    passages, query = np.asarray(model.encode_document(MESSAGES)), np.asarray(model.encode_query("who"))
    assert cosines(embedder.embed_passages(MESSAGES), passages).min() > 0.999
    assert cosines(embedder.embed_query("who"), query) > 0.999


def python(code: str, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    prelude = "import sys; from pathlib import Path; from memory.embedding import *\n"
    return subprocess.run([sys.executable, "-c", prelude + code], env=env, capture_output=True, text=True)


@pytest.mark.usefixtures("export_in_process")
@pytest.mark.filterwarnings("ignore")
def test_the_default_model_exports_to_the_fastest_path_in_an_empty_cache(
    embedder: LocalEmbedder, tmp_path: Path
) -> None:
    report = (cache.exported(DEFAULT_MODEL, tmp_path) / cache.REPORT).read_text()
    assert report.startswith("kept: int8, hand-built"), report
    fresh = LocalEmbedder(DEFAULT_MODEL, tmp_path).embed_passages(MESSAGES)
    np.testing.assert_allclose(fresh, embedder.embed_passages(MESSAGES), atol=1e-5)


@pytest.mark.usefixtures("embedder")
def test_the_default_model_is_loaded_at_its_pinned_revision(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(default_model, "_REVISION", "0" * 40)
    with pytest.raises(LoreError, match="could not be loaded"):
        library_model(DEFAULT_MODEL)


def test_vectors_match_float32_even_when_centred(embedder: LocalEmbedder) -> None:
    expected = np.asarray(library_model(DEFAULT_MODEL).encode_document(MESSAGES, batch_size=1))
    vectors = embedder.embed_passages(MESSAGES)
    assert cosines(vectors, expected).mean() > 0.999
    assert cosines(vectors - vectors.mean(axis=0), expected - expected.mean(axis=0)).mean() > 0.997


def test_a_vector_does_not_depend_on_order_or_company(embedder: LocalEmbedder) -> None:
    texts = [*MESSAGES[:5], *(f"ana: {n}" for n in range(70)), MESSAGES[0]]
    together = embedder.embed_passages(texts)
    for n in (0, 2, 4, 5, 74, 75):
        np.testing.assert_allclose(together[n], embedder.embed_passages([texts[n]])[0], atol=1e-5)


@pytest.mark.parametrize("text", ["", " ", "\x00", "half \ud83d", "<|endoftext|>"], ids=ascii)
def test_odd_text_gets_a_unit_vector(embedder: LocalEmbedder, text: str) -> None:
    for vector in (embedder.embed_query(text), embedder.embed_passages([text])[0]):
        assert vector.dtype == np.float32
        assert np.linalg.norm(vector) == pytest.approx(1)


def test_no_texts_give_no_rows(embedder: LocalEmbedder) -> None:
    assert embedder.embed_passages([]).shape == (0, 384)


def test_a_huge_query_is_cut_short(embedder: LocalEmbedder) -> None:
    huge = "word " * 20_000
    np.testing.assert_array_equal(embedder.embed_query(huge), embedder.embed_query(huge + "and more"))


def test_a_query_is_answered_while_every_worker_is_busy(
    embedder: LocalEmbedder, monkeypatch: pytest.MonkeyPatch
) -> None:
    busy, answered, feed = threading.Event(), threading.Event(), Vocabulary.feed

    def held_feed(self: Vocabulary, batch: Sequence[tuple[int, ...]]) -> Feed:
        if threading.current_thread() is not threading.main_thread():
            busy.set()
            assert answered.wait(30)
        return feed(self, batch)

    monkeypatch.setattr(Vocabulary, "feed", held_feed)
    with ThreadPoolExecutor(1) as background:
        passages = background.submit(embedder.embed_passages, MESSAGES)
        assert busy.wait(30)
        query = embedder.embed_query("Which dog did we adopt?")
        answered.set()
        assert np.argmax(passages.result() @ query) == 6


def test_a_saved_export_runs_silently_without_torch_or_telemetry(
    embedder: LocalEmbedder, tmp_path: Path
) -> None:
    done = python(
        f"embedder = LocalEmbedder({embedder.name!r}, Path({str(CACHE)!r}))\n"
        "assert not {'torch', 'onnxruntime', 'tokenizers'} & set(sys.modules)\n"
        "embedder.embed_passages(['hello'])\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)",
        env={"HOME": str(tmp_path)},
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    # Telemetry would have left its device id here.
    assert not list(tmp_path.iterdir())


def test_rounded_weights_cannot_overflow_a_cpu_without_vnni() -> None:
    from memory.embedding import quantize

    matrix = np.random.default_rng(0).uniform(-1, 1, (384, 256)).astype(np.float32)
    rounded, steps = quantize.round_weights(matrix)
    pairs = rounded.astype(int).reshape(-1, 2, 256) * 255
    assert pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert pairs.clip(max=0).sum(axis=1).min() >= -(2**15)
    assert (np.abs(rounded * steps - matrix) <= steps * 0.501).all()


def test_racing_embedders_share_one_export_with_prompts_pooling_and_dense_layer(
    tmp_path: Path, caplog: pytest.LogCaptureFixture, capfd: pytest.CaptureFixture[str]
) -> None:
    model = tiny_model(tmp_path)
    embedders = [LocalEmbedder(model, tmp_path / "cache") for _ in range(2)]
    capfd.readouterr()
    with caplog.at_level("INFO", "memory.embedding"), ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda embedder: embedder.embed_query("hello"), embedders)
    np.testing.assert_array_equal(first, second)
    assert capfd.readouterr() == ("", "")
    assert caplog.text.count("Preparing") == 1
    assert len(list(tmp_path.glob(f"cache/*/{cache.GRAPH}"))) == 1
    assert_matches_the_library(embedders[0])


@pytest.mark.usefixtures("export_in_process")
@pytest.mark.filterwarnings("ignore")
class TestWhatIsKept:
    def test_float32_when_rounding_is_unfaithful(
        self, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setattr("memory.embedding.quantize.LIMIT", 1)
        embedder = LocalEmbedder(tiny_model(tmp_path), tmp_path / "cache")
        assert_matches_the_library(embedder)
        assert next(tmp_path.glob(f"cache/*/{cache.REPORT}")).read_text().startswith("kept: float32")

    def test_the_library_when_no_graph_is_faithful(
        self, tmp_path: Path, caplog: pytest.LogCaptureFixture
    ) -> None:
        embedder = LocalEmbedder(tiny_model(tmp_path, pool_prompt=False), tmp_path / "cache")
        assert_matches_the_library(embedder)
        assert "slower path" in caplog.text

    def test_a_changed_exporter_makes_a_new_export(
        self, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        model = tiny_model(tmp_path)
        first = cache.exported(model, tmp_path / "cache")
        monkeypatch.setattr(cache, "SOURCE", shutil.copytree(cache.SOURCE, tmp_path / "source"))
        assert cache.exported(model, tmp_path / "cache") == first
        (cache.SOURCE / "modernbert.py").write_text("# another graph")
        assert cache.exported(model, tmp_path / "cache") != first

    def test_a_failed_export_is_tried_again_only_after_a_pause(
        self, tmp_path: Path, caplog: pytest.LogCaptureFixture
    ) -> None:
        caplog.set_level("INFO", "memory.embedding")
        (tmp_path / "model").mkdir()
        embedder = LocalEmbedder(str(tmp_path / "model"), tmp_path / "cache")
        for _ in range(3):
            with pytest.raises(LoreError, match="could not be loaded"):
                embedder.embed_query("hello")
        assert caplog.text.count("Preparing") == 1
        tiny_model(tmp_path)
        embedder.retry_seconds = 0
        assert_matches_the_library(embedder)

    def test_a_damaged_export_is_named_with_its_fix(self, tmp_path: Path) -> None:
        model = tiny_model(tmp_path)
        (cache.exported(model, tmp_path / "cache") / cache.GRAPH).write_bytes(b"damaged")
        with pytest.raises(LoreError, match="delete that folder"):
            LocalEmbedder(model, tmp_path / "cache").embed_query("hello")


def test_a_missing_model_names_the_setting_and_leaves_no_export(tmp_path: Path) -> None:
    with pytest.raises(LoreError, match=r"^[^\n]*could not be loaded[^\n]*LORE_EMBEDDING_MODEL[^\n]*$"):
        LocalEmbedder(str(tmp_path / "absent"), tmp_path).embed_query("hello")
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_an_unwritable_cache_is_named(tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    with pytest.raises(LoreError, match="could not be saved in"):
        LocalEmbedder(DEFAULT_MODEL, tmp_path / "file" / "cache").embed_query("hello")
