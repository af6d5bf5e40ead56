# Fails a pull request that makes a kernel slower or wrong. It belongs in .github/workflows/.
name: gate

# Not pull_request_target, which would run a fork's code with a token that can write.
on: pull_request

permissions: {}

concurrency:
  group: gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  measure:
    # Set the variable SPARSETRACE_RUNNER to the label of a runner with a GPU. Forks stay off it.
    runs-on: ${{ github.event.pull_request.head.repo.full_name == github.repository && vars.SPARSETRACE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # the merge commit, whose first parent is the base
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - name: Compare with the base
        # Add workloads, --matrix, --threshold or --strict here.
        run: bin/profile ab HEAD^1 HEAD --time 10m --out "$RUNNER_TEMP/gate"
      - name: Write the summary
        if: ${{ !cancelled() }}
        run: |
          report=$RUNNER_TEMP/gate/comparison.md
          if [ ! -s "$report" ]; then
            mkdir -p "$RUNNER_TEMP/gate"
            echo "### FAILED: nothing could be compared" >"$report"
          fi
          printf '\n[Log and traces](%s)\n' "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" >>"$report"
          cat "$report" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: traces
          path: ${{ runner.temp }}/gate
          overwrite: true

  # This job may write, so it runs none of the pull request's code. The token of a fork or
  # of Dependabot cannot write, and they have the step summary alone.
  comment:
    needs: measure
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: traces
          path: gate
      - name: Create or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARK: <!-- sparsetrace gate -->
        run: |
          printf '\n%s\n' "$MARK" | cat gate/comparison.md - >comment.md
          issues=repos/$GITHUB_REPOSITORY/issues
          ids=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | contains(env.MARK))) | .id')
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
