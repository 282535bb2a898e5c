#!/bin/sh
# Cargo's runner. It is given the Cortex-M7's image, and builds the Cortex-M4's beside that.
set -eu
folder=$(dirname "$1")
shift
profile=$(basename "$folder" | sed 's/^debug$/dev/')
cargo build --bin cm4 --profile "$profile" --target-dir "$folder/../.."
exec ipcscope run --chip STM32H755ZI "$folder/cm7" "$folder/cm4" "$@"
