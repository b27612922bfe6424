# Shows what the next bump of the suite would bring. It gates nothing.
name: Newest suite

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  upstream:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    continue-on-error: true
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npx tsx scripts/upstream.ts
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: newest-suite-results
          path: results
