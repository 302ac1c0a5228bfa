# Any image with Go, a shell and Debian's CA bundle can build.
ARG BUILDER=docker.io/library/golang:1.26

# Go cross-compiles, so no platform needs emulation.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
ARG TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -buildvcs=false -ldflags='-s -w' -o /image/usr/bin/belay ./cmd/belay
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt && \
    install -D -m 644 LICENSE /image/LICENSE && \
    install -d -m 1777 /image/tmp && \
    install -d -o 7480 -g 7480 /image/var/lib/belay

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/bin BELAY_STATE_DIR=/var/lib/belay
USER 7480:7480
ENTRYPOINT ["belay"]
CMD ["serve"]
