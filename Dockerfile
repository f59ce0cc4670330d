FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/markbound && /opt/markbound/bin/pip install --no-cache-dir -c constraints.txt .
# The image carries the embedding model, so that it needs no internet access.
ENV HF_HOME=/opt/models HF_HUB_DISABLE_TELEMETRY=1 ORT_DISABLE_TELEMETRY=1
RUN /opt/markbound/bin/python -c \
    "from app.scoring.text.encoder import DEFAULT_ENCODER, load_encoder; load_encoder(DEFAULT_ENCODER)"

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home markbound && install -d -o markbound -m 700 /data
COPY --from=build /opt/markbound /opt/markbound
COPY --from=build --chown=markbound /opt/models /opt/models
ENV PATH=/opt/markbound/bin:$PATH HF_HOME=/opt/models MARKBOUND_DATA_DIR=/data
USER markbound
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["markbound"]
CMD ["serve", "--host", "0.0.0.0"]
