#!/usr/bin/env bash
# Serves SmolLM2 on loopback, runs `toolmend eval` against it with the arguments given, and stops the server.
# Needs micromamba. What it downloads stays in .cache/eval and .venv-eval.
set -euo pipefail
cd "$(dirname "$0")/.."

cache=$PWD/.cache/eval
model=smollm2-1.7b-q8
address=127.0.0.1:${EVAL_PORT:-18434}

if ! cmp -s eval/requirements.txt .venv-eval/requirements.txt; then
    .venv/bin/python -m venv .venv-eval
    .venv-eval/bin/pip install -q -r eval/requirements.txt
    cp eval/requirements.txt .venv-eval/
fi

# Ollama runs llama.cpp with kernels chosen for the CPU. conda-forge's own llama.cpp has no AVX2.
if [ ! -x "$cache/ollama/bin/ollama" ]; then
    micromamba create -q -y -p "$cache/ollama" -c conda-forge 'ollama=0.24.0=cpu*'
fi

if [ ! -f "$cache/smollm2.gguf" ]; then
    .venv-eval/bin/hf download HuggingFaceTB/SmolLM2-1.7B-Instruct --local-dir "$cache/model" \
        config.json tokenizer.json tokenizer_config.json model.safetensors
    .venv-eval/bin/python eval/convert.py "$cache/model" "$cache/smollm2.part"
    mv "$cache/smollm2.part" "$cache/smollm2.gguf"
fi

ollama=(env -i HOME="$cache/home" OLLAMA_HOST="$address" OLLAMA_NO_CLOUD=1 "$cache/ollama/bin/ollama")
mkdir -p "$cache/home"
nice -n 19 "${ollama[@]}" serve >"$cache/server.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null' EXIT
until grep -q 'Listening on' "$cache/server.log"; do
    kill -0 "$server" 2>/dev/null || { cat "$cache/server.log" >&2; exit 2; }
    sleep 1
done
"${ollama[@]}" create "$model" -f eval/Modelfile

# Replies belong to one template.
journal=$cache/journal-$(cksum <eval/Modelfile | cut -d' ' -f1).jsonl
.venv/bin/toolmend eval --url "http://$address/v1" --model "$model" --param temperature=0 --param max_tokens=80 \
    --max-turns 4 --journal "$journal" "$@"
