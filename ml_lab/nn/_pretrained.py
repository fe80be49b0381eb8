"""Loading the published weights of GPT-2 into `GPT`. Nothing else in the course needs a download."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core._validation import as_instance
from ml_lab.nn._gpt import GPT, VARIANCE_FLOOR, parameter_shapes
from ml_lab.nn._tokens import Tokens, as_sequence

# Options of the format that change the computation, with the values that `GPT` implements. The first is the default.
_SUPPORTED: dict[str, tuple[Any, ...]] = {
    "activation_function": ("gelu_new", "gelu_pytorch_tanh"),
    "layer_norm_epsilon": (VARIANCE_FLOOR,),
    "scale_attn_weights": (True,),
    "scale_attn_by_inverse_layer_idx": (False,),
    "add_cross_attention": (False,),
    "tie_word_embeddings": (True,),
}
_SIZES = ("vocab_size", "n_positions", "n_embd", "n_layer", "n_head")
_LAYERS = {
    "attention_norm": "ln_1",
    "output": "attn.c_proj",
    "mlp_norm": "ln_2",
    "expand": "mlp.c_fc",
    "contract": "mlp.c_proj",
}


@dataclass(frozen=True, eq=False)
class PretrainedGPT:
    """A published model, with the tokeniser that turns text into its tokens: what `load_gpt2` returns.

    Attributes
    ----------
    model : GPT
    """

    model: GPT
    _tokeniser: Any = field(repr=False)

    def encode(self, text: str) -> Tokens:
        """Return the tokens of `text`. Each is a word, or a piece of one."""
        return np.array(self._tokeniser.encode(as_instance(text, "text", str)).ids, dtype=np.int64)

    def decode(self, tokens: ArrayLike) -> str:
        """Return the text that a sequence of tokens stands for."""
        tokens = as_sequence(tokens, "tokens", self.model.vocabulary_size, at_least=0)
        return self._tokeniser.decode(tokens.tolist(), skip_special_tokens=False)

    def continue_text(
        self, prompt: str, *, n_tokens: int, temperature: float = 1.0, rng: np.random.Generator | int | None = None
    ) -> str:
        """Return the text of `n_tokens` tokens that follow `prompt`. The options are those of `GPT.generate`."""
        tokens = self.encode(as_instance(prompt, "prompt", str))
        return self.decode(self.model.generate(tokens, n_tokens=n_tokens, temperature=temperature, rng=rng))


def load_gpt2(source: str | os.PathLike[str] = "distilbert/distilgpt2") -> PretrainedGPT:
    """Load a GPT-2 from the Hugging Face hub or from a folder.

    This needs three more packages: ``pip install huggingface-hub safetensors tokenizers``, which are
    the extra ``pretrained``. A download is kept in the hub's cache; the default model takes 353 MB.

    Parameters
    ----------
    source : str or path
        A folder that holds ``config.json``, ``model.safetensors`` and ``tokenizer.json``, or else a
        name on the hub, such as "distilbert/distilgpt2" or "openai-community/gpt2".

    Raises
    ------
    ImportError
        If the extra is not installed.
    ValueError
        If `source` cannot be found or read, or is not a GPT-2.

    Examples
    --------
    .. code-block:: python

        gpt2 = load_gpt2("distilbert/distilgpt2")
        print(gpt2.continue_text("The light of the sun is", n_tokens=20, rng=0))
    """
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"source must be a name or a path, but is of type {type(source).__name__}")
    try:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        # The configuration comes first, so that a model of another kind is refused before its weights are fetched.
        config = _read(source, "config.json", lambda path: json.loads(Path(path).read_text(encoding="utf-8")))
    except ImportError as error:
        raise ImportError(
            f"load_gpt2 needs the extra 'pretrained', but {error.name} is missing. "
            "Run: pip install huggingface-hub safetensors tokenizers"
        ) from None
    _check_config(config, source)
    tokeniser = _read(source, "tokenizer.json", lambda path: _compiled(Tokenizer.from_file(path)))
    if tokeniser.get_vocab_size() > config["vocab_size"]:
        raise ValueError(f"source {source} has a tokeniser with more tokens than its model's {config['vocab_size']}")
    parameters = _rearranged(_read(source, "model.safetensors", load_file), config, source)
    return PretrainedGPT(GPT(parameters, n_heads=config["n_head"]), tokeniser)


def _compiled(tokeniser: Any) -> Any:
    """From version 1 of tokenizers on, only a compiled tokeniser can encode."""
    return tokeniser.compile() if hasattr(tokeniser, "compile") else tokeniser


def _read(source: Any, name: str, reader: Callable[[str], Any]) -> Any:
    path = _locate(source, name)
    try:
        return reader(str(path))
    except Exception as error:  # tokenizers raises nothing more specific
        raise ValueError(f"source {source} has a {name} that cannot be read: {error}") from None


def _locate(source: Any, name: str) -> Path:
    folder = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own method fails on an unknown user)
    if source and folder.is_dir():
        if not (folder / name).is_file():
            raise ValueError(f"source {source} is not a GPT-2 folder: it has no {name}")
        return folder / name
    if not isinstance(source, str) or folder.exists() or not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", source):
        raise ValueError(f"source must be a folder or a name on the hub, but '{source}' is neither")

    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # the hub's errors differ between its versions and share no base
        raise ValueError(
            f"source {source} is not a folder, and its {name} could not be fetched from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the connection."
        ) from error


def _check_config(config: Any, source: Any) -> None:
    kind = config.get("model_type") if isinstance(config, dict) else None
    if kind != "gpt2":
        raise ValueError(f"source {source} is not a GPT-2: its config.json gives the model_type {kind!r}")
    for name in _SIZES:
        if type(config.get(name)) is not int or config[name] < 1:
            raise ValueError(f"source {source} must give a positive whole {name}, but gives {config.get(name)!r}")
    for name, values in _SUPPORTED.items():
        if config.get(name, values[0]) not in values:
            raise ValueError(f"source {source} has {name} = {config[name]!r}, but only {values[0]!r} is supported")


def _rearranged(stored: dict[str, Any], config: dict[str, Any], source: Any) -> dict[str, Any]:
    """Rename the arrays. GPT-2 stores weights as (inputs, outputs), as we do, so none is transposed."""
    stored = {name.removeprefix("transformer."): array for name, array in stored.items()}
    d = config["n_embd"]
    shapes = parameter_shapes(config["vocab_size"], config["n_positions"], config["n_embd"], 1)

    if f"h.{config['n_layer']}.ln_1.weight" in stored:
        raise ValueError(
            f"source {source} has weights for more than the {config['n_layer']} block(s) of its config.json"
        )

    def array(name: str, shape: tuple[int, ...]) -> Any:
        if name not in stored or stored[name].shape != shape:
            found = f"has shape {stored[name].shape}" if name in stored else "is missing"
            raise ValueError(f"source {source} is not a GPT-2: {name} should have shape {shape}, but {found}")
        return stored[name].astype(np.float32, copy=False)

    def pair(name: str, both: Any) -> tuple[Any, Any]:
        return array(f"{name}.weight", both[0]), array(f"{name}.bias", both[1])

    def block(k: int) -> dict[str, Any]:
        W, b = pair(f"h.{k}.attn.c_attn", ((d, 3 * d), (3 * d,)))  # three layers side by side
        qkv = zip(("query", "key", "value"), zip(np.hsplit(W, 3), np.split(b, 3), strict=True), strict=True)
        others = {ours: pair(f"h.{k}.{theirs}", shapes["blocks"][0][ours]) for ours, theirs in _LAYERS.items()}
        return dict(qkv) | others

    return {
        "tokens": array("wte.weight", shapes["tokens"]),
        "positions": array("wpe.weight", shapes["positions"]),
        "blocks": [block(k) for k in range(config["n_layer"])],
        "final_norm": pair("ln_f", shapes["final_norm"]),
    }
