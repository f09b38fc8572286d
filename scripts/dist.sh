#!/bin/sh
# Builds the release archives in dist/. Usage: scripts/dist.sh VERSION
set -eu
version=$1
rm -rf dist
for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64; do
	name=orderflow-$version-${target%/*}-${target#*/}
	mkdir -p "dist/$name"
	CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} \
		go build -trimpath -ldflags "-s -w -X orderflow/internal/cli.version=$version" -o "dist/$name/bin/" ./cmd/...
	cp -R README.md README.zh.md CHANGELOG.md configs docs "dist/$name/"
	tar -cf - scripts/install-tools.sh deploy/*.conf deploy/alerts.yml contract/*.json contract/schemas | tar -C "dist/$name" -xf -
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
	echo "dist/$name.tar.gz"
done
