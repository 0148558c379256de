FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build console
COPY . .
RUN make deb

FROM debian:12-slim
COPY --from=build /src/build/trawl_*.deb /tmp/
# The user has a fixed id, so that a volume outlasts the image.
RUN groupadd --gid 9200 trawl \
    && useradd --uid 9200 --gid 9200 --home-dir /var/lib/trawl --shell /usr/sbin/nologin trawl \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        /tmp/trawl_*.deb ca-certificates poppler-utils uap-core \
    && rm -rf /tmp/trawl_*.deb /var/lib/apt/lists/*
USER 9200:9200
WORKDIR /var/lib/trawl
VOLUME /var/lib/trawl
EXPOSE 9200 9300
ENTRYPOINT ["trawl"]
CMD ["serve", "--config", "/etc/trawl/trawl.yml", "--host", "0.0.0.0"]
