name: check
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: sudo apt-get update && sudo apt-get install -y python3-pyopencl python3-pytest
      # Made by `npm pack --ignore-scripts=false` in a clone of Cleat.
      - run: npm install --global ./ci/cleat-opencl-0.1.0.tgz
      - run: cleat check --sarif cleat.sarif --capture captures /usr/bin/python3 -m pytest
      - if: always()
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: cleat.sarif
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: captures
          path: captures
