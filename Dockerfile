FROM python:3.11-slim

RUN useradd --create-home evalhub && install -d -o evalhub /data /app
USER evalhub
WORKDIR /app
COPY --chown=evalhub . .
# For a GPU, build with --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python -m venv .venv \
    && .venv/bin/pip install --no-cache-dir --no-deps --index-url "$TORCH_INDEX" $(grep '^torch==' requirements.txt) \
    && .venv/bin/pip install --no-cache-dir -r requirements.txt

ENV PATH=/app/.venv/bin:$PATH EVALHUB_HOME=/data HF_HOME=/data/hub
RUN evalhub compile
VOLUME /data
EXPOSE 8000
CMD ["evalhub", "serve", "--host", "0.0.0.0"]
