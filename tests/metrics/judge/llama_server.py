"""llama.cpp's server on a small Llama checkpoint."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import gguf
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests.services import free_port, program, wait_for


def write_gguf(folder, path):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    writer.add_token_list(tokens)
    special = set(tokenizer.all_special_tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    merges = json.loads((Path(folder) / "tokenizer.json").read_text())["model"]["merges"]
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, tensor in model.state_dict().items():
        if "q_proj" in name or "k_proj" in name:
            # transformers rotates a head's two halves against each other, and llama.cpp its neighbouring rows.
            tensor = tensor.view(config.num_attention_heads, 2, -1, config.hidden_size).transpose(1, 2).flatten(0, 2)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(folder, scratch):
    """Yields its address."""
    command, port, log = program("llama-server"), free_port(), scratch / "server.log"
    write_gguf(folder, scratch / "model.gguf")
    options = f"--host 127.0.0.1 --port {port} --jinja --threads 1 --cache-type-k f32 --cache-type-v f32".split()
    with (
        log.open("w") as file,
        subprocess.Popen([command, "-m", scratch / "model.gguf", *options], stderr=file) as server,
    ):
        try:
            wait_for(lambda: "model loaded" in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
