name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      # ci/test takes Emscripten from conda-forge, for the JavaScript runtime.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: ci/test

  # Set the repository's variable KILN_GPU_DEVICE to cuda, amdgpu or vulkan once it has such a runner.
  # Pull requests never reach it, since it runs their code on your machine.
  gpu:
    if: vars.KILN_GPU_DEVICE != '' && github.event_name != 'pull_request'
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: ci/gpu --device "$DEVICE"
        env:
          DEVICE: ${{ vars.KILN_GPU_DEVICE }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gpu-results
          path: build/gpu-results
