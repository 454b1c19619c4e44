#!/bin/sh
# Races fastforward against other libraries; -h lists the flags.
# The first run takes Microsoft's build of ONNX Runtime out of its npm package
# (115 MB) and keeps it in .cache. Needs Go, a C compiler and npm.
set -eu

version=1.31.1
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
cache=$here/.cache

platform=$(go env GOOS)/$(go env GOARCH)
case $platform in
linux/amd64) member=linux/x64/libonnxruntime.so.1 ;;
linux/arm64) member=linux/arm64/libonnxruntime.so.1 ;;
darwin/arm64) member=darwin/arm64/libonnxruntime.1.dylib ;;
*)
	echo "run.sh: $platform is not one of linux/amd64, linux/arm64 and darwin/arm64" >&2
	exit 1
	;;
esac
library=$cache/onnxruntime-$version/$member

if [ ! -f "$library" ]; then
	echo "Fetching ONNX Runtime $version" >&2
	mkdir -p "$(dirname -- "$library")"
	# Unpack aside, so that an interrupted run leaves no half of a library.
	download=$(mktemp -d "$cache/download.XXXXXX")
	trap 'rm -rf "$download"' EXIT
	(
		cd "$download"
		npm pack --loglevel=error "onnxruntime-node@$version" >/dev/null
		tar -xzf "onnxruntime-node-$version.tgz" "package/bin/napi-v6/$member"
		mv "package/bin/napi-v6/$member" "$library"
	)
fi

CGO_ENABLED=1 go build -C "$here" -o "$cache/peers" .
ONNXRUNTIME_LIBRARY=$library "$cache/peers" "$@"
