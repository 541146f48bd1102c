ARG BUILDER=golang:1.26
ARG BASE=gcr.io/distroless/static-debian12:nonroot

FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Without --build-arg VERSION, the version is the clone's latest tag or its commit.
ARG TARGETOS TARGETARCH VERSION
RUN VERSION=${VERSION:-$(git describe --tags --always || true)} && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -buildvcs=false \
    -ldflags="-s -X github.com/ssetap/ssetap/internal/cli.version=$VERSION" -o /ssetap ./cmd/ssetap

FROM $BASE
COPY --from=build /ssetap /ssetap
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
# The binary's defaults are on loopback, which nothing outside the container could reach.
ENV SSETAP_LISTEN=:9702 SSETAP_METRICS_LISTEN=:9703
EXPOSE 9702 9703
ENTRYPOINT ["/ssetap"]
CMD ["serve"]
