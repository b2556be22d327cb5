FROM debian:12 AS build
COPY . /source
RUN /source/scripts/package

# Add what your power hook needs, such as ipmitool, in an image made from this one.
FROM debian:12-slim
COPY --from=build /source/build/release/edgewise_*.deb /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends /tmp/edgewise_*.deb ca-certificates curl \
 && useradd --uid 65532 edgewise \
 && rm -rf /tmp/edgewise_*.deb /var/lib/apt/lists/*
USER 65532
ENTRYPOINT ["edgewise"]
