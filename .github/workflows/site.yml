# Checks WHO for a new release, and publishes the site if its data, evidence or code changed.
# It uses no cache, which GitHub would evict: the live site's edition.json is its only state.
name: Site

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
    inputs:
      max-loss:
        description: The share of the last site's data that a release may lose
        required: false
  push:
    branches: [main]

permissions: {}

concurrency:
  group: site

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pages: read
    outputs:
      changed: ${{ steps.update.outputs.changed }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: pages
        uses: actions/configure-pages@v6
      - id: update
        env:
          SITE: ${{ steps.pages.outputs.base_url }}
          MAX_LOSS: ${{ inputs.max-loss }}
        run: |
          ./run update --published "$SITE" ${MAX_LOSS:+--max-loss "$MAX_LOSS"} --out "$RUNNER_TEMP/site" --format json > result.json
          echo "changed=$(jq .changed result.json)" >> "$GITHUB_OUTPUT"
      - if: steps.update.outputs.changed == 'true'
        uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site

  publish:
    needs: build
    if: needs.build.outputs.changed == 'true'
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # GitHub disables a schedule after 60 days without activity. Enabling it restarts that clock.
  keep-scheduled:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      actions: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method PUT "repos/$GITHUB_REPOSITORY/actions/workflows/site.yml/enable"
