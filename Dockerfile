# docker build -t millrace .
# docker build -t millrace:gpu --build-arg BACKEND=gpu .
ARG BACKEND=cpu

FROM debian:12-slim AS cpu-builder
FROM debian:12-slim AS cpu-runner

# The CUDA runtime is linked in, so the program needs only the driver, which `docker run --gpus` brings.
FROM nvidia/cuda:13.0.0-devel-ubuntu24.04 AS gpu-builder
FROM ubuntu:24.04 AS gpu-runner
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM ${BACKEND}-builder AS builder
WORKDIR /src
COPY scripts/setup.sh scripts/
RUN bash -ec 'source scripts/setup.sh; install_build_packages; install_packages dpkg-dev file'
COPY . .
RUN cmake -S . -B build -G Ninja -DMILLRACE_TESTS=OFF \
 && cmake --build build \
 && cpack --config build/CPackConfig.cmake -G DEB -B /packages

FROM ${BACKEND}-runner
RUN --mount=from=builder,source=/packages,target=/packages \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates /packages/*.deb \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --uid 10001 millrace \
 && install -d -o millrace /data
USER millrace
WORKDIR /data
ENTRYPOINT ["millrace"]
CMD ["--help"]
