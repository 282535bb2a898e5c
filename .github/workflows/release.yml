# Builds and tries what a release consists of. A tag also drafts the release; nothing is published.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  program:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-22.04
            target: x86_64-unknown-linux-gnu
            qemu: sudo apt-get update && sudo apt-get install --yes qemu-system-arm
          - os: macos-latest
            target: aarch64-apple-darwin
            qemu: brew install qemu
          - os: windows-latest
            target: x86_64-pc-windows-msvc
            qemu: choco install qemu --yes --no-progress && echo 'C:\Program Files\qemu' >>"$GITHUB_PATH"
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo install --locked --path app/cli --target "$TARGET" --root ipcscope --no-track
      - name: Replay and check with no QEMU
        run: |
          ipcscope/bin/ipcscope demo leak | grep 'leak'
          ipcscope/bin/ipcscope check tests/recordings/v*/pipeline.mcap --rules tests/recordings/pipeline.rules
      - name: Install QEMU
        run: ${{ matrix.qemu }}
      - name: Trace an emulated board
        run: ipcscope/bin/ipcscope demo leak --until finding --duration 5s --record leak.mcap
      - name: Pack
        run: |
          version=$(ipcscope/bin/ipcscope --version | cut -d ' ' -f 2)
          [[ $GITHUB_REF_TYPE != tag || $GITHUB_REF_NAME == "v$version" ]]
          ipcscope/bin/ipcscope man ipcscope/share/man/man1
          cp -R README.md CHANGELOG.md LICENSE-* app/cli/assets/LICENSE-FreeRTOS docs screenshots ipcscope
          name=ipcscope-$version-$TARGET
          mv ipcscope "$name"
          mkdir dist
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$name.zip" "$name"; else tar -czf "dist/$name.tar.gz" "$name"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  libraries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - task: c-archive
            files: target/c/archive/*.tar.gz
          - task: package
            files: target/trial/package/*.crate
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo xtask ${{ matrix.task }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.task }}
          path: ${{ matrix.files }}
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [program, libraries]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz *.zip >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes 'See CHANGELOG.md.' -- *.tar.gz *.zip SHA256SUMS
