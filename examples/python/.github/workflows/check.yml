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
      - run: npm install --global cleat-opencl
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
