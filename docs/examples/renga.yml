# Copy this to .github/workflows/, and set the repository variable RENGA_GIT_URL to where you get
# renga's source.
name: renga

on:
  pull_request:
  schedule:
    - cron: "0 6 * * 1-5"

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      # The check fetches the queue, so leave the credentials in place. Two commits are enough: a
      # pull request is checked out as a merge, whose first parent is the target branch.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - name: Install renga
        env:
          SOURCE: ${{ vars.RENGA_GIT_URL }}
        run: cargo install --locked --git "$SOURCE" renga-cli
      - name: Every change to an asset was accepted
        if: github.event_name == 'pull_request'
        run: renga proposal check --require-review --since 'HEAD^1' --format github
      - name: The backlog is healthy
        if: github.event_name == 'schedule'
        shell: bash
        run: renga proposal check --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
