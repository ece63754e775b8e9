# From the repository's root: docker build --file deploy/Dockerfile --tag lore .
FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
# First and apart, since the default build brings gigabytes of GPU libraries that Lore never uses.
RUN pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
COPY . /usr/src/lore
# A copy that came by way of Windows may have CRLF, with which serve.sh would not start.
RUN pip install /usr/src/lore \
    && tr -d '\r' < /usr/src/lore/deploy/serve.sh > /usr/local/bin/lore-serve \
    && chmod 755 /usr/local/bin/lore-serve \
    && useradd --create-home --uid 10001 lore \
    && install --directory --owner lore --group lore --mode 700 /data /models /backups

USER 10001
WORKDIR /home/lore
ENV LORE_DATA_DIR=/data LORE_CACHE_DIR=/models/export HF_HOME=/models/hub LORE_HEALTH_PORT=8080
VOLUME ["/data", "/models"]
HEALTHCHECK --start-period=3m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["lore-serve"]
