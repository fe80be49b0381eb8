# Runs the chapters and solutions with nothing pinned, so that a new release breaks this job before it breaks a class.
name: Newest

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  notebooks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      OPENBLAS_NUM_THREADS: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.x"
          check-latest: true
      # Wheels only: just after a new Python, this step names the package that is not ready instead of compiling it.
      - run: python -m pip install --upgrade --upgrade-strategy eager --only-binary ":all:" -e . nbval pytest
      - run: python -VV && python -m pip freeze
      - run: pytest --nbval --nbval-current-env book solutions
