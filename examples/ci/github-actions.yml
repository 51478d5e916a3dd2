# Save as .github/workflows/agents.yml, and set AGENT. In the repository's settings, add:
#   variable CADRE_URL     where YOU host a cadre binary for linux/amd64; none is published
#   variable CADRE_SHA256  what sha256sum prints for it
#   secret ANTHROPIC_API_KEY, or your provider's
name: Agents

on:
  pull_request:
    paths: ['.cadre/**', '**trace.json']
  workflow_dispatch:

permissions:
  contents: read

env:
  AGENT: money-reviewer

jobs:
  replay: # needs no key, so it runs for forks too
    runs-on: ubuntu-latest
    steps:
      - &checkout
        uses: actions/checkout@v6
        with:
          persist-credentials: false # the agent's commands can read the checkout
      - &install
        name: Install cadre
        env:
          CADRE_URL: ${{ vars.CADRE_URL }}
          CADRE_SHA256: ${{ vars.CADRE_SHA256 }}
        run: |
          cadre=$RUNNER_TEMP/bin/cadre
          curl -fsSL --create-dirs -o "$cadre" "${CADRE_URL:?set this repository variable}"
          echo "${CADRE_SHA256:?set this repository variable}  $cadre" | sha256sum --check
          chmod +x "$cadre"
          dirname "$cadre" >> "$GITHUB_PATH"
      - name: Replay every trace
        run: git ls-files -z '*trace.json' | xargs -0 -n 1 -t cadre agent replay --offline

  eval:
    if: ${{ !github.event.pull_request.head.repo.fork }} # a fork gets no secrets
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - *checkout
      - *install
      # The merge judges the pass rate, so a shard fails only if it could not finish.
      # Its result goes outside the checkout, which the agent sees.
      - name: Run one shard
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          cadre agent eval "$AGENT" --shard "$SHARD/$SHARDS" --repeat 10 --max-cost 0.50 \
            --min-pass-rate 0 --json > "$RUNNER_TEMP/shard-$SHARD.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard-${{ matrix.shard }}.json
          overwrite: true

  merge:
    needs: eval
    if: ${{ !cancelled() && needs.eval.result != 'skipped' }} # also to name a shard that failed
    runs-on: ubuntu-latest
    steps:
      - *install
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge the shards
        run: cadre agent eval --merge shard-*.json --min-pass-rate 90% --junit eval.xml --html eval.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: eval
          path: |
            eval.xml
            eval.html
          overwrite: true
