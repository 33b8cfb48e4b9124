name: install
description: >-
  Installs the checkout into .venv and puts that on the PATH. torch is the CPU build, since a hosted
  runner's disk is too small for the other.

inputs:
  python:
    description: The version of Python.
    default: "3.11"
  extras:
    description: Optional dependencies, such as "[dev]".
    default: ""
  constraints:
    description: A file of pinned versions.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python }}
    - shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
        CONSTRAINTS: ${{ inputs.constraints }}
      run: |
        pip install uv
        python -m venv .venv
        uv pip install --python .venv --torch-backend cpu ${CONSTRAINTS:+--constraints "$CONSTRAINTS"} -e ".$EXTRAS"
        echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
