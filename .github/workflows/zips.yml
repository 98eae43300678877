# Builds each platform's zip on that platform, and tests it there in both lines of Blender.
name: Extension zips

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  zip:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04 }
          - { platform: windows-x64, os: windows-2025 }
          - { platform: macos-arm64, os: macos-15 }
    steps:
      - uses: actions/checkout@v4
      - name: Install the libraries that Blender needs
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends libx11-6 libxext6 libxfixes3 libxi6 libxrender1 \
            libxkbcommon0 libsm6 libice6 libgl1 libegl1 libegl-mesa0 libgl1-mesa-dri
      - name: Install Rust
        run: rustup update stable --no-self-update && rustup default stable

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build and validate
        run: |
          python - >"$RUNNER_TEMP/requirements.txt" <<'PYTHON'
          import tomllib
          groups = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]
          print(*groups["blender"], *groups["build"], *groups["release"], sep="\n")
          PYTHON
          python -m pip install -r "$RUNNER_TEMP/requirements.txt"
          python scripts/build_extension.py --platform ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: poselab-${{ matrix.platform }}
          path: dist/
          if-no-files-found: error
      - name: Test in Blender 4.5
        run: scripts/test_release dist

      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Test in Blender 5.2
        run: scripts/test_release dist
