# Put this in .github/workflows/ of the LEDGER's repository. A run's log names members whose outboxes
# have problems, so it must not be where everyone reads.
name: renga hub
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
concurrency: renga-hub
permissions: {}
jobs:
  hub:
    runs-on: ubuntu-latest
    env:
      # Of an account that reads the outboxes, and writes the catalogue and the ledger.
      GH_TOKEN: ${{ secrets.RENGA_HUB_TOKEN }}
      CATALOGUE: ${{ vars.RENGA_CATALOGUE }}
      LEDGER: ${{ github.server_url }}/${{ github.repository }}
      # The git URL of renga's source.
      SOURCE: ${{ vars.RENGA_GIT_URL }}
    steps:
      # The binary, the model, and the working copy with its vectors. Losing them only costs time.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/bin/renga
            ~/.local/share/renga
            ~/hub
          key: renga-hub-${{ github.run_id }}
          restore-keys: renga-hub-
      - run: |
          gh auth setup-git
          command -v renga || cargo install --locked --git "$SOURCE" renga-cli
          renga hub init --stash ~/hub --catalogue "$CATALOGUE" --ledger "$LEDGER"
          renga model pull
      # One bad outbox should not keep the cache from being saved.
      - id: run
        run: renga hub run --stash ~/hub
        continue-on-error: true
      - if: steps.run.outcome == 'failure'
        run: echo "::warning::renga hub run failed, or an outbox had a problem"
