# Needs the repository variables IMAGE_REGISTRY (a host) and IMAGE_REPOSITORY (a path on it). It signs in with the
# secrets REGISTRY_USERNAME and REGISTRY_PASSWORD or, without them, with the workflow's own token.
name: Publish images

on:
  push:
    tags: ["v*"]

permissions:
  contents: read
  packages: write

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      REGISTRY: ${{ vars.IMAGE_REGISTRY }}
      REPOSITORY: ${{ vars.IMAGE_REPOSITORY || github.repository }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - name: The images pass the bundled run
        run: docker compose run --rm conformance --snapshot conformance/snapshot.tsv
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ env.REGISTRY }}
          username: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - run: >-
          npx tsx scripts/publish-images.ts "${REGISTRY:?Set the variable IMAGE_REGISTRY}/$REPOSITORY" "$GITHUB_REF_NAME"
          --push --platform linux/amd64,linux/arm64
