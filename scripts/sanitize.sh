#!/usr/bin/env bash
# Runs the supervisor's tests on an addon, a keeper and a broker built with ASan and UBSan, in a copy.
set -euo pipefail
cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
chmod 755 "$copy"
cp -r bin binding.gyp native package.json scripts src test tsconfig.json vitest.config.ts "$copy"
ln -s "$PWD/node_modules" "$copy/node_modules"
cd "$copy"

GYP_DEFINES="strict=1 sanitize=1" node scripts/native.js build
for binary in build/Release/tether{.node,-keeper,-broker}; do grep -q __asan_report "$binary"; done
# Node's own C++ library, since the compiler's can be too old for Node.
cxx_library=$(ldd "$(node -p process.execPath)" | awk '/libstdc\+\+/ { print $3 }')
# Node is not built with ASan, so its runtime has to be loaded first. Node frees little at exit, and
# the tests of scale, which count leaks themselves, would measure ASan's own memory.
LD_PRELOAD="$(c++ -print-file-name=libasan.so) $cxx_library" ASAN_OPTIONS=detect_leaks=0 \
  vitest run test/supervisor --exclude '**/scale.test.ts'
