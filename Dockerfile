# The Hyperlens service. See docs/server.md.
FROM python:3.11-slim AS build
# With heic,vision the service sees what pictures show. It fetches the model at its first use.
ARG EXTRAS=heic
WORKDIR /source
COPY . .
RUN python -m venv /opt/hyperlens \
    && /opt/hyperlens/bin/pip install --no-cache-dir ".[$EXTRAS]"

FROM python:3.11-slim
COPY --from=build /opt/hyperlens /opt/hyperlens
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data hyperlens \
    && install --directory --owner hyperlens --group hyperlens --mode 700 /data
# All that is written goes to /data, so the rest of the image may be read-only.
ENV PATH=/opt/hyperlens/bin:$PATH HYPERLENS_HOME=/data/home NUMBA_CACHE_DIR=/data/numba \
    XDG_CACHE_HOME=/data/.cache
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["hyperlens"]
# The container's loopback cannot be reached from outside. Publish the port on the host's.
CMD ["serve", "--host", "0.0.0.0"]
