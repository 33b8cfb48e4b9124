# This runs strangers' code. It must keep the pull_request trigger, a read-only token, no secrets
# and no cache. Its answer is advice: only a maintainer's own run is entered in verified.json.
name: verify submissions

on:
  pull_request:
    paths: ["leaderboard/**"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # HEAD is the merge, and HEAD^ the branch that it goes into.
          persist-credentials: false
      - name: Leave the record, the maps and the published locks to the maintainers
        if: github.event.pull_request.head.repo.full_name != github.repository
        run: |
          git diff --exit-code --stat HEAD^ -- leaderboard/verified.json leaderboard/census leaderboard/shift leaderboard/constraints.txt
          git diff --exit-code --stat --no-renames --diff-filter=a HEAD^ -- leaderboard/locks
      - uses: ./.github/actions/install
        with:
          constraints: leaderboard/constraints.txt
      - name: Check the files, running none of their code
        run: |
          cybercl verify leaderboard --static
          cybercl leaderboard leaderboard --check
      - name: Run the new and changed submissions again
        run: |
          git diff -z --name-only --diff-filter=d HEAD^ -- 'leaderboard/submissions/*.json' > "$RUNNER_TEMP/changed"
          mapfile -d '' files < "$RUNNER_TEMP/changed"
          if [ "${#files[@]}" = 0 ]; then exit 0; fi
          jq -r '.scenario | select(.synthetic | not) | "\(.data) \(.name)"' "${files[@]}" | sort -u |
            while read -r data scenario; do
              cybercl data fetch "$data" --for "$scenario" || echo "::warning::$data could not be fetched"
            done
          # Whatever keeps a submission from being run fails the job, absent data too.
          cybercl verify --install --timeout 1800 "${files[@]}"
